// The loop for each instruction of a sweep.
#include <utility>

#include "kernels/simd/sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/sweep_operations.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector truth(hn::Mask<Floats> mask) { return hn::IfThenElseZero(mask, splat(1)); }

// log((1 + s) / (1 - s)), for s up to 1/3.
HWY_INLINE Vector log_of_ratio(Vector s) {
  const Vector series = polynomial(hn::Mul(s, s), 2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F);
  return hn::Mul(s, series);
}

HWY_INLINE Vector log(Vector x) {
  const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const auto bits = hn::BitCast(Ints(), hn::IfThenElse(subnormal, hn::Mul(x, splat(0x1p24F)), x));
  const auto power = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(Ints(), splat(0.70710678F))));
  const Vector near_one = hn::BitCast(Floats(), hn::Sub(bits, hn::ShiftLeft<23>(power)));
  const Vector exponent = hn::Sub(hn::ConvertTo(Floats(), power), hn::IfThenElseZero(subnormal, splat(24)));
  const Vector rest = log_of_ratio(hn::Div(hn::Sub(near_one, splat(1)), hn::Add(near_one, splat(1))));
  const Vector special = hn::IfThenElse(hn::Eq(x, zeros()), splat(-kInfinity), hn::Sqrt(x));
  const auto is_regular = hn::And(hn::Gt(x, zeros()), hn::Lt(x, splat(kInfinity)));
  return hn::IfThenElse(is_regular, hn::MulAdd(exponent, splat(0.693147181F), rest), special);
}

HWY_INLINE Vector softplus(Vector x) {
  const Vector small = exp(hn::Neg(hn::Abs(x)));
  return hn::Add(at_least(x, zeros()), log_of_ratio(hn::Div(small, hn::Add(small, splat(2)))));
}

HWY_INLINE Vector to_bfloat16(Vector x) {
  const auto bits = hn::BitCast(Ints(), x);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Ints(), 1));
  const auto rounded = hn::And(hn::Add(bits, hn::Add(odd, hn::Set(Ints(), 0x7FFF))), hn::Set(Ints(), -0x10000));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::BitCast(Floats(), rounded));
}

// Adding a large power of two pushes the bits that float16 lacks off the end.
HWY_INLINE Vector to_float16(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector large = hn::Mul(hn::And(clamp(size, 0x1p-14F, 0x1p16F), splat(kInfinity)), splat(0x1p13F));
  const Vector rounded = hn::Sub(hn::Add(size, large), large);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Gt(rounded, splat(65504)), splat(kInfinity), rounded), x);
}

// Adding 1.5 * 2^23 leaves a small integer in the low bits.
HWY_INLINE Vector pair(Vector low, Vector high) {
  const auto low_bits = hn::BitCast(Ints(), hn::Add(low, splat(0x1.8p23F)));
  const auto high_bits = hn::BitCast(Ints(), hn::Add(high, splat(0x1.8p23F)));
  return hn::BitCast(Floats(), hn::Or(hn::And(low_bits, hn::Set(Ints(), 0xFFFF)), hn::ShiftLeft<16>(high_bits)));
}

