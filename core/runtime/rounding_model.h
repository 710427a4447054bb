// The precision at which a model's floating-point values are assumed to be rounded.
#pragma once

#include <cstdint>

#include "tensor/data_type.h"

namespace lathe {

struct RoundingModel {
  // The type in which values that are declared as `dtype` may be computed.
  DataType get_compute_type(DataType dtype) const {
    if (dtype == DataType::Double && narrows_double) dtype = DataType::Float;
    return dtype == DataType::Float && float_precision != DataType::Undefined ? float_precision : dtype;
  }
  bool is_lossy() const { return narrows_double || float_precision != DataType::Undefined; }

  // Float16 or Bfloat16 if float32 values may be computed in that type.
  DataType float_precision = DataType::Undefined;
  // Whether double values may be computed in float32.
  bool narrows_double = false;
};

// The parameters of one run with simulated rounding errors.
struct Perturbation {
  RoundingModel rounding;
  uint64_t seed = 0;
  // Multiplies every error.
  double gain = 1;
};

}  // namespace lathe
