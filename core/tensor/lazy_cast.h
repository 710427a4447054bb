// Converting a weight to another element type without reading it until the model is written.
#pragma once

#include <functional>

#include "tensor/tensor.h"

namespace lathe {

// Reads a tensor whose elements take whole bytes as a row of short vectors, so that it is never all in memory.
void for_each_piece(const Tensor& tensor, const std::function<void(const Tensor&)>& visit);

// The same elements as `cast` gives. A large result is a recipe, which is written piece by piece.
Tensor lazy_cast(const Tensor& tensor, DataType type);

}  // namespace lathe
