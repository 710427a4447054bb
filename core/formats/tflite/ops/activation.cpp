// Activations and normalizations, which go along the last axis.
#include <array>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

void relu(Operator& op) { op.set(activation_of(op.g, op.real(0), kRelu)); }
void relu6(Operator& op) { op.set(clip(op.g, op.real(0), 0, 6)); }
void relu_around_zero(Operator& op) { op.set(clip(op.g, op.real(0), -1, 1)); }
void relu_to_one(Operator& op) { op.set(clip(op.g, op.real(0), 0, 1)); }
void leaky_relu(Operator& op) { op.set(op.g.op("LeakyRelu", {op.real(0)}, {{"alpha", op.options.number(0)}})); }
void gelu(Operator& op) { op.set(lathe::gelu(op.g, op.real(0), op.options.flag(0))); }

void softmax(Operator& op) {
  Value* x = op.real(0);
  if (const float beta = op.options.number(0); beta != 1) x = op.g.op("Mul", {x, like(op.g, x, beta)});
  op.set(op.g.op("Softmax", {x}));
}

// TFLite ignores this op's fused activation.
void l2_normalization(Operator& op) {
  constexpr double kLeastNorm = 1e-6;
  ImportGraph& g = op.g;
  Value* x = op.real(0);
  Value* norm = g.op("ReduceL2", {x}, {{"axes", Ints{-1}}});
  op.set(g.op("Div", {x, g.op("Max", {norm, like(g, x, kLeastNorm)})}));
}

void local_response_normalization(Operator& op) {
  enum : uint8_t { kRadius, kBias, kAlpha, kBeta };
  const int64_t size = 2 * op.options.integer(kRadius) + 1;
  // ONNX's alpha scales the mean of the squares, and TFLite's their sum.
  op.set_channels_last(op.g.op("LRN", {op.channels_first(0)},
                               {{"size", size},
                                {"bias", op.options.number(kBias)},
                                {"alpha", op.options.number(kAlpha) * static_cast<float>(size)},
                                {"beta", op.options.number(kBeta)}}));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"ELU", translate_directly, "Elu"},
    {"GELU", gelu},
    {"HARD_SWISH", translate_directly, "HardSwish"},
    {"L2_NORMALIZATION", l2_normalization},
    {"LEAKY_RELU", leaky_relu},
    {"LOCAL_RESPONSE_NORMALIZATION", local_response_normalization},
    {"LOGISTIC", translate_directly, "Sigmoid"},
    {"LOG_SOFTMAX", translate_directly, "LogSoftmax"},
    {"PRELU", translate_directly, "PRelu"},
    {"RELU", relu},
    {"RELU6", relu6},
    {"RELU_0_TO_1", relu_to_one},
    {"RELU_N1_TO_1", relu_around_zero},
    {"SOFTMAX", softmax},
    {"TANH", translate_directly, "Tanh"},
});

}  // namespace

RuleFamily activation_ops() { return {"Activations", kRules}; }

}  // namespace lathe::tflite
