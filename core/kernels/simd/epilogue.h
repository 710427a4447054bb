// What a matrix product or a convolution does to its sums before they leave the cache.
#pragma once

#include <limits>

#include "kernels/simd/sweep.h"

namespace lathe::simd {

// In registers, y = clamp(sum * scale + bias + residual, low, high); then `rest` runs on each finished region.
// A null pointer leaves its part out.
struct Epilogue {
  const float* scale = nullptr;  // One for each column.
  const float* bias = nullptr;
  const float* residual = nullptr;  // Laid out as the output is.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  const Sweep* rest = nullptr;

  bool clamps() const {
    return low != -std::numeric_limits<float>::infinity() || high != std::numeric_limits<float>::infinity();
  }
};

}  // namespace lathe::simd
