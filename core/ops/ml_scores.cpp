#include "ops/ml_scores.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/arrange.h"
#include "kernels/portable_math.h"
#include "ops/dictionary.h"
#include "ops/kernel_support.h"
#include "ops/ml.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Numbered as ONNX Runtime reads TreeEnsemble's integer attribute. The standard has SOFTMAX before LOGISTIC.
enum PostTransform : uint8_t { kNone, kLogistic, kSoftmax, kSoftmaxZero, kProbit };

size_t get_post_transform(const Operation& op) {
  if (op.op_type != "TreeEnsemble")
    return choice_of(op, "post_transform", {"NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT"});
  const int64_t number = op.integer("post_transform");
  if (number < kNone || number > kProbit) fail("post_transform cannot be {}", number);
  return static_cast<size_t>(number);
}

// With Winitzki's approximation of the inverse error function, which ONNX Runtime and ONNX's reference both use.
double probit(double probability) {
  constexpr double kShape = 0.147;
  const double x = 2 * probability - 1, logarithm = math::log((1 - x) * (1 + x));
  const double center = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  return std::copysign(std::numbers::sqrt2 * std::sqrt(std::sqrt(center * center - logarithm / kShape) - center), x);
}

// With `skips_zeros`, a score of zero gets no share.
void apply_softmax(Doubles& scores, bool skips_zeros) {
  const double largest = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores) {
    const bool is_skipped = skips_zeros && std::abs(score) <= 1e-7;
    score = is_skipped ? score * math::exp(-largest) : math::exp(score - largest);
    if (!is_skipped) total += score;
  }
  for (double& score : scores) score /= total;
}

}  // namespace

void set_score_shape(Inference& call, size_t output, Dim width) {
  call.set_shape(output, Dims{example_count(call), std::move(width)});
}

int64_t infer_labels(Inference& call, std::string_view integer_labels) {
  const Labels labels(call.op, "classlabels_strings", integer_labels);
  call.set_output(0, Abstract::tensor(labels.dtype, Dims{example_count(call)}));
  return labels.count;
}

Examples::Examples(const Evaluation& call, DataType type) : values(to_doubles(cast(call.input(0), type))) {
  const Tensor& input = call.input(0);
  if (input.rank() != 1 && input.rank() != 2) fail("the input is {}, but must have 1 or 2 axes", input);
  count = input.rank() == 1 ? 1 : input.dim(0);
  feature_count = input.dims().back();
}

Doubles get_floats(const Operation& op, std::string_view name) {
  const Tensor list = list_attribute(op, {name, lathe::format("{}_as_tensor", name)});
  return list ? to_doubles(list) : Doubles();
}

double logistic(double x) { return 1 / (1 + math::exp(-x)); }

void append_scores(const Operation& op, Doubles scores, Doubles& output, FirstClassScore first_class) {
  size_t transform = get_post_transform(op);
  if (scores.size() == 1 && transform != kProbit) {
    // Of the other transforms, a single score gets only LOGISTIC, and only as the margin of a binary classifier.
    if (first_class == FirstClassScore::None || transform != kLogistic) transform = kNone;
    const bool is_margin = first_class == FirstClassScore::Negation || transform == kLogistic;
    if (first_class != FirstClassScore::None) scores = {is_margin ? -scores[0] : 1 - scores[0], scores[0]};
  }
  if (transform == kSoftmax || transform == kSoftmaxZero) apply_softmax(scores, transform == kSoftmaxZero);
  for (const double score : scores) {
    output.push_back(transform == kLogistic ? logistic(score) : transform == kProbit ? probit(score) : score);
  }
}

void set_labels(Evaluation& call, std::string_view integer_labels, const Ints& class_indices) {
  const Tensor labels = list_attribute(call.op, {"classlabels_strings", integer_labels});
  if (!labels) fail("the op has neither classlabels_strings nor {}", integer_labels);
  call.set_output(0, take(labels, 0, class_indices));
}

void set_scores(Evaluation& call, size_t output, const Doubles& scores) {
  // As with PROBIT on the one score of a binary classifier, where ONNX Runtime leaves a column uninitialized.
  if (std::ssize(scores) != element_count(call.output_dims(output))) {
    fail("the attributes define {} scores, but the output has the shape {}", scores.size(), call.output_dims(output));
  }
  call.set_doubles(output, scores);
}

}  // namespace lathe
