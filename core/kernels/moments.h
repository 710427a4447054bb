// The statistics by which normalizations divide.
#pragma once

#include <span>

#include "kernels/doubles.h"

namespace lathe {

struct Moments {
  // One over the root of each variance plus `epsilon`.
  Doubles inverse_deviation(double epsilon) const;

  Doubles mean;
  Doubles variance;
};

enum class Center : uint8_t { Mean, Zero };

// Of each channel, with `values` as [outer, channels, inner]. About zero, the variance is the mean square.
Moments moments_of(std::span<const double> values, int64_t channels, int64_t inner, Center center = Center::Mean);
// Subtracts the mean of each channel and divides by its deviation.
void standardize(std::span<double> values, const Moments& moments, int64_t inner, double epsilon);

double lp_norm(std::span<const double> values, int64_t p);

}  // namespace lathe
