#include "passes/arithmetic/affine.h"

#include <algorithm>
#include <cmath>

#include "analysis/effects.h"
#include "passes/arithmetic/runtime_fusions.h"
#include "rewrite/rewriter.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

using Terms = Affine::Terms;

// Longer chains are taken in pieces, so that looking at each node of one takes linear time.
constexpr size_t kMaxSteps = 16;

// Within this range, a scale leaves the values that models have clear of overflow and underflow. Single channels may
// be smaller: training switches some off.
bool is_moderate(const Affine& map) {
  const double limit = map.input->dtype() == DataType::Float16 ? 0x1p8 : 0x1p32;
  double largest = 0;
  for (const Terms& terms : map.channels) {
    if (!std::isfinite(terms.scale) || !std::isfinite(terms.shift)) return false;
    largest = std::max(largest, std::abs(terms.scale));
  }
  return largest <= limit && (largest >= 1 / limit || largest == 0);
}

std::optional<Affine> batch_normalization_step(const Node& node) {
  const auto rank = node.input(0)->abstract.rank();
  if (rank < 2 || node.flag("training_mode") || node.outputs().size() > 1) return std::nullopt;
  std::vector<std::vector<double>> parameters;
  for (size_t i = 1; i <= 4; ++i) {
    const Tensor tensor = plain_constant(node.input(i));
    if (!tensor || tensor.rank() != 1 || node.input(0)->abstract.dim(1) != tensor.count()) return std::nullopt;
    parameters.push_back(to_doubles(tensor));
  }
  Affine step{.input = node.input(0), .output = node.output(), .adds = true, .axis = 1 - *rank};
  const double epsilon = node.number("epsilon");
  for (size_t c = 0; c < parameters[0].size(); ++c) {
    const double scale = parameters[0][c] / std::sqrt(parameters[3][c] + epsilon);
    step.channels.push_back({scale, parameters[1][c] - parameters[2][c] * scale});
  }
  return step;
}

std::optional<Affine> arithmetic_step(const Node& node) {
  const bool is_on_left = !plain_constant(node.input(1));
  const Tensor operand = plain_constant(node.input(is_on_left ? 0 : 1));
  Value* input = node.input(is_on_left ? 1 : 0);
  if (!operand || (is_on_left && node.is("Div")) || operand.rank() > input->abstract.rank().value_or(0)) {
    return std::nullopt;
  }
  Affine step{.input = input, .output = node.output(), .adds = node.is("Add") || node.is("Sub")};
  if (operand.count() != 1) {
    step.axis = std::ranges::find(operand.dims(), operand.count()) - operand.dims().end();
    if (step.axis == 0 || input->abstract.dim(step.axis) != operand.count()) return std::nullopt;
  }
  const bool subtracts = node.is("Sub");
  const bool divides = node.is("Div");
  for (const double k : to_doubles(operand)) {
    if (!step.adds) {
      step.channels.push_back({divides ? 1 / k : k, 0});
    } else {
      step.channels.push_back({subtracts && is_on_left ? -1.0 : 1.0, subtracts && !is_on_left ? -k : k});
    }
  }
  return step;
}

std::optional<Affine> any_step(const Node& node) {
  if (node.is("Neg")) return Affine{.input = node.input(0), .output = node.output(), .channels = {{-1, 0}}};
  if (node.is("BatchNormalization")) return batch_normalization_step(node);
  if (node.is("Add") || node.is("Sub") || node.is("Mul") || node.is("Div")) return arithmetic_step(node);
  return std::nullopt;
}

std::optional<Affine> step_along(const Node* node, std::optional<int64_t> axis) {
  auto step = node ? affine_step(*node) : std::nullopt;
  return step && (!axis || step->is_scalar() || step->axis == axis) ? step : std::nullopt;
}

}  // namespace

