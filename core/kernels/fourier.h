// The discrete Fourier transform of any length, in O(n log n) and with the same bits on every platform.
#pragma once

#include <cstddef>
#include <vector>

namespace lathe {

struct Complex {
  double real = 0;
  double imaginary = 0;
};

inline Complex conjugate(Complex z) { return {z.real, -z.imaginary}; }

class Fourier {
 public:
  // `length` is positive.
  explicit Fourier(size_t length);

  // In place, on `length` values.
  void forward(std::vector<Complex>& values) const;
  void inverse(std::vector<Complex>& values) const;

 private:
  void transform_power_of_two(std::vector<Complex>& values) const;

  size_t length_;
  std::vector<Complex> twiddles_;
  // Both are empty if the length is a power of two.
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

}  // namespace lathe
