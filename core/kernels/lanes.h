// A tensor seen as lanes: the runs of elements along some axes, one for each position on the others.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace lathe {

// A matrix with a row for each lane. `axes` are distinct, ascending and not negative.
Tensor to_lanes(const Tensor& tensor, std::span<const int64_t> axes);
// The tensor of `dims` whose lanes along `axis` are the rows of `lanes`.
Tensor from_lanes(const Tensor& lanes, const Ints& dims, int64_t axis);

// One of the rows of `length` elements that `values` holds.
template <class T>
std::span<T> lane_of(std::vector<T>& values, int64_t row, int64_t length) {
  return std::span(values).subspan(static_cast<size_t>(row * length), static_cast<size_t>(length));
}

// Integers that compare as the elements do. Both zeros are equal, and NaN is above everything.
Ints ordering_keys(const Tensor& tensor);

}  // namespace lathe
