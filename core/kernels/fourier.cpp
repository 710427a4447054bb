// Powers of two go by radix 2. Any other length becomes a convolution with a chirp (Bluestein's algorithm).
#include "kernels/fourier.h"

#include <bit>
#include <cstdint>
#include <numbers>
#include <utility>

#include "kernels/portable_math.h"

namespace lathe {
namespace {

Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

// `k / n` of a clockwise turn. Whole quarters are exact.
Complex root_of_unity(uint64_t k, uint64_t n) {
  const double angle = std::numbers::pi / 2 * static_cast<double>(4 * k % n) / static_cast<double>(n);
  Complex root{math::cos(angle), -math::sin(angle)};
  for (uint64_t quarter = 0; quarter < 4 * k / n; ++quarter) root = {root.imaginary, -root.real};
  return root;
}

Complex conjugate_over(Complex z, size_t divisor) {
  return {z.real / static_cast<double>(divisor), -z.imaginary / static_cast<double>(divisor)};
}

}  // namespace

Fourier::Fourier(size_t length) : length_(length) {
  const size_t padded = std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1);
  twiddles_.resize(padded / 2);
  for (size_t k = 0; k < twiddles_.size(); ++k) twiddles_[k] = root_of_unity(k, padded);
  if (padded == length) return;
  chirp_.resize(length);
  filter_.resize(padded);
  const uint64_t period = uint64_t{2} * length;
  for (size_t k = 0; k < length; ++k) {
    chirp_[k] = root_of_unity(uint64_t{k} * k % period, period);
    filter_[k] = filter_[(padded - k) % padded] = conjugate(chirp_[k]);
  }
  transform_power_of_two(filter_);
}

void Fourier::transform_power_of_two(std::vector<Complex>& values) const {
  const size_t size = values.size();
  for (size_t i = 1, reversed = 0; i < size; ++i) {
    size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
  for (size_t half = 1; half < size; half *= 2) {
    const size_t step = size / (2 * half);
    for (size_t start = 0; start < size; start += 2 * half) {
      for (size_t k = 0; k < half; ++k) {
        const Complex even = values[start + k], odd = values[start + half + k] * twiddles_[k * step];
        values[start + k] = {even.real + odd.real, even.imaginary + odd.imaginary};
        values[start + half + k] = {even.real - odd.real, even.imaginary - odd.imaginary};
      }
    }
  }
}

void Fourier::forward(std::vector<Complex>& values) const {
  if (chirp_.empty()) return transform_power_of_two(values);
  for (size_t k = 0; k < length_; ++k) values[k] = values[k] * chirp_[k];
  values.resize(filter_.size());
  transform_power_of_two(values);
  for (size_t k = 0; k < values.size(); ++k) values[k] = conjugate(values[k] * filter_[k]);
  transform_power_of_two(values);
  values.resize(length_);
  for (size_t k = 0; k < length_; ++k) values[k] = conjugate_over(values[k], filter_.size()) * chirp_[k];
}

void Fourier::inverse(std::vector<Complex>& values) const {
  for (Complex& value : values) value = conjugate(value);
  forward(values);
  for (Complex& value : values) value = conjugate_over(value, length_);
}

}  // namespace lathe
