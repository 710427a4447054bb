// Ops of training: losses, gradients and optimizers. Only the losses can run.
#include <array>
#include <numeric>

#include "ops/evaluate.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_loss(Inference& call) {
  const Abstract &scores = call.input(0), &labels = call.input(1);
  Shape shape = labels.shape;
  if (!shape && scores.rank() > 1) shape = Dims(scores.shape->size() - 1);
  call.set_shape(0, call.op.text("reduction") == "none" ? shape : Dims{});
  call.set_shape(1, scores.shape);
}

void set_loss(Evaluation& call, const Tensor& log_probabilities) {
  const std::string_view reduction = call.op.text("reduction");
  if (reduction != "none" && reduction != "sum" && reduction != "mean")
    fail("there is no reduction {}", quote(reduction));
  Ints dims = log_probabilities.dims();
  if (dims.size() < 2) fail("the scores are {}, but must have at least 2 axes", call.input(0));
  const int64_t classes = dims[1], inner = element_count(std::span(dims).subspan(2));
  dims.erase(dims.begin() + 1);
  if (call.input(1).dims() != dims) fail("the labels are {}, but must have the shape {}", call.input(1), dims);
  if (call.has_input(2) && call.input(2).dims() != Ints{classes})
    fail("there must be a weight for each of the {} classes", classes);

  const std::vector<double> scores = to_doubles(log_probabilities);
  const std::vector<double> weights = call.has_input(2) ? to_doubles(call.input(2)) : std::vector<double>();
  const Ints labels = to_integers(call.input(1));
  const auto* ignored = call.op.get<int64_t>("ignore_index");
  std::vector<double> losses(labels.size());
  double total_weight = 0;
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    const int64_t label = labels[i];
    if (ignored && label == *ignored) continue;
    if (label < 0 || label >= classes) fail("there is no class {} among {} classes", label, classes);
    const double weight = weights.empty() ? 1 : weights[label];
    losses[i] = -scores[(i / inner * classes + label) * inner + i % inner] * weight;
    total_weight += weight;
  }
  if (reduction != "none")
    losses = {std::accumulate(losses.begin(), losses.end(), 0.0) / (reduction == "mean" ? total_weight : 1)};
  call.set_doubles(0, losses);
}

void run_cross_entropy(Evaluation& call) {
  const Tensor log_probabilities = apply("LogSoftmax", {cast(call.input(0), DataType::Double)}, {{"axis", int64_t{1}}});
  set_loss(call, log_probabilities);
  call.set_output(1, cast(log_probabilities, call.input(0).dtype()));
}

void infer_gradient(Inference& call) {
  const size_t count = call.op.get<std::vector<std::string>>("xs")->size();
  for (size_t i = 0; i < count; ++i) call.set_output(i, Abstract::tensor(call.input(i).dtype, call.input(i).shape));
}

// After the rate and the step come groups of one size: tensors, gradients, and each kind of state. The outputs are
// the new tensors and the new states.
void infer_optimizer(Inference& call, size_t states) {
  constexpr size_t kFirstTensor = 2;
  const size_t listed = call.inputs.size() - kFirstTensor, count = listed / (2 + states);
  if (listed % (2 + states) != 0) fail("each tensor needs a gradient and {} states", states);
  for (size_t i = 0; i < count; ++i) {
    const auto input = [&](size_t group) -> const Abstract& { return call.input(kFirstTensor + group * count + i); };
    const Shape gradient = broadcast(input(0).shape, input(1).shape);
    Shape updated = gradient;
    for (size_t state = 1; state <= states; ++state) {
      const Shape shape = broadcast(gradient, input(1 + state).shape);
      call.set_output(state * count + i, Abstract::tensor(input(1 + state).dtype, shape));
      updated = broadcast(updated, shape);
    }
    call.set_output(i, Abstract::tensor(input(0).dtype, std::move(updated)));
  }
}

constexpr std::string_view kTraining = "ai.onnx.preview.training";

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "NegativeLogLikelihoodLoss",
     .infer = infer_loss,
     .kernel = [](Evaluation& call) { set_loss(call, call.input(0)); },
     .precision = Precision::Sensitive},
    {.name = "SoftmaxCrossEntropyLoss",
     .infer = infer_loss,
     .kernel = run_cross_entropy,
     .precision = Precision::Sensitive},
    {.name = "Gradient", .domain = kTraining, .infer = infer_gradient, .precision = Precision::Sensitive},
    {.name = "Adagrad", .domain = kTraining, .infer = [](Inference& call) { infer_optimizer(call, 1); }},
    {.name = "Momentum", .domain = kTraining, .infer = [](Inference& call) { infer_optimizer(call, 1); }},
    {.name = "Adam", .domain = kTraining, .infer = [](Inference& call) { infer_optimizer(call, 2); }},
});

}  // namespace

OpFamily training_ops() { return kOps; }

}  // namespace lathe
