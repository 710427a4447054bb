// A summary of a weight's elements. They are streamed, so the weight may be larger than memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tensor/tensor.h"

namespace lathe::draw {

struct Statistics {
  uint64_t count = 0;
  uint64_t zeros = 0;
  uint64_t non_finite = 0;
  // Of the finite elements, if there are any.
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;
  // Counts in equal bins from `min` to `max`: of evenly spaced elements, if the tensor is large.
  std::vector<uint32_t> histogram;
};

// Nothing for strings and complex numbers.
std::optional<Statistics> statistics_of(const Tensor& tensor);

}  // namespace lathe::draw
