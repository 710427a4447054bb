// Functions of one tensor.
#include <array>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"

namespace lathe::mindir {
namespace {

// Late releases take integers, and give floats.
Value* operand(const Call& call) { return call.tensor(0, call.result_type(DataType::Undefined)); }

Item unary(const Call& call, const char* onnx) { return call.g.op(onnx, {operand(call)}); }

Item rounding(const Call& call, const char* onnx) {
  if (call.integer({1, "decimals"}, 0) != 0) call.refuse("decimals", "must be 0");
  Value* x = operand(call);
  return is_float(x->dtype()) ? call.g.op(onnx, {x}) : x;
}

Item with_alpha(const Call& call, const char* onnx) {
  return call.g.op(onnx, {operand(call)}, {{"alpha", static_cast<float>(call.number({1, "alpha"}, 1))}});
}

Item square(const Call& call, const char*) {
  Value* x = operand(call);
  return call.g.op("Mul", {x, x});
}

Item inverse_root(const Call& call, const char*) { return call.g.op("Reciprocal", {unary(call, "Sqrt").value}); }

Item relu6(const Call& call, const char*) {
  Value* x = operand(call);
  return call.g.op("Clip", {x, like(call.g, x, 0), like(call.g, x, 6)});
}

Item hard_sigmoid(const Call& call, const char*) {
  return call.g.op("HardSigmoid", {operand(call)}, {{"alpha", 1.0F / 6}});
}

Item silu(const Call& call, const char*) {
  Value* x = operand(call);
  return call.g.op("Mul", {x, call.g.op("Sigmoid", {x})});
}

Item mish(const Call& call, const char*) {
  Value* x = operand(call);
  return call.g.op("Mul", {x, call.g.op("Tanh", {call.g.op("Softplus", {x})})});
}

// As the kernels compute it, though MindSpore's manual gives the exact form.
Item gelu_with_tanh(const Call& call, const char*) { return gelu(call.g, operand(call), true); }

Item gelu_by_choice(const Call& call, const char*) {
  return gelu(call.g, operand(call), call.flag({1, "approximate"}));
}

Item fast_gelu(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* x = operand(call);
  return g.op("Mul", {x, g.op("Sigmoid", {g.op("Mul", {x, like(g, x, 1.702)})})});
}

Item prelu(const Call& call, const char*) {
  Value* x = operand(call);
  return call.g.op("PRelu", {x, along_channels(call.g, call.tensor(1, x->dtype()), *x)});
}

Item softmax(const Call& call, const char* onnx) {
  Value* x = operand(call);
  const Ints axes = call.integers({1, "axis"}, Ints{-1});
  if (axes.size() != 1) call.refuse("axis", "must be one axis");
  return call.g.op(onnx, {x}, {{"axis", axes[0]}});
}

Item is_nan(const Call& call, const char*) {
  Value* x = call.tensor(0);
  return call.g.op("IsNaN", {is_float(x->dtype()) ? x : call.g.cast(x, DataType::Float)});
}

// Of all values, only those that are not finite give NaN when taken from themselves.
Item is_finite(const Call& call, const char*) {
  Value* x = call.tensor(0);
  if (!is_float(x->dtype())) x = call.g.cast(x, DataType::Float);
  return call.g.op("Not", {call.g.op("IsNaN", {call.g.op("Sub", {x, x})})});
}

Item cast_to(const Call& call, const char*) {
  return call.tensor(0, call.data_type({1, "dst_type"}, call.result_type(DataType::Undefined)));
}

constexpr auto kOps = std::to_array<Op>({
    {"Abs", unary, "Abs"},
    {"Sign", unary, "Sign"},
    {"Exp", unary, "Exp"},
    {"Log", unary, "Log"},
    {"Sqrt", unary, "Sqrt"},
    {"Reciprocal", unary, "Reciprocal"},
    {"Erf", unary, "Erf"},
    {"Sin", unary, "Sin"},
    {"Cos", unary, "Cos"},
    {"Tan", unary, "Tan"},
    {"Asin", unary, "Asin"},
    {"ACos", unary, "Acos"},
    {"Atan", unary, "Atan"},
    {"Sinh", unary, "Sinh"},
    {"Cosh", unary, "Cosh"},
    {"Tanh", unary, "Tanh"},
    {"Asinh", unary, "Asinh"},
    {"Acosh", unary, "Acosh"},
    {"Atanh", unary, "Atanh"},
    {"ReLU", unary, "Relu"},
    {"Sigmoid", unary, "Sigmoid"},
    {"Softplus", unary, "Softplus"},
    {"Softsign", unary, "Softsign"},
    {"SeLU", unary, "Selu"},
    {"HSwish", unary, "HardSwish"},
    {"Floor", rounding, "Floor"},
    {"Ceil", rounding, "Ceil"},
    {"Round Rint", rounding, "Round"},
    {"Elu EluExt", with_alpha, "Elu"},
    {"CeLU", with_alpha, "Celu"},
    {"LeakyReLUExt", with_alpha, "LeakyRelu"},
    {"Square", square},
    {"Rsqrt", inverse_root},
    {"ReLU6", relu6},
    {"HSigmoid", hard_sigmoid},
    {"SiLU", silu},
    {"Mish", mish},
    {"GeLU Gelu", gelu_with_tanh},
    {"GeluExt", gelu_by_choice},
    {"FastGeLU FastGelu", fast_gelu},
    {"PReLU", prelu},
    {"Softmax", softmax, "Softmax"},
    {"LogSoftmax", softmax, "LogSoftmax"},
    {"IsNan", is_nan},
    {"IsFinite", is_finite},
    {"Cast", cast_to},
});

}  // namespace

Ops activation_ops() { return kOps; }

}  // namespace lathe::mindir
