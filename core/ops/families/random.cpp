// Ops that draw random numbers. The standard fixes their distributions, not their generators.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/portable_math.h"
#include "ops/scratch.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_from_attributes(Inference& call) {
  call.set_output(0, Abstract::tensor(call.op.data_type("dtype", DataType::Float), to_dims(call.op.integers("shape"))));
}

void infer_like_input(Inference& call) {
  call.set_output(0, Abstract::tensor(call.op.data_type("dtype", call.input(0).dtype), call.input(0).shape));
}

void infer_multinomial(Inference& call) {
  const Dims dims{call.shape_of(0, 2)[0], call.op.integer("sample_size")};
  call.set_output(0, Abstract::tensor(call.op.data_type("dtype", DataType::Int32), dims));
}

void run_uniform(Evaluation& call) {
  const double low = call.op.number("low"), high = call.op.number("high");
  std::vector<double> values = zeros_for_output(call);
  for (double& value : values) value = low + (high - low) * call.host.random();
  call.set_doubles(0, values);
}

// By the Box-Muller transform.
void run_normal(Evaluation& call) {
  const double mean = call.op.number("mean"), scale = call.op.number("scale");
  std::vector<double> values = zeros_for_output(call);
  for (double& value : values) {
    const double radius = std::sqrt(-2 * math::log1p(-call.host.random()));
    value = mean + scale * radius * math::cos(2 * std::numbers::pi * call.host.random());
  }
  call.set_doubles(0, values);
}

void run_bernoulli(Evaluation& call) {
  std::vector<double> values = to_doubles(call.input(0));
  for (double& value : values) value = call.host.random() < value ? 1 : 0;
  call.set_doubles(0, values);
}

// Turns log-probabilities into running sums of weights. As in ONNX Runtime, what is not finite has no weight.
void accumulate_weights(std::span<double> row) {
  double largest = -HUGE_VAL, total = 0;
  for (const double logit : row) largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
  for (double& value : row) {
    total += std::isfinite(value) ? math::exp(value - largest) : 0;
    value = total;
  }
  if (total == 0) fail("a row gives no class a finite log-probability");
}

void run_multinomial(Evaluation& call) {
  std::vector<double> logits = to_doubles(call.input(0)), samples = zeros_for_output(call);
  const int64_t classes = call.input(0).dim(1), draws = call.op.integer("sample_size");
  for (int64_t i = 0; i < std::ssize(samples); ++i) {
    const std::span row = std::span(logits).subspan(i / draws * classes, classes);
    if (i % draws == 0) accumulate_weights(row);
    const double point = call.host.random() * row.back();
    samples[i] = static_cast<double>(std::upper_bound(row.begin(), row.end() - 1, point) - row.begin());
  }
  call.set_doubles(0, samples);
}

constexpr OpDef random_op(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .infer = infer, .kernel = kernel, .is_random = [](const Node&) { return true; }};
}

constexpr auto kOps = std::to_array<OpDef>({
    random_op("RandomUniform", infer_from_attributes, run_uniform),
    random_op("RandomUniformLike", infer_like_input, run_uniform),
    random_op("RandomNormal", infer_from_attributes, run_normal),
    random_op("RandomNormalLike", infer_like_input, run_normal),
    random_op("Bernoulli", infer_like_input, run_bernoulli),
    random_op("Multinomial", infer_multinomial, run_multinomial),
});

}  // namespace

OpFamily random_ops() { return kOps; }

}  // namespace lathe