template <Code kCode>
HWY_INLINE Vector apply(Vector a, Vector b, Vector c, const Parameters& parameters) {
  const Vector p = splat(parameters.p);
  const Vector q = splat(parameters.q);
  const Vector low = splat(parameters.low);
  const Vector high = splat(parameters.high);
  switch (kCode) {
    case Code::kAbs: return hn::Abs(a);
    case Code::kAffine: return hn::MulAdd(a, p, q);
    case Code::kCeil: return hn::Ceil(a);
    case Code::kClamp: return clamp(a, low, high);
    case Code::kErf: return hn::Add(erf(hn::Mul(a, p)), q);
    case Code::kExp: return exp(a);
    case Code::kFloor: return hn::Floor(a);
    case Code::kHardSigmoid: return clamp(hn::MulAdd(a, p, q), low, high);
    case Code::kHardSwish: return hn::Mul(a, clamp(hn::MulAdd(a, p, q), low, high));
    case Code::kLeakyRelu: return hn::IfThenElse(hn::Lt(a, zeros()), hn::Mul(a, p), a);
    case Code::kLog: return log(a);
    case Code::kRound: return hn::Round(a);
    case Code::kRoundClamp: return hn::Round(at_most(hn::IfThenElse(hn::Gt(a, low), a, low), high));
    case Code::kSigmoid: return hn::Div(splat(1), one_plus_exp_minus(a));
    case Code::kSilu: return hn::Div(a, one_plus_exp_minus(a));
    case Code::kSoftplus: return softplus(a);
    case Code::kSqrt: return hn::Sqrt(a);
    case Code::kTanh: return hn::Add(tanh(hn::Mul(a, p)), q);
    case Code::kToBfloat16: return to_bfloat16(a);
    case Code::kToFloat16: return to_float16(a);
    case Code::kAdd: return hn::Add(a, b);
    case Code::kDiv: return hn::Div(a, b);
    case Code::kEqual: return truth(hn::Eq(a, b));
    case Code::kLess: return truth(hn::Lt(a, b));
    case Code::kLessOrEqual: return truth(hn::Le(a, b));
    case Code::kMax: return maximum(a, b);
    case Code::kMin: return minimum(a, b);
    case Code::kMul: return hn::MulAdd(hn::Mul(a, b), p, q);
    case Code::kPair: return pair(a, b);
    case Code::kPrelu: return hn::IfThenElse(hn::Lt(a, zeros()), hn::Mul(a, b), a);
    case Code::kSub: return hn::Sub(a, b);
    case Code::kMulAdd: return hn::MulAdd(a, b, c);
    case Code::kSelect: return hn::IfThenElse(hn::Eq(a, zeros()), c, b);
  }
  return a;
}

template <Code kCode>
void operate(const Instruction& instruction, const Lane* lanes, const Lane& result, Index rows, Index columns) {
  const Lane a = lanes[instruction.operands[0]];
  const Lane b = arity(kCode) > 1 ? lanes[instruction.operands[1]] : a;
  const Lane c = arity(kCode) > 2 ? lanes[instruction.operands[2]] : a;
  const Lane out = result;
  const Parameters parameters = instruction.parameters;
  const auto is_flat = [&](const Lane& lane) { return lane.row_stride == lane.step * columns; };
  if (is_flat(a) && is_flat(b) && is_flat(c) && is_flat(out)) columns *= std::exchange(rows, 1);
  LATHE_ROLLED for (Index row = 0; row < rows; ++row) {
    const float* x = a.data + (row * a.row_stride);
    const float* y = b.data + (row * b.row_stride);
    const float* z = c.data + (row * c.row_stride);
    float* to = out.data + (row * out.row_stride);
    LATHE_ROLLED for (const float* end = to + (columns & -kLanes); to != end; to += kLanes) {
      store(apply<kCode>(load(x), load(y), load(z), parameters), to);
      x += a.step * kLanes;
      y += b.step * kLanes;
      z += c.step * kLanes;
    }
    if (const Index rest = columns & (kLanes - 1)) store(apply<kCode>(load(x), load(y), load(z), parameters), to, rest);
  }
}

template <size_t... kCodes>
Operation look_up(Code code, std::index_sequence<kCodes...> /*codes*/) {
  static constexpr std::array<Operation, sizeof...(kCodes)> kOperations{operate<static_cast<Code>(kCodes)>...};
  return kOperations[static_cast<size_t>(code)];
}

}  // namespace

Operation find_operation(Code code) {
  return look_up(code, std::make_index_sequence<static_cast<size_t>(Code::kSelect) + 1>());
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(find_operation);
Operation operation_for(Code code) { return HWY_DYNAMIC_DISPATCH(find_operation)(code); }

}  // namespace lathe::simd
#endif
