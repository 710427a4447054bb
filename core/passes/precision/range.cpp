#include "passes/precision/range.h"

#include <bit>
#include <cmath>

#include "tensor/convert.h"
#include "tensor/float_format.h"
#include "tensor/lazy_cast.h"

namespace lathe::precision {
namespace {

// Larger constants are weights, of which only the extremes are looked at.
constexpr int64_t kMaxTable = int64_t{1} << 16;

// Maps the bits of floats to integers in the same order, and back. Compilers vectorize the extremes of integers.
int32_t in_order(int32_t bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); }

Range finite_extremes(const Tensor& constant) {
  int32_t low = std::numeric_limits<int32_t>::max(), high = std::numeric_limits<int32_t>::min();
  for_each_piece(constant, [&](const Tensor& piece) {
    const Tensor floats = cast(piece, DataType::Float);
    int32_t piece_low = low, piece_high = high;
    for (const int32_t bits : floats.values<int32_t>()) {
      const int32_t key = (bits & 0x7F800000) == 0x7F800000 ? 0 : in_order(bits);
      piece_low = std::min(piece_low, key);
      piece_high = std::max(piece_high, key);
    }
    low = piece_low;
    high = piece_high;
  });
  return Range::proven(std::bit_cast<float>(in_order(low)), std::bit_cast<float>(in_order(high)), Cause::Constant);
}

// Whole numbers, of which no 16-bit float holds all.
bool is_table_of_positions(const Tensor& constant) {
  if (constant.count() < 2 || constant.count() > kMaxTable) return false;
  const std::vector<double> values = to_doubles(constant);
  return std::ranges::all_of(values, [](double x) { return x == std::floor(x) && std::abs(x) <= 0x1p24; }) &&
         values != to_doubles(cast(constant, DataType::Bfloat16));
}

}  // namespace

Range join(const Range& a, const Range& b) {
  const bool by_size = !a.is_ordinary() || !b.is_ordinary() || a.least == b.least;
  const bool blames_a = by_size ? a.magnitude() >= b.magnitude() : a.least < b.least;
  return {.low = std::min(a.low, b.low),
          .high = std::max(a.high, b.high),
          .least = std::min(a.least, b.least),
          .cause = blames_a ? a.cause : b.cause,
          .is_assumed = a.is_assumed || b.is_assumed,
          .follows_product = a.follows_product || b.follows_product,
          .is_state = a.is_state || b.is_state};
}

Range range_of(const Tensor& constant) {
  if (constant.count() == 0) return Range::proven(0, 0);
  if (constant.dtype() != DataType::Float && constant.count() > kMaxTable) return {};
  if (bit_width(constant.dtype()) < 8) return range_of(cast(constant, DataType::Float));
  Range range = finite_extremes(constant);
  if (range.magnitude() > 0) range.least = std::min(range.magnitude(), 1.0);
  if (range.magnitude() > 256 && is_table_of_positions(constant)) range.cause = Cause::Count;
  return range;
}

Limits::Limits(DataType narrow_type)
    : type(narrow_type),
      largest(float_format(type).largest),
      smallest_normal(std::ldexp(1.0, 1 - float_format(type).bias)),
      largest_count(std::ldexp(2.0, float_format(type).mantissa_bits)) {}

}  // namespace lathe::precision
