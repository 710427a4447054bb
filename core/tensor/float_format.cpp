#include "tensor/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "support/error.h"

namespace lathe {
namespace {

using Specials = FloatFormat::Specials;

constexpr FloatFormat kDouble{11, 52, 1023, Specials::Ieee, std::numeric_limits<double>::max()};
constexpr FloatFormat kFloat{8, 23, 127, Specials::Ieee, std::numeric_limits<float>::max()};
constexpr FloatFormat kFloat16{5, 10, 15, Specials::Ieee, 65504};
constexpr FloatFormat kBfloat16{8, 7, 127, Specials::Ieee, 0x1.FEp127};
constexpr FloatFormat kE4M3FN{4, 3, 7, Specials::NanOnly, 448};
constexpr FloatFormat kE4M3FNUZ{4, 3, 8, Specials::NanForZero, 240};
constexpr FloatFormat kE5M2{5, 2, 15, Specials::Ieee, 57344};
constexpr FloatFormat kE5M2FNUZ{5, 2, 16, Specials::NanForZero, 57344};
constexpr FloatFormat kE2M1{2, 1, 1, Specials::None, 6};
constexpr FloatFormat kE2M3{2, 3, 1, Specials::None, 7.5};
constexpr FloatFormat kE3M2{3, 2, 3, Specials::None, 28};
constexpr FloatFormat kE8M0{8, 0, 127, Specials::PowersOfTwo, 0x1p127};

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }
int exponent_of(double magnitude) { return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023; }

unsigned sign_bit(const FloatFormat& format) { return 1U << (format.exponent_bits + format.mantissa_bits); }
unsigned top_exponent(const FloatFormat& format) { return sign_bit(format) - (1U << format.mantissa_bits); }

unsigned nan_bits(const FloatFormat& format) {
  switch (format.specials) {
    case Specials::Ieee: return top_exponent(format) | 1U << (format.mantissa_bits - 1);
    case Specials::NanForZero:
    case Specials::None: return sign_bit(format);
    default: return sign_bit(format) - 1;
  }
}

// For a magnitude that is finite and not far above the largest value. A carry runs into the exponent by itself.
unsigned round_magnitude(const FloatFormat& format, double magnitude) {
  const int exponent = std::max(exponent_of(magnitude), 1 - format.bias);
  const double steps = std::rint(magnitude * power_of_two(format.mantissa_bits - exponent));
  return (static_cast<unsigned>(exponent + format.bias - 1) << format.mantissa_bits) + static_cast<unsigned>(steps);
}

}  // namespace

const FloatFormat& float_format(DataType type) {
  switch (type) {
    case DataType::Double: return kDouble;
    case DataType::Float: return kFloat;
    case DataType::Float16: return kFloat16;
    case DataType::Bfloat16: return kBfloat16;
    case DataType::Float8E4M3FN: return kE4M3FN;
    case DataType::Float8E4M3FNUZ: return kE4M3FNUZ;
    case DataType::Float8E5M2: return kE5M2;
    case DataType::Float8E5M2FNUZ: return kE5M2FNUZ;
    case DataType::Float4E2M1: return kE2M1;
    case DataType::Float6E2M3: return kE2M3;
    case DataType::Float6E3M2: return kE3M2;
    default: LATHE_ASSERT(type == DataType::Float8E8M0); return kE8M0;
  }
}

double decode_float(const FloatFormat& format, uint16_t bits) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (format.specials != Specials::None && bits == nan_bits(format)) return kNan;
  if (format.specials == Specials::PowersOfTwo) return power_of_two(bits - format.bias);
  const unsigned rest = bits & (sign_bit(format) - 1);
  const int exponent = static_cast<int>(rest >> format.mantissa_bits);
  const unsigned one = 1U << format.mantissa_bits;
  double magnitude = ((rest & (one - 1)) + (exponent > 0 ? one : 0)) *
                     power_of_two(std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (magnitude > format.largest) {
    if (format.specials != Specials::Ieee || rest != top_exponent(format)) return kNan;
    magnitude = std::numeric_limits<double>::infinity();
  }
  return (bits & sign_bit(format)) != 0 ? -magnitude : magnitude;
}

uint16_t encode_float(const FloatFormat& format, double value, bool saturate) {
  if (std::isnan(value)) return nan_bits(format);
  const double magnitude = std::min(std::abs(value), 2 * format.largest);
  if (format.specials == Specials::PowersOfTwo) {
    const int code = exponent_of(magnitude * (4.0 / 3)) + format.bias;  // Halfway is 1.5 times a power of two.
    return saturate || (code >= 0 && code < 255) ? std::clamp(code, 0, 254) : nan_bits(format);
  }
  const unsigned sign = std::signbit(value) ? sign_bit(format) : 0;
  const unsigned rounded = round_magnitude(format, magnitude);
  if (rounded == 0 && format.specials == Specials::NanForZero) return 0;
  if (magnitude <= format.largest) return sign | rounded;
  const unsigned largest = round_magnitude(format, format.largest);
  if (rounded == largest || saturate || format.specials == Specials::None) return sign | largest;
  return sign | (format.specials == Specials::Ieee ? top_exponent(format) : nan_bits(format));
}

}  // namespace lathe
