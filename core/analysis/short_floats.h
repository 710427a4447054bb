// Telling numbers that someone typed, or that count something, from trained ones.
#pragma once

#include <algorithm>
#include <cmath>

#include "tensor/convert.h"

namespace lathe {

// Whether the leading elements of a float `tensor` are all multiples of 1/256. Sums and products of a few such numbers
// are exact, in any order.
inline bool has_short_floats(const Tensor& tensor) {
  constexpr int64_t kSampleCount = 1024;
  Tensor sample = Tensor::zeros(tensor.dtype(), {std::min(tensor.count(), kSampleCount)});
  tensor.read_stored(0, sample.mutable_bytes());
  return std::ranges::all_of(to_doubles(sample), [](double element) { return std::fmod(element, 0x1p-8) == 0; });
}

}  // namespace lathe
