// Conversions between element types. Plain kernels widen to double or int64, compute, and narrow again.
//
// Strings and complex numbers are refused with an `Error`.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace lathe {

std::vector<double> to_doubles(const Tensor& tensor);
// Floats are truncated and clamped, with NaN as 0. A uint64 keeps its bits.
Ints to_integers(const Tensor& tensor);

// Rounds to the nearest float, or truncates to an integer and wraps. `saturate` is for the 8-bit floats. Every NaN
// becomes the same NaN, since platforms differ in the ones they make.
Tensor from_doubles(DataType type, Ints dims, std::span<const double> values, bool saturate = true);
// Wraps to an integer type, or rounds to a float.
Tensor from_integers(DataType type, Ints dims, std::span<const int64_t> values);

// ONNX's Cast between numeric types.
Tensor cast(const Tensor& tensor, DataType type, bool saturate = true);

inline Tensor scalar_of(DataType type, double value) { return from_doubles(type, {}, std::span(&value, 1)); }

}  // namespace lathe
