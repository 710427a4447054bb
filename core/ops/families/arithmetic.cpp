// Arithmetic on two or more broadcast operands. Integers wrap.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/portable_math.h"
#include "ops/pointwise.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

template <class T>
T checked_divisor(T divisor) {
  if (divisor == 0) fail("an integer is divided by zero");
  return divisor;
}

// A divisor of -1 is set apart here and below, since it overflows with the lowest integer.
int64_t truncated_quotient(int64_t a, int64_t b) {
  return b == -1 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a / checked_divisor(b);
}

int64_t truncated_remainder(int64_t a, int64_t b) { return b == -1 ? 0 : a % checked_divisor(b); }

int64_t floored_remainder(int64_t a, int64_t b) {
  const int64_t remainder = truncated_remainder(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double floored_float_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

uint64_t unsigned_remainder(uint64_t a, uint64_t b) { return a % checked_divisor(b); }

int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && truncated_quotient(1, base) == 0) return 0;
  // With a negative exponent the base is 1 or -1 by now, and only the lowest bit matters.
  uint64_t result = 1;
  auto factor = static_cast<uint64_t>(base);
  for (auto rest = static_cast<uint64_t>(exponent); rest != 0; rest /= 2, factor *= factor) {
    if (rest % 2 == 1) result *= factor;
  }
  return static_cast<int64_t>(result);
}

constexpr auto kSubtract = [](auto a, auto b) { return a - b; };
constexpr BinaryFunction kSubtraction{.reals = kSubtract, .bits = kSubtract};
constexpr BinaryFunction kDivision{[](double a, double b) { return a / b; }, truncated_quotient,
                                   [](uint64_t a, uint64_t b) { return a / checked_divisor(b); }};
constexpr BinaryFunction kTruncatedRemainder{[](double a, double b) { return std::fmod(a, b); }, truncated_remainder,
                                             unsigned_remainder};
constexpr BinaryFunction kFlooredRemainder{floored_float_remainder, floored_remainder, unsigned_remainder};
constexpr BinaryFunction kPower{math::pow, integer_power};

void run_mod(Evaluation& call) {
  if (call.op.flag("fmod")) return run_binary(call, kTruncatedRemainder);
  if (is_float(call.output_dtype(0)) && call.op.opset < 28) fail("Mod of {} needs fmod=1", call.output_dtype(0));
  run_binary(call, kFlooredRemainder);
}

// Combines the inputs from left to right, keeping the partial results in `type`.
Tensor fold_inputs(const Evaluation& call, DataType type, const BinaryFunction& function) {
  Tensor result = call.input(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    result = combine(result, call.input(i), type, call.output_dims(0), function);
  }
  return result;
}

template <const BinaryFunction& kFunction>
void run_fold(Evaluation& call) {
  call.set_output(0, fold_inputs(call, call.output_dtype(0), kFunction));
}

// Runtimes add 16-bit floats in float32, where a partial sum does not overflow.
Tensor sum_of_inputs(const Evaluation& call) {
  return fold_inputs(call, call.output_dtype(0) == DataType::Double ? DataType::Double : DataType::Float, kAddition);
}

void run_sum(Evaluation& call) { call.set_output(0, cast(sum_of_inputs(call), call.output_dtype(0))); }

void run_mean(Evaluation& call) {
  const Tensor count = Tensor::scalar(static_cast<double>(call.inputs.size()));
  call.set_output(0, combine(sum_of_inputs(call), count, call.output_dtype(0), call.output_dims(0), kDivision));
}

bool is_exact(const Inference& call) { return is_integer(call.outputs[0].dtype); }

// Expressions do not wrap. Sizes are taken to stay far from the ends of int64, but a constant may be right at them.
Dim unless_it_may_wrap(Elements operands, const Dim& result) {
  const auto is_huge = [](const Dim& x) { return x.is_constant() && (x.value() > kMaxSize || x.value() < -kMaxSize); };
  const bool is_safe = result.is_constant() || std::ranges::none_of(operands, is_huge);
  return is_safe ? result : Dim();
}

Dim add_element(const Inference& /*call*/, Elements x) { return unless_it_may_wrap(x, x[0] + x[1]); }
Dim sub_element(const Inference& /*call*/, Elements x) { return unless_it_may_wrap(x, x[0] - x[1]); }

Dim mul_element(const Inference& call, Elements x) {
  const auto keeps_zero_positive = [](const Dim& a, const Dim& b) { return never_equal(a, 0) || always_at_most(0, b); };
  if (!is_exact(call) && !(keeps_zero_positive(x[0], x[1]) && keeps_zero_positive(x[1], x[0]))) return {};
  return unless_it_may_wrap(x, x[0] * x[1]);
}

Dim div_element(const Inference& call, Elements x) {
  if (is_exact(call)) return truncating_div(x[0], x[1]);
  return always_at_most(1, x[1]) ? exact_div(x[0], x[1]) : Dim();
}

Dim mod_element(const Inference& call, Elements x) {
  if (!is_exact(call)) return {};
  return call.op.flag("fmod") ? x[0] - x[1] * truncating_div(x[0], x[1]) : floor_mod(x[0], x[1]);
}

// Sum takes only floats, whose partial sums must be exact too.
Dim sum_element(const Inference& call, Elements x) {
  Dim sum = x[0];
  for (const Dim& term : x.subspan(1)) {
    sum = sum + term;
    const Bounds range = sum.bounds();
    if (!holds_integers(call.outputs[0].dtype, range.low, range.high)) return {};
  }
  return sum;
}

template <Dim (*kExtremum)(const Dim&, const Dim&)>
Dim extremum_element(const Inference& /*call*/, Elements x) {
  Dim result = x[0];
  for (const Dim& other : x.subspan(1)) result = kExtremum(result, other);
  return result;
}

constexpr auto kOps = std::to_array<OpDef>({
    commutative_op("Add", broadcast_and_follow<add_element>, run_fold<kAddition>),
    commutative_op("Mul", broadcast_and_follow<mul_element>, run_fold<kMultiplication>),
    commutative_op("Min", broadcast_and_follow<extremum_element<minimum>>, run_fold<kMinimum>),
    commutative_op("Max", broadcast_and_follow<extremum_element<maximum>>, run_fold<kMaximum>),
    commutative_op("Sum", broadcast_and_follow<sum_element>, run_sum),
    commutative_op("Mean", broadcast_inputs, run_mean),
    elementwise_op("Sub", broadcast_and_follow<sub_element>, run_fold<kSubtraction>),
    elementwise_op("Div", broadcast_and_follow<div_element>, run_fold<kDivision>),
    elementwise_op("Mod", broadcast_and_follow<mod_element>, run_mod),
    {.name = "Pow",
     .infer = broadcast_inputs,
     .kernel = run_fold<kPower>,
     .elementwise = true,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily arithmetic_ops() { return kOps; }

}  // namespace lathe
