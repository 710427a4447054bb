// ONNX Runtime's 8-bit elementwise, pooling and Concat ops. QLinearX dequantizes its operands, applies the standard op
// X and quantizes the result. Each operand is three inputs: data, scale and zero point.
#include <array>
#include <cmath>

#include "ops/common.h"
#include "ops/composite.h"
#include "ops/evaluate.h"
#include "ops/heads.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr size_t kInputsPerOperand = 3;

struct Signature {
  Signature(const Operation& op, size_t input_count)
      : standard_op(std::string_view(op.op_type).substr(std::string_view("QLinear").size())) {
    const bool is_concat = standard_op == "Concat";
    has_condition = standard_op == "Where";
    const size_t first = is_concat ? 2 : has_condition ? 1 : 0;
    // The other ops end with the output's scale and an optional zero point.
    const size_t count = (input_count - first) / kInputsPerOperand;
    if (count == 0 || (is_concat && first + count * kInputsPerOperand != input_count)) {
      fail("each operand must have data, a scale and a zero point, but there are {} inputs", input_count);
    }
    for (size_t i = 0; i < count; ++i) operands.push_back(first + i * kInputsPerOperand);
    output_scale = is_concat ? 0 : operands.back() + kInputsPerOperand;
  }

  std::string_view standard_op;
  bool has_condition;
  std::vector<size_t> operands;  // The input index of each operand's data.
  size_t output_scale;
};

void infer_qlinear(Inference& call) {
  const Signature signature(call.op, call.inputs.size());
  std::vector<Shape> shapes;
  if (signature.has_condition) shapes.push_back(call.input(0).shape);
  for (const size_t index : signature.operands) shapes.push_back(call.input(index).shape);
  call.set_shape(0, infer_standard_shape(call, signature.standard_op, std::move(shapes)));
}

Tensor get_zero_point(const Evaluation& call, size_t index, DataType type) {
  return call.has_input(index) ? get_scalar_input(call, index) : Tensor::zeros(type, {});
}

Tensor dequantize_operand(const Evaluation& call, size_t index) {
  const Tensor& data = call.input(index);
  return apply("DequantizeLinear",
               {data, get_scalar_input(call, index + 1), get_zero_point(call, index + 2, data.dtype())});
}

void run_qlinear(Evaluation& call) {
  const Signature signature(call.op, call.inputs.size());
  std::vector<Tensor> inputs;
  if (signature.has_condition) inputs.push_back(call.input(0));
  for (const size_t index : signature.operands) inputs.push_back(dequantize_operand(call, index));
  const Tensor y = run_standard_op(call, signature.standard_op, std::move(inputs));
  call.set_output(0, apply("QuantizeLinear", {y, get_scalar_input(call, signature.output_scale),
                                              get_zero_point(call, signature.output_scale + 1, call.output_dtype(0))}));
}

// Unlike AveragePool, ONNX Runtime's kernel counts the taps that ceil_mode leaves beyond the padding.
void run_qlinear_average_pool(Evaluation& call) {
  refuse_if(call, call.op.flag("ceil_mode") && call.op.flag("count_include_pad"),
            "both ceil_mode and count_include_pad");
  run_qlinear(call);
}

// The attribute `opset` is that of the Softmax, which before 13 normalizes all axes from `axis` on together.
void run_qlinear_softmax(Evaluation& call) {
  Tensor x = dequantize_operand(call, 0);
  int64_t axis = normalize_axis(call.op.integer("axis"), x.rank());
  if (call.op.integer("opset") < 13) {
    x = apply("Flatten", {x}, {{"axis", axis}});
    axis = 1;
  }
  // ONNX Runtime multiplies by the inverse of y_scale, rounded down.
  const float inverse_scale = std::floor(1 / get_scalar_input(call, 3).values<float>()[0]);
  const Tensor y = apply("QuantizeLinear", {apply("Softmax", {x}, {{"axis", axis}}), Tensor::scalar(1 / inverse_scale),
                                            get_scalar_input(call, 4)});
  call.set_output(0, y.reshaped(call.output_dims(0)));
}

constexpr OpDef qlinear_op(std::string_view name, void (*kernel)(Evaluation&) = run_qlinear) {
  return {
      .name = name, .domain = kMicrosoft, .infer = infer_qlinear, .kernel = kernel, .precision = Precision::Sensitive};
}

constexpr auto kOps = std::to_array<OpDef>({
    qlinear_op("QLinearAdd"),
    qlinear_op("QLinearMul"),
    qlinear_op("QLinearLeakyRelu"),
    qlinear_op("QLinearSigmoid"),
    qlinear_op("QLinearWhere"),
    qlinear_op("QLinearConcat"),
    qlinear_op("QLinearAveragePool", run_qlinear_average_pool),
    qlinear_op("QLinearGlobalAveragePool"),
    qlinear_op("QLinearSoftmax", unless_empty<run_qlinear_softmax>),
    // A maximum needs no scale.
    {.name = "NhwcMaxPool",
     .domain = kMicrosoft,
     .infer = [](Inference& call) { call.set_shape(0, infer_standard_shape(call, "MaxPool", {call.input(0).shape})); },
     .kernel = [](Evaluation& call) { call.set_output(0, run_standard_op(call, "MaxPool", {call.input(0)})); }},
});

}  // namespace

OpFamily microsoft_qlinear_ops() { return kOps; }

}  // namespace lathe
