// Activation functions.
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/portable_math.h"
#include "ops/kernel_support.h"
#include "ops/pointwise.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

// `a` and `b` are the op's coefficients, where it has any.
using Activation = double (*)(double x, double a, double b);

double sigmoid(double x, double /*a*/ = 0, double /*b*/ = 0) {
  const double small = math::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

double softplus(double x, double /*a*/ = 0, double /*b*/ = 0) {
  return larger_real(x, 0) + math::log1p(math::exp(-std::abs(x)));
}

double hard_sigmoid(double x, double alpha, double beta) { return smaller_real(larger_real(alpha * x + beta, 0), 1); }
double hard_swish(double x, double /*a*/, double /*b*/) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }
double softsign(double x, double /*a*/, double /*b*/) { return x / (1 + std::abs(x)); }
double mish(double x, double /*a*/, double /*b*/) { return x * math::tanh(softplus(x)); }
double swish(double x, double alpha, double /*b*/) { return x * sigmoid(alpha * x); }
double leaky_relu(double x, double alpha, double /*b*/) { return x < 0 ? alpha * x : x; }
double thresholded_relu(double x, double alpha, double /*b*/) { return x > alpha ? x : 0; }
double elu(double x, double alpha, double /*b*/) { return x < 0 ? alpha * math::expm1(x) : x; }
double selu(double x, double alpha, double gamma) { return gamma * elu(x, alpha, 0); }
double celu(double x, double alpha, double /*b*/) { return x < 0 ? alpha * math::expm1(x / alpha) : x; }
double gelu(double x, double /*a*/, double /*b*/) { return x / 2 * (1 + math::erf(x / std::numbers::sqrt2)); }
double affine(double x, double alpha, double beta) { return alpha * x + beta; }
double scale(double x, double factor, double /*b*/) { return factor * x; }
double scaled_tanh(double x, double alpha, double beta) { return alpha * math::tanh(beta * x); }
double parametric_softplus(double x, double alpha, double beta) { return alpha * softplus(beta * x); }

// (1 + tanh(t)) / 2 is sigmoid(2t).
double tanh_gelu(double x, double /*a*/, double /*b*/) {
  return x * sigmoid(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x));
}

double shrink(double x, double threshold, double bias) {
  if (x < -threshold) return x + bias;
  return x > threshold ? x - bias : 0;
}

void activate(Evaluation& call, const Tensor& x, Activation function, double a = 0, double b = 0) {
  call.set_output(0, map_chunks({x}, x.dtype(), x.dims(), [&](Chunks chunks) {
                    std::vector<double> values = to_doubles(chunks[0]);
                    for (double& value : values) value = function(value, a, b);
                    return from_doubles(x.dtype(), chunks[0].dims(), values);
                  }));
}

// The coefficients are the attributes with these names.
void run_activation(Evaluation& call, Activation function, std::string_view a = "alpha", std::string_view b = "beta") {
  activate(call, call.input(0), function, call.op.number(a, 0), call.op.number(b, 0));
}

Activation select_gelu(const Operation& op) {
  const std::string_view approximation = op.text("approximate");
  if (approximation != "none" && approximation != "tanh") fail("{} is no approximation of Gelu", quote(approximation));
  return approximation == "tanh" ? tanh_gelu : gelu;
}

void run_gelu(Evaluation& call) { activate(call, call.input(0), select_gelu(call.op)); }

// SwiGLU and GeGLU. The standard requires equal shapes, but the function bodies that runtimes run broadcast.
void run_gated_unit(Evaluation& call, Activation function) {
  if (call.input(0).dims() != call.input(1).dims()) {
    fail("the gate {} and the value {} must have the same shape", call.input(0), call.input(1));
  }
  const double alpha = call.op.number("alpha", 0);
  Doubles y = to_doubles(call.input(1));
  const Doubles gates = to_doubles(call.input(0));
  for (size_t i = 0; i < y.size(); ++i) y[i] *= function(gates[i], alpha, 0);
  call.set_doubles(0, y);
}

// The first input plus the optional bias along its last axis.
Tensor biased_input(const Evaluation& call) {
  const Tensor& x = call.input(0);
  if (!call.has_input(1)) return x;
  const Tensor& bias = call.input(1);
  if (x.rank() == 0 || bias.dims() != Ints{x.dims().back()}) fail("the bias {} does not fit {}", bias, x);
  return combine(x, bias, x.dtype(), x.dims(), kAddition);
}

// As in ONNX Runtime, a bound that is NaN bounds nothing.
Tensor bounded(const Tensor& x, const Tensor& bound, const BinaryFunction& extremum) {
  if (bound.count() != 1) fail("a bound must be one number, not {}", bound);
  if (std::isnan(to_doubles(bound)[0])) return x;
  return combine(x, bound, x.dtype(), x.dims(), extremum);
}

void run_relu(Evaluation& call) {
  call.set_output(0, bounded(call.input(0), scalar_of(call.output_dtype(0), 0), kMaximum));
}

