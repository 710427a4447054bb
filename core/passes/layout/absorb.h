// Readers that can take a tensor in another layout for nothing.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace lathe {

// A matrix product of a constant with a tensor that is first flattened to two axes, the first of which stays.
struct FlattenedProduct {
  Node* dequantize;  // Before the product, with one scale. Null if there is none.
  Node* product;
  Node* widen;  // The Cast or DequantizeLinear that makes the weight from a narrower constant. Null if there is none.
  bool is_weight_transposed;
};

// For the node that flattens, if nothing else reads its result or the weight.
std::optional<FlattenedProduct> flattened_product(Node& flatten);

// Whether a Transpose with `perm` right before this use moves no data: `absorb-transposes` removes it, or runtimes
// fuse it with the reader.
bool takes_transposed(Use use, const Ints& perm);

}  // namespace lathe
