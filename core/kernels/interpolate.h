// Reading an array between its elements, as weighted sums of neighbours.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace lathe {

struct Tap {
  int64_t index = 0;
  double weight = 0;
};

// The weight of an element at `distance` from the point that is read.
double linear_weight(double distance);
// Keys' cubic, whose slope at distance 1 is `a`.
double cubic_weight(double distance, double a);

// The floor of a coordinate. One that is NaN or huge gives an index far outside every array.
int64_t floor_index(double coordinate);

// The neighbours of a coordinate along one axis. They may lie outside the array.
std::array<Tap, 2> linear_taps(double coordinate);
std::array<Tap, 4> cubic_taps(double coordinate, double a);

// The neighbours of a point in a row-major array, built up axis by axis.
class Stencil {
 public:
  void reset() { taps_.assign(1, {0, 1}); }
  // Appends an axis of `size` elements. Taps outside it read zero.
  void extend(std::span<const Tap> along, int64_t size);
  double sample(const double* array) const;
  std::span<const Tap> taps() const { return taps_; }

 private:
  std::vector<Tap> taps_, previous_;
};

}  // namespace lathe
