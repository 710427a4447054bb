// The layouts of floating-point types, and conversions for those that C++ lacks.
#pragma once

#include <cstdint>

#include "tensor/data_type.h"

namespace lathe {

struct FloatFormat {
  enum class Specials : uint8_t {
    Ieee,        // The top exponent holds the infinities and NaN.
    NanOnly,     // All ones is NaN.
    NanForZero,  // What would be -0 is NaN.
    None,
    PowersOfTwo,  // No sign, no mantissa and no zero; all ones is NaN.
  };

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
  double largest;
};

// Only for floating-point types.
const FloatFormat& float_format(DataType type);

// For formats of 16 bits or fewer.
double decode_float(const FloatFormat& format, uint16_t bits);
// Rounds to nearest, ties to even. What is too large becomes the largest value if `saturate` is set or the format
// has nothing else for it, and otherwise infinity or NaN.
uint16_t encode_float(const FloatFormat& format, double value, bool saturate);

}  // namespace lathe
