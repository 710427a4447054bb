// Working memory for kernels whose result is sized by attributes or by the contents of inputs.
#pragma once

#include <vector>

#include "ops/op.h"

namespace lathe {

// `count` as the length of a vector of `T`, or an `Error` where this build cannot address that much.
template <class T>
size_t vector_length(int64_t count) {
  return addressable(static_cast<uint64_t>(count) * sizeof(T)) / sizeof(T);
}

// A zero for each element of the first output.
inline std::vector<double> zeros_for_output(const Evaluation& call) {
  return std::vector<double>(vector_length<double>(element_count(call.output_dims(0))));
}

}  // namespace lathe
