#include "kernels/moments.h"

#include <cmath>

#include "kernels/portable_math.h"

namespace lathe {
namespace {

// The mean of `term(value, channel)` for each channel.
template <class Term>
Doubles channel_means(std::span<const double> values, int64_t channels, int64_t inner, Term term) {
  Doubles sums = zero_doubles({channels});
  for (auto value = values.begin(); value != values.end();) {
    for (int64_t c = 0; c < channels; ++c) {
      for (int64_t i = 0; i < inner; ++i) sums[c] += term(*value++, c);
    }
  }
  for (double& sum : sums) sum /= static_cast<double>(values.size()) / static_cast<double>(channels);
  return sums;
}

}  // namespace

Doubles Moments::inverse_deviation(double epsilon) const {
  Doubles result = variance;
  for (double& value : result) value = 1 / std::sqrt(value + epsilon);
  return result;
}

Moments moments_of(std::span<const double> values, int64_t channels, int64_t inner, Center center) {
  Moments moments;
  moments.mean = center == Center::Zero ? zero_doubles({channels})
                                        : channel_means(values, channels, inner, [](double x, int64_t) { return x; });
  moments.variance = channel_means(values, channels, inner,
                                   [&](double x, int64_t c) { return (x - moments.mean[c]) * (x - moments.mean[c]); });
  return moments;
}

void standardize(std::span<double> values, const Moments& moments, int64_t inner, double epsilon) {
  Doubles shifts = moments.mean;
  for (double& shift : shifts) shift = -shift;
  add_per_channel(values, shifts, inner);
  multiply_per_channel(values, moments.inverse_deviation(epsilon), inner);
}

double lp_norm(std::span<const double> values, int64_t p) {
  const auto power = static_cast<double>(p);
  double sum = 0;
  for (const double x : values) sum += p == 1 ? std::abs(x) : p == 2 ? x * x : math::pow(std::abs(x), power);
  return p == 1 ? sum : p == 2 ? std::sqrt(sum) : math::pow(sum, 1 / power);
}

}  // namespace lathe
