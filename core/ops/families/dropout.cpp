// Dropout, which hands on its input unless it is told to train.
#include <array>

#include "ir/graph.h"
#include "ops/common.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_dropout(Inference& call) {
  same_shape_as_input(call);
  call.set_shape(1, call.input(0).shape);
}

bool may_train(const Node& node) {
  const Value* mode = node.input(2);
  return mode != nullptr && (mode->is_constant() ? Abstract::of(mode->initializer) : mode->abstract).number() != 0;
}

double single_number(const Tensor& tensor, std::string_view what) {
  if (tensor.count() != 1) fail("{} must be one value, not {}", what, tensor);
  return to_doubles(tensor)[0];
}

// The share of the elements to drop.
double drop_ratio(const Evaluation& call) {
  if (!call.has_input(2) || single_number(call.input(2), "training_mode") == 0) return 0;
  const double ratio = call.has_input(1) ? single_number(call.input(1), "the ratio") : 0.5;
  if (!(ratio >= 0 && ratio < 1)) fail("the ratio must be at least 0 and below 1, not {}", ratio);
  return ratio;
}

void run_dropout(Evaluation& call) {
  const Tensor& x = call.input(0);
  const double ratio = drop_ratio(call);
  if (ratio == 0 && call.outputs.size() == 1) return call.set_output(0, x);
  std::vector<double> values = to_doubles(x);
  // Before opset 12 the standard leaves the mask open, and ONNX Runtime clears it.
  std::vector<double> mask(values.size(), call.op.opset < 12 ? 0 : 1);
  for (size_t i = 0; i < values.size() && ratio > 0; ++i) {
    mask[i] = call.host.random() >= ratio ? 1 : 0;
    values[i] *= mask[i] / (1 - ratio);
  }
  call.set_doubles(0, values);
  call.set_doubles(1, mask);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Dropout", .infer = infer_dropout, .kernel = run_dropout, .is_random = may_train},
});

}  // namespace

OpFamily dropout_ops() { return kOps; }

}  // namespace lathe
