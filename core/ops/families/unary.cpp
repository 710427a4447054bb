// Mathematical functions of one operand.
#include <array>
#include <cmath>

#include "kernels/portable_math.h"
#include "ops/pointwise.h"

namespace lathe {
namespace {

void run_real(Evaluation& call, RealFunction function) {
  call.set_output(0, map_reals(call.input(0), call.output_dtype(0), function));
}

// For functions whose results on 64-bit integers a double would not hold.
void run_exact(Evaluation& call, RealFunction of_real, IntegerFunction of_integer) {
  if (is_float(call.input(0).dtype())) return run_real(call, of_real);
  call.set_output(0, map_integers(call.input(0), of_integer));
}

int64_t negate(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }

void run_abs(Evaluation& call) {
  if (call.input(0).dtype() == DataType::Uint64) return call.set_output(0, call.input(0));
  run_exact(call, [](double x) { return std::abs(x); }, [](int64_t x) { return x < 0 ? negate(x) : x; });
}

void run_neg(Evaluation& call) {
  run_exact(call, [](double x) { return -x; }, negate);
}

void run_is_inf(Evaluation& call) {
  const bool positive = call.op.flag("detect_positive"), negative = call.op.flag("detect_negative");
  if (positive && negative) return run_real(call, [](double x) -> double { return std::isinf(x); });
  if (positive) return run_real(call, [](double x) -> double { return std::isinf(x) && x > 0; });
  if (negative) return run_real(call, [](double x) -> double { return std::isinf(x) && x < 0; });
  call.set_output(0, Tensor::zeros(DataType::Bool, call.output_dims(0)));
}

Dim abs_element(const Inference& /*call*/, Elements x) { return absolute(x[0]); }
Dim sign_element(const Inference& /*call*/, Elements x) { return minimum(maximum(x[0], -1), 1); }

Dim neg_element(const Inference& call, Elements x) {
  return is_integer(call.input(0).dtype) || never_equal(x[0], 0) ? -x[0] : Dim();
}

double round_down(double x) { return std::floor(x); }
double round_up(double x) { return std::ceil(x); }
double round_to_even(double x) { return std::rint(x); }
double square_root(double x) { return std::sqrt(x); }
double reciprocal(double x) { return 1 / x; }
double is_nan(double x) { return std::isnan(x); }
double sign(double x) { return std::isnan(x) ? x : (x > 0) - (x < 0); }

template <RealFunction kFunction>
constexpr OpDef real_op(std::string_view name, Precision precision = Precision::Follows,
                        void (*infer)(Inference&) = same_shape_as_input) {
  return {.name = name,
          .infer = infer,
          .kernel = [](Evaluation& call) { run_real(call, kFunction); },
          .elementwise = true,
          .precision = precision};
}

constexpr auto kOps = std::to_array<OpDef>({
    elementwise_op("Abs", broadcast_and_follow<abs_element>, run_abs),
    elementwise_op("Neg", broadcast_and_follow<neg_element>, run_neg),
    elementwise_op("IsInf", same_shape_as_input, run_is_inf),
    real_op<is_nan>("IsNaN"),
    real_op<sign>("Sign", Precision::Follows, broadcast_and_follow<sign_element>),
    real_op<round_down>("Floor", Precision::Follows, broadcast_and_follow<same_element>),
    real_op<round_up>("Ceil", Precision::Follows, broadcast_and_follow<same_element>),
    real_op<round_to_even>("Round", Precision::Follows, broadcast_and_follow<same_element>),
    real_op<square_root>("Sqrt"),
    real_op<reciprocal>("Reciprocal", Precision::Sensitive),
    real_op<math::exp>("Exp", Precision::Sensitive),
    real_op<math::expm1>("Expm1", Precision::Sensitive),
    real_op<math::log1p>("Log1p", Precision::Sensitive),
    real_op<math::log>("Log", Precision::Sensitive),
    real_op<math::sin>("Sin", Precision::Sensitive),
    real_op<math::cos>("Cos", Precision::Sensitive),
    real_op<math::tan>("Tan", Precision::Sensitive),
    real_op<math::asin>("Asin"),
    real_op<math::acos>("Acos"),
    real_op<math::atan>("Atan"),
    real_op<math::sinh>("Sinh", Precision::Sensitive),
    real_op<math::cosh>("Cosh", Precision::Sensitive),
    real_op<math::tanh>("Tanh"),
    real_op<math::asinh>("Asinh"),
    real_op<math::acosh>("Acosh"),
    real_op<math::atanh>("Atanh"),
    real_op<math::erf>("Erf"),
});

}  // namespace

OpFamily unary_ops() { return kOps; }

}  // namespace lathe
