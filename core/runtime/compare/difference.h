// How far apart two results are, relative to the magnitude of a whole tensor.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tensor/datum.h"

namespace lathe {

struct Difference {
  // The largest `compute_relative_error`. Infinite for another type or shape, and for other integers or strings.
  double error = 0;
  // Where that is, such as `element [0,3] is 1.5 against 2`. Empty if there is no error.
  std::string detail;
};

struct ErrorMetric {
  // A lower bound on `compute_scale`.
  double smallest_scale = 0;
};

Difference measure(const Datum& a, const Datum& b, const ErrorMetric& metric = {});

// The largest finite magnitude, capped at 64 times the lower quartile or at 1, whichever is more, so that the fill
// value of a mask does not set it.
double compute_scale(std::span<const double> values);
// `|expected - actual| / (|expected| + scale)`. Infinite if they differ and either is not finite.
double compute_relative_error(double expected, double actual, double scale);
// The flat indices at which two integer, boolean or string tensors of one type and shape differ.
std::vector<size_t> find_mismatches(const Tensor& a, const Tensor& b);
// The tensor in memory. A complex one gets a last axis of size 2 for its parts.
Tensor load_as_real(const Tensor& tensor);

// Such as `float[2,3]` or `a sequence of 4`.
std::string describe_type(const Datum& datum);
// Such as `element [0,3] is 1.5 against 2`, for a flat `index`.
std::string describe_mismatch(const Tensor& a, const Tensor& b, size_t index);
// `value` with at most 17 significant `digits`.
std::string with_digits(double value, int digits);

}  // namespace lathe
