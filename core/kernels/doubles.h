// Arrays of doubles, in which plain kernels compute.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace lathe {

using Doubles = std::vector<double>;

// Zeros, or an `Error` if so many cannot be addressed.
Doubles zero_doubles(const Ints& dims);
// The elements of `tensor` broadcast to `dims`, or an `Error` if they cannot be.
Doubles spread_doubles(const Tensor& tensor, const Ints& dims);
// The elements of `tensor`, or an `Error` about `what` unless there are `count` of them.
Doubles counted_doubles(const Tensor& tensor, int64_t count, std::string_view what);

// Each treats `values` as [outer, per_channel.size(), inner].
void add_per_channel(std::span<double> values, std::span<const double> per_channel, int64_t inner);
void multiply_per_channel(std::span<double> values, std::span<const double> per_channel, int64_t inner);

}  // namespace lathe
