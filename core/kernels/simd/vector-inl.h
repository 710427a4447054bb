// Float vectors and the functions on them, compiled once for each target. NaN goes through every function.
#if defined(LATHE_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LATHE_SIMD_VECTOR_INL_H
#undef LATHE_SIMD_VECTOR_INL_H
#else
#define LATHE_SIMD_VECTOR_INL_H
#endif

#include <cstdint>
#include <limits>
#include <numbers>

#include "hwy/highway.h"
#include "kernels/simd/array.h"

// For the loops over a tile of registers, which must vanish, and for the loops round them, which must not grow: V8
// schedules every load of a block first, and spills.
#define LATHE_UNROLL _Pragma("clang loop unroll(full)")
#define LATHE_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr Index kLanes = hn::MaxLanes(Floats());
constexpr bool kManyRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector splat(float x) { return hn::Set(Floats(), x); }
HWY_INLINE Vector zeros() { return hn::Zero(Floats()); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector v, float* to) { hn::StoreU(v, Floats(), to); }

// Stores as many lanes as there is room for.
HWY_INLINE void store(Vector v, float* to, Index room) {
  if (HWY_LIKELY(room >= kLanes)) {
    store(v, to);
  } else {
    hn::StoreN(v, Floats(), to, room);
  }
}

// The first `count` lanes of `v`, and `other` in the rest.
HWY_INLINE Vector first_lanes(Vector v, Index count, Vector other) {
  return hn::IfThenElse(hn::FirstN(Floats(), count), v, other);
}

// Highway's Max and Min give their second operand when either is NaN, except on Arm.
HWY_INLINE Vector at_least(Vector x, Vector low) {
  return HWY_ARCH_ARM ? hn::IfThenElse(hn::Lt(x, low), low, x) : hn::Max(low, x);
}
HWY_INLINE Vector at_most(Vector x, Vector high) {
  return HWY_ARCH_ARM ? hn::IfThenElse(hn::Gt(x, high), high, x) : hn::Min(high, x);
}
HWY_INLINE Vector clamp(Vector x, Vector low, Vector high) { return at_most(at_least(x, low), high); }
HWY_INLINE Vector clamp(Vector x, float low, float high) { return clamp(x, splat(low), splat(high)); }
HWY_INLINE Vector maximum(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b)); }
HWY_INLINE Vector minimum(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b)); }

HWY_INLINE Vector add_terms(Vector sum, Vector /*x*/, Vector /*square*/) { return sum; }

template <class... Rest>
HWY_INLINE Vector add_terms(Vector sum, Vector x, Vector square, float odd, float even, Rest... rest) {
  return add_terms(hn::MulAdd(sum, square, hn::MulAdd(x, splat(odd), splat(even))), x, square, rest...);
}

// The coefficients start with that of the highest power. Taking them in pairs halves the chain of dependent operations.
template <class... Rest>
HWY_INLINE Vector polynomial(Vector x, float first, float second, Rest... rest) {
  if constexpr (sizeof...(rest) % 2 == 0) {
    return add_terms(hn::MulAdd(x, splat(first), splat(second)), x, hn::Mul(x, x), rest...);
  } else {
    return add_terms(splat(first), x, hn::Mul(x, x), second, rest...);
  }
}

constexpr float kLog2E = std::numbers::log2e_v<float>;
// Adding this rounds to an integer, and leaves it in the low bits, with the bias of an exponent.
constexpr float kRounder = 0x1.8p23F + 127;

HWY_INLINE Vector two_to_rounded(Vector power) {
  return hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Ints(), power)));
}

// For a power between -1/2 and 1/2.
HWY_INLINE Vector two_to_fraction(Vector power) {
  return polynomial(power, 0.00132646737F, 0.00967155712F, 0.0555073428F, 0.240222414F, 0.693146977F, 1.0F);
}

// Gives zero below 1e-38 and infinity above 2.4e38, which does no harm beside a term of 1.
HWY_INLINE Vector two_to(Vector unbounded) {
  const Vector power = clamp(unbounded, -127, 128);
  const Vector rounded = hn::Add(power, splat(kRounder));
  return hn::Mul(two_to_fraction(hn::Sub(power, hn::Sub(rounded, splat(kRounder)))), two_to_rounded(rounded));
}

HWY_INLINE Vector exp(Vector unbounded) {
  const Vector x = clamp(unbounded, -110, 90);
  const Vector rounded = hn::MulAdd(x, splat(kLog2E), splat(kRounder));
  const Vector whole = hn::Sub(rounded, splat(kRounder));
  // ln 2 in two parts, of which the first gives an exact product.
  const Vector rest = hn::MulAdd(whole, splat(2.12194440e-4F), hn::MulAdd(whole, splat(-0.693359375F), x));
  // Two factors, as one cannot reach the subnormal numbers or the largest ones.
  const Vector shift = hn::CopySign(splat(64), x);
  const Vector partial =
      hn::Mul(two_to_fraction(hn::Mul(rest, splat(kLog2E))), two_to_rounded(hn::Sub(rounded, shift)));
  return hn::Mul(partial, two_to_rounded(hn::Add(shift, splat(kRounder))));
}

HWY_INLINE Vector one_plus_exp_minus(Vector x) { return hn::Add(splat(1), two_to(hn::Mul(x, splat(-kLog2E)))); }

// The next two are minimax quotients, within 4e-7 of the result. Each passes 1 before the bound on its argument.
HWY_INLINE Vector tanh(Vector unbounded) {
  const Vector x = clamp(unbounded, -10, 10);
  const Vector square = hn::Mul(x, x);
  const Vector above = polynomial(square, 1.42690135e-8F, 2.1250893e-5F, 0.00353401783F, 0.1341324F, 1.0F);
  const Vector below = polynomial(square, 8.14503721e-7F, 0.000334885F, 0.0260227174F, 0.467465609F, 1.0F);
  return clamp(hn::Div(hn::Mul(x, above), below), -1, 1);
}

HWY_INLINE Vector erf(Vector unbounded) {
  const Vector x = clamp(unbounded, -4.5F, 4.5F);
  const Vector square = hn::Mul(x, x);
  const Vector above =
      polynomial(square, 2.10823146e-6F, 0.000285676128F, 0.00367406616F, 0.0524801202F, 0.187901095F, 1.12837911F);
  const Vector below =
      polynomial(square, 3.87314867e-5F, 0.00114553061F, 0.0147851659F, 0.113130331F, 0.499855876F, 1.0F);
  return clamp(hn::Div(hn::Mul(x, above), below), -1, 1);
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
