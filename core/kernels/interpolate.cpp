#include "kernels/interpolate.h"

#include <algorithm>
#include <cmath>

namespace lathe {

double linear_weight(double distance) { return std::max(1 - std::abs(distance), 0.0); }

double cubic_weight(double distance, double a) {
  const double x = std::abs(distance);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : 0;
}

int64_t floor_index(double coordinate) {
  constexpr double kFar = 0x1p60;
  return static_cast<int64_t>(std::isnan(coordinate) ? -kFar : std::floor(std::clamp(coordinate, -kFar, kFar)));
}

std::array<Tap, 2> linear_taps(double coordinate) {
  const int64_t below = floor_index(coordinate);
  const double fraction = coordinate - std::floor(coordinate);
  return {{{below, 1 - fraction}, {below + 1, fraction}}};
}

std::array<Tap, 4> cubic_taps(double coordinate, double a) {
  const int64_t below = floor_index(coordinate);
  const double fraction = coordinate - std::floor(coordinate);
  std::array<Tap, 4> taps;
  for (int i = 0; i < 4; ++i) taps[i] = {below + i - 1, cubic_weight(i - 1 - fraction, a)};
  return taps;
}

void Stencil::extend(std::span<const Tap> along, int64_t size) {
  taps_.swap(previous_);
  taps_.clear();
  for (const Tap& outer : previous_) {
    for (const Tap& tap : along) {
      if (tap.index >= 0 && tap.index < size)
        taps_.push_back({outer.index * size + tap.index, outer.weight * tap.weight});
    }
  }
}

double Stencil::sample(const double* array) const {
  double sum = 0;
  for (const Tap& tap : taps_) sum += tap.weight * array[tap.index];
  return sum;
}

}  // namespace lathe