// A bound that is left out is the end of the type's finite range, so infinities are clipped even then.
Tensor clip_bound(const Evaluation& call, std::string_view attribute, size_t index, double sign) {
  const DataType type = call.output_dtype(0);
  if (call.has_input(index)) return call.input(index);
  if (call.op.opset < 11) return Tensor::scalar(call.op.number(attribute));
  return is_float(type) ? scalar_of(type, sign * float_format(type).largest) : Tensor();
}

void run_clip(Evaluation& call) {
  Tensor x = call.input(0);
  if (const Tensor low = clip_bound(call, "min", 1, -1)) x = bounded(x, low, kMaximum);
  if (const Tensor high = clip_bound(call, "max", 2, 1)) x = bounded(x, high, kMinimum);
  call.set_output(0, std::move(x));
}

Dim relu_element(const Inference& /*call*/, Elements x) { return maximum(x[0], 0); }

Dim clip_element(const Inference& call, Elements x) {
  const Dim raised = call.has_input(1) ? maximum(x[0], x[1]) : x[0];
  return call.has_input(2) ? minimum(raised, x[2]) : raised;
}

void infer_clip(Inference& call) {
  same_shape_as_input(call);
  const auto is_single = [&](size_t i) { return !call.has_input(i) || call.input(i).count() == 1; };
  if (call.op.opset >= 11 && is_single(1) && is_single(2)) follow_elements(call, clip_element);
}

constexpr BinaryFunction kPRelu{
    .reals = [](double x, double slope) { return x > 0 ? x : slope * x; },
    .integers = [](int64_t x,
                   int64_t slope) { return x < 0 ? combine_integers(kMultiplication, DataType::Int64, x, slope) : x; },
    .bits = [](uint64_t x, uint64_t /*slope*/) { return x; },
};

constexpr OpDef pointwise_op(std::string_view name, void (*kernel)(Evaluation&), std::string_view domain = "") {
  return {.name = name, .domain = domain, .infer = same_shape_as_input, .kernel = kernel, .elementwise = true};
}

template <Activation kFunction>
constexpr OpDef activation_op(std::string_view name, std::string_view domain = "") {
  return pointwise_op(name, [](Evaluation& call) { run_activation(call, kFunction); }, domain);
}

// Not `elementwise`: the bias must stay a vector along the last axis.
template <Activation kFunction>
constexpr OpDef biased_op(std::string_view name) {
  return {.name = name, .domain = kMicrosoft, .infer = same_shape_as_input, .kernel = [](Evaluation& call) {
            activate(call, biased_input(call), kFunction);
          }};
}

constexpr auto kOps = std::to_array<OpDef>({
    elementwise_op("Relu", broadcast_and_follow<relu_element>, run_relu),
    elementwise_op("Clip", infer_clip, run_clip),
    // ONNX Runtime lets the slope widen the input, which the standard does not.
    {.name = "PRelu",
     .infer = broadcast_inputs,
     .kernel = [](Evaluation& call) { run_binary(call, kPRelu); },
     .elementwise = true},
    pointwise_op("Gelu", run_gelu),
    pointwise_op("Selu", [](Evaluation& call) { run_activation(call, selu, "alpha", "gamma"); }),
    pointwise_op("Shrink", [](Evaluation& call) { run_activation(call, shrink, "lambd", "bias"); }),
    activation_op<celu>("Celu"),
    activation_op<elu>("Elu"),
    activation_op<hard_sigmoid>("HardSigmoid"),
    activation_op<hard_swish>("HardSwish"),
    activation_op<leaky_relu>("LeakyRelu"),
    activation_op<mish>("Mish"),
    activation_op<sigmoid>("Sigmoid"),
    activation_op<softplus>("Softplus"),
    activation_op<softsign>("Softsign"),
    activation_op<swish>("Swish"),
    activation_op<thresholded_relu>("ThresholdedRelu"),
    {.name = "SwiGLU",
     .infer = broadcast_inputs,
     .kernel = [](Evaluation& call) { run_gated_unit(call, swish); },
     .precision = Precision::Sensitive},
    {.name = "GeGLU",
     .infer = broadcast_inputs,
     .kernel = [](Evaluation& call) { run_gated_unit(call, select_gelu(call.op)); },
     .precision = Precision::Sensitive},
    // Experimental ops, withdrawn at opset 10.
    activation_op<affine>("Affine"),
    activation_op<parametric_softplus>("ParametricSoftplus"),
    activation_op<scaled_tanh>("ScaledTanh"),
    pointwise_op("Scale", [](Evaluation& call) { run_activation(call, scale, "scale"); }),
    activation_op<gelu>("Gelu", kMicrosoft),
    activation_op<swish>("QuickGelu", kMicrosoft),
    biased_op<gelu>("BiasGelu"),
    biased_op<tanh_gelu>("FastGelu"),
});

}  // namespace

OpFamily activation_ops() { return kOps; }

}  // namespace lathe
