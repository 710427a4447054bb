// The last step of a quantized product or convolution.
#pragma once

#include <algorithm>
#include <cmath>

#include "tensor/data_type.h"

namespace lathe {

// Scales a sum of products to an 8-bit `type`. In float32, as runtimes do it, since that decides the ties.
inline double requantize(double sum, double a_scale, double b_scale, double y_scale, double zero_point, DataType type) {
  const float factor = static_cast<float>(a_scale) * static_cast<float>(b_scale) / static_cast<float>(y_scale);
  const double lowest = is_signed_integer(type) ? -128 : 0;
  return std::clamp(std::rint(static_cast<float>(sum) * factor) + zero_point, lowest, lowest + 255);
}

}  // namespace lathe
