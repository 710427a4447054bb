// ONNX Runtime's fused and quantized forms of Conv, Gemm and MatMul.
#include <array>

#include "kernels/requantize.h"
#include "kernels/strided.h"
#include "ops/composite.h"
#include "ops/evaluate.h"
#include "ops/heads.h"
#include "ops/kernel_support.h"
#include "ops/registry.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_linear(Inference& call, std::string_view op_type, size_t weight_index) {
  call.set_shape(0, infer_standard_shape(call, op_type, {call.input(0).shape, call.input(weight_index).shape}));
}

// Applies the op that the attribute `activation` names, if any.
Tensor apply_activation(const Operation& op, const Tensor& x, Attributes parameters) {
  // At this opset, Clip has attributes for its bounds and the experimental activations exist.
  constexpr int kOpset = 9;
  const std::string_view name = op.text("activation", "");
  if (name.empty()) return x;
  const int opset = find_op("", name, kOpset) ? kOpset : newest_opset();
  const OpDef* def = find_op("", name, opset);
  if (!def || !def->elementwise || find_schema("", name, opset)->inputs.size() != 1) {
    fail("{} cannot be run with the activation {}", op.op_type, quote(name));
  }
  const Operation activation = make_operation(name, std::move(parameters), opset);
  const std::span inputs(&x, 1);
  const Tensor y = run_on_tensors(activation, inputs, infer_on_tensors(activation, inputs, 1))[0];
  if (y.dtype() != x.dtype()) fail("{} is not an activation", quote(name));
  return y;
}

void run_fused_conv(Evaluation& call) {
  Tensor y = run_standard_op(call, "Conv", get_inputs(call, 0, 3));
  if (call.has_input(3)) {
    if (call.input(3).dims() != y.dims()) fail("Z is {}, but must have the shape {}", call.input(3), y.dims());
    y = apply("Add", {y, call.input(3)});
  }
  const bool is_clip = call.op.text("activation", "") == "Clip";
  Attributes parameters;
  if (const auto* values = call.op.get<std::vector<float>>("activation_params")) {
    if (!values->empty()) parameters.emplace_back(is_clip ? "min" : "alpha", (*values)[0]);
    if (values->size() > 1) parameters.emplace_back(is_clip ? "max" : "beta", (*values)[1]);
  }
  call.set_output(0, apply_activation(call.op, y, std::move(parameters)));
}

void run_fused_gemm(Evaluation& call) {
  constexpr std::string_view kPrefix = "activation_";
  Attributes parameters;
  for (const Attribute& attribute : call.op.attributes) {
    if (attribute.name.starts_with(kPrefix))
      parameters.emplace_back(attribute.name.substr(kPrefix.size()), attribute.value);
  }
  call.set_output(
      0, apply_activation(call.op, run_standard_op(call, "Gemm", get_inputs(call, 0, 3)), std::move(parameters)));
}

void run_quantized_matmul(Evaluation& call, const Quantized& a, const Quantized& b, size_t bias_index) {
  const Tensor product = multiply_quantized(a, b);
  Doubles y = to_doubles(product);
  add_per_channel(y, doubles_or(call, bias_index, product.rank() > 0 ? product.dims().back() : 1), 1);
  call.set_doubles(0, y);
}

void run_dynamic_quantize_matmul(Evaluation& call) {
  run_quantized_matmul(call, quantize_dynamically(call.input(0)),
                       {call.input(1), call.input(2), optional_input(call, 3)}, 4);
}

void run_matmul_integer_to_float(Evaluation& call) {
  run_quantized_matmul(call, {call.input(0), call.input(2), call.has_input(4) ? get_scalar_input(call, 4) : Tensor()},
                       {call.input(1), call.input(3), optional_input(call, 5)}, 6);
}

enum QGemmInput : uint8_t { kA, kAScale, kAZero, kB, kBScale, kBZero, kBias, kYScale, kYZero };

void infer_qgemm(Inference& call) {
  infer_linear(call, "Gemm", kB);
  call.set_dtype(0, call.has_input(kYZero) ? call.input(kYZero).dtype : DataType::Float);
}

void run_qgemm(Evaluation& call) {
  refuse_if(call, call.has_input(kYScale) != call.has_input(kYZero), "only one of y_scale and y_zero_point");
  const auto get_operand = [&](size_t index, std::string_view flag) {
    return call.op.flag(flag) ? transpose(call.input(index), Ints{1, 0}) : call.input(index);
  };
  const Ints dims = call.output_dims(0);
  Doubles y = to_doubles(apply("MatMulInteger", {get_operand(kA, "transA"), get_operand(kB, "transB"),
                                                 get_scalar_input(call, kAZero), call.input(kBZero)}));
  if (call.has_input(kBias)) add_per_channel(y, spread_doubles(call.input(kBias), dims), 1);
  const double a_scale = call.op.number("alpha") * doubles_or(call, kAScale, 1)[0];
  const Doubles b_scales = spread_doubles(call.input(kBScale), {dims[1]});
  const double y_scale = doubles_or(call, kYScale, 1)[0], y_zero = doubles_or(call, kYZero, 1)[0];
  const DataType type = call.output_dtype(0);
  for (size_t i = 0; i < y.size(); ++i) {
    const double b_scale = b_scales[i % b_scales.size()];
    y[i] = is_float(type) ? y[i] * a_scale * b_scale : requantize(y[i], a_scale, b_scale, y_scale, y_zero, type);
  }
  call.set_doubles(0, y);
}

void run_qlinear_conv(Evaluation& call) {
  call.set_output(0, run_standard_op(call, "QLinearConv", get_inputs(call, 0, 9)));
}

void infer_quantized_matmul(Inference& call) { infer_linear(call, "MatMul", 1); }

constexpr OpDef linear_op(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&),
                          Precision precision = Precision::Sensitive) {
  return {.name = name, .domain = kMicrosoft, .infer = infer, .kernel = kernel, .precision = precision};
}

constexpr auto kOps = std::to_array<OpDef>({
    linear_op(
        "FusedConv", [](Inference& call) { infer_linear(call, "Conv", 1); }, run_fused_conv, Precision::Gains),
    linear_op(
        "FusedGemm", [](Inference& call) { infer_linear(call, "Gemm", 1); }, run_fused_gemm, Precision::Gains),
    linear_op(
        "QLinearConv", [](Inference& call) { infer_linear(call, "Conv", 3); }, run_qlinear_conv),
    linear_op("QGemm", infer_qgemm, unless_empty<run_qgemm>),
    linear_op("DynamicQuantizeMatMul", infer_quantized_matmul, unless_empty<run_dynamic_quantize_matmul>),
    linear_op("MatMulIntegerToFloat", infer_quantized_matmul, unless_empty<run_matmul_integer_to_float>),
});

}  // namespace

OpFamily microsoft_linear_ops() { return kOps; }

}  // namespace lathe
