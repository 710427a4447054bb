// Pieces that the records of the neural-network ops share.
#pragma once

#include <initializer_list>
#include <string_view>

#include "kernels/doubles.h"
#include "ops/op.h"

namespace lathe {

// Allocates the outputs and returns true if all of them are empty.
bool allocate_if_empty(Evaluation& call);

// Spares a kernel the empty results, whose other axes may be too long to loop over.
template <void (*kernel)(Evaluation&)>
void unless_empty(Evaluation& call) {
  if (!allocate_if_empty(call)) kernel(call);
}

// The `count` elements of an optional input, or as many times `fallback`.
Doubles doubles_or(const Evaluation& call, size_t input, int64_t count, double fallback = 0);

// The position of a string attribute's value among `choices`, or an `Error`.
size_t choice_of(const Operation& op, std::string_view name, std::initializer_list<std::string_view> choices);

// An integer attribute that counts something, so that it is positive and its products do not overflow.
int64_t count_attribute(const Operation& op, std::string_view name, std::optional<int64_t> fallback = {});

// The shape of an input with at least `least` axes, if its rank is known.
const Shape& shape_with_axes(const Inference& call, size_t input, int64_t least);

}  // namespace lathe
