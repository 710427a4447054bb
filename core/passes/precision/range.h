// How large and how small the elements of a floating-point value may be.
//
// Nothing can be proven of an activation without data. So inputs and the results of products are taken to be
// ordinary: within `kOrdinary`, and not so small that it matters. What is followed is how a value leaves that range.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "ir/graph.h"

namespace lathe::precision {

inline constexpr double kOrdinary = 1024;
inline constexpr double kUnbounded = std::numeric_limits<float>::max();

// Why a value is not ordinary.
enum class Cause : uint8_t { None, Constant, Scale, Square, Sum, Count, Inverse, Function, Product, Measured };

struct Range {
  // A range that holds whatever the data.
  static Range proven(double low, double high, Cause cause = Cause::None) {
    return {.low = low, .high = high, .cause = cause, .is_assumed = false};
  }

  double magnitude() const { return std::max(-low, high); }
  // With room for a few sums of ordinary values.
  bool is_ordinary() const { return magnitude() <= 4 * kOrdinary; }

  // Of the finite elements. Infinities and NaN survive any conversion.
  double low = -kOrdinary;
  double high = kOrdinary;
  // The smallest magnitude that matters, such as that of an epsilon. At most 1.
  double least = 1;
  Cause cause = Cause::None;
  bool is_assumed = true;
  // Whether a matrix product or a convolution lies upstream, so that it is approximate anyway.
  bool follows_product = false;
  // Whether it is a loop's state, or arithmetic on that, whose errors add up over the trips.
  bool is_state = false;
};

// The range of a value that is either `a` or `b`, with the cause of the one that is further from ordinary.
Range join(const Range& a, const Range& b);
// Reads a weight piece by piece.
Range range_of(const Tensor& constant);

// A tensor of floats, or a container that may hold some.
inline bool carries_floats(const Value* value) {
  return value && (is_float(value->dtype()) || !value->abstract.is_tensor());
}

inline bool is_float32(const Value* value) {
  return value && value->abstract.is_tensor() && value->dtype() == DataType::Float;
}

// The numbers of a 16-bit float.
struct Limits {
  explicit Limits(DataType narrow_type);

  DataType type;
  double largest;
  double smallest_normal;
  // It counts exactly up to here, and a sum of ones stops growing.
  double largest_count;
};

}  // namespace lathe::precision