std::optional<Affine> compose(const Affine& first, const Affine& second) {
  if (!first.is_scalar() && !second.is_scalar() && first.axis != second.axis) return std::nullopt;
  if (&first.output->graph() != &second.output->graph()) return std::nullopt;
  Affine both{.input = first.input,
              .output = second.output,
              .node_count = first.node_count + second.node_count,
              .adds = first.adds || second.adds,
              .axis = first.is_scalar() ? second.axis : first.axis};
  const size_t count = std::max(first.channels.size(), second.channels.size());
  // Adding and taking off one number rounds, perhaps on purpose. Among many channels, some cancel by chance.
  const double floor = count == 1 ? 0 : 1;
  const double limit = cancellation_limit(first.input->dtype());
  for (size_t c = 0; c < count; ++c) {
    const Terms& a = first.at(c);
    const Terms& b = second.at(c);
    const double carried = std::max(b.carried, std::max(a.carried, std::abs(a.shift)) * std::abs(b.scale));
    both.channels.push_back({a.scale * b.scale, a.shift * b.scale + b.shift, carried});
    if (carried > limit * std::max(std::abs(both.channels.back().shift), floor)) return std::nullopt;
  }
  return is_moderate(both) ? std::optional(std::move(both)) : std::nullopt;
}

bool Affine::scales() const {
  return std::ranges::any_of(channels, [](const Terms& terms) { return terms.scale != 1; });
}

bool Affine::shifts() const {
  return std::ranges::any_of(channels, [](const Terms& terms) { return terms.shift != 0; });
}

std::vector<double> Affine::scales_of(size_t count) const {
  std::vector<double> numbers(count);
  for (size_t c = 0; c < count; ++c) numbers[c] = at(c).scale;
  return numbers;
}

std::vector<double> Affine::shifts_of(size_t count) const {
  std::vector<double> numbers(count);
  for (size_t c = 0; c < count; ++c) numbers[c] = at(c).shift;
  return numbers;
}

Tensor plain_constant(const Value* value) {
  return value && !(value->producer() && marks_quantization(*value->producer())) ? value->abstract.constant : Tensor();
}

std::optional<Affine> affine_step(const Node& node) {
  if (!node.output() || !is_float(node.output()->dtype()) || is_kept(node)) return std::nullopt;
  auto step = any_step(node);
  if (!step || step->channels.empty() || !is_moderate(*step) || ends_runtime_fusion(node)) return std::nullopt;
  return step;
}

std::optional<Affine> scalar_scale(const Value& value) {
  auto step = value.producer() ? affine_step(*value.producer()) : std::nullopt;
  return step && step->is_scalar() && !step->adds ? step : std::nullopt;
}

std::optional<Affine> affine_chain_from(const Node& first, std::optional<int64_t> axis) {
  auto chain = step_along(&first, axis);
  while (chain && chain->node_count < kMaxSteps && has_sole_use(*chain->output)) {
    const auto next = step_along(chain->output->uses()[0].node, axis);
    auto longer = next && next->input == chain->output ? compose(*chain, *next) : std::nullopt;
    if (!longer) break;
    chain = std::move(longer);
  }
  return chain;
}

std::optional<Affine> affine_chain_to(const Value& value, std::optional<int64_t> axis) {
  auto chain = step_along(value.producer(), axis);
  while (chain && chain->node_count < kMaxSteps && has_sole_use(*chain->input)) {
    const auto previous = step_along(chain->input->producer(), axis);
    auto longer = previous ? compose(*previous, *chain) : std::nullopt;
    if (!longer) break;
    chain = std::move(longer);
  }
  return chain;
}

double cancellation_limit(DataType type) { return bit_width(type) < 32 ? 4 : 64; }

bool risks_cancellation(const Affine& chain) {
  const double limit = cancellation_limit(chain.input->dtype());
  return std::ranges::any_of(chain.channels, [limit](const Terms& terms) { return terms.carried > limit; });
}

double get_min_normal(DataType type) { return std::ldexp(1, 1 - float_format(type).bias); }

void require_normal_scales(const Affine& chain) {
  const DataType type = chain.input->dtype();
  for (size_t channel = 0; channel < chain.channels.size(); ++channel) {
    const double scale = chain.channels[channel].scale;
    if (scale != 0 && std::abs(scale) < get_min_normal(type))
      fail("the scale {:.3g} of channel {} would underflow {}", scale, channel, type);
  }
}

Tensor finite_tensor(DataType type, Ints dims, const std::vector<double>& numbers) {
  Tensor tensor = from_doubles(type, std::move(dims), numbers);
  if (!std::ranges::all_of(to_doubles(tensor), [](double number) { return std::isfinite(number); })) {
    fail("a new constant would not be finite in {}", type);
  }
  return tensor;
}

}  // namespace lathe
