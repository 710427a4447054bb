#include "passes/precision/curve.h"

#include <cmath>

#include "ops/lazy.h"
#include "tensor/convert.h"

namespace lathe::precision {

std::optional<Curve> Curve::of(const Node& node) {
  if (!node.def || !node.def->elementwise || !node.def->kernel || node.def->is_random || node.outputs().size() != 1 ||
      !node.output() || !is_float(node.output()->dtype())) {
    return std::nullopt;
  }
  const Value* argument = nullptr;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input) continue;
    if (is_float(input->dtype()) && !node.schema->input(i).allows(DataType::Float)) return std::nullopt;
    if (input->abstract.number()) continue;
    if (!is_float(input->dtype()) || (argument && argument != input)) return std::nullopt;
    argument = input;
  }
  return argument ? std::optional(Curve(node, *argument)) : std::nullopt;
}

std::vector<double> Curve::at(const std::vector<double>& points) const {
  std::vector<Tensor> inputs;
  for (const Value* input : node_->inputs()) {
    if (input == argument_) {
      inputs.push_back(from_doubles(DataType::Float, {std::ssize(points)}, points));
    } else if (input && is_float(input->dtype())) {
      inputs.push_back(cast(input->abstract.constant, DataType::Float));
    } else {
      inputs.push_back(input ? input->abstract.constant : Tensor());
    }
  }
  return to_doubles(fold(*node_, inputs)[0]);
}

Range Curve::image(const Range& domain) const {
  std::vector<double> points{0, domain.least, domain.high, domain.low, -domain.least, 1, -1};
  for (double& point : points) point = std::clamp(point, domain.low, domain.high);
  std::vector<double> results = at(points);
  // The infinity at a pole survives any conversion. The largest finite result lies just beside it.
  if (points[0] == 0 && std::isinf(results[0])) {
    std::ranges::replace(points, 0.0, double{std::numeric_limits<float>::min()});
    results = at(points);
  }

  Range range = domain;
  range.low = kUnbounded;
  range.high = -kUnbounded;
  range.least = 1;
  for (size_t i = 0; i < results.size(); ++i) {
    if (std::isnan(results[i])) continue;
    const double result = std::clamp(results[i], -kUnbounded, kUnbounded);
    range.low = std::min(range.low, result);
    range.high = std::max(range.high, result);
    // On the negative side, activations fade out, and nothing depends on how.
    if (points[i] >= 0 && result != 0) range.least = std::min(range.least, std::abs(result));
  }
  if (range.low > range.high) return {};
  if (domain.is_ordinary() && !range.is_ordinary()) range.cause = Cause::Function;
  return range;
}

bool Curve::has_pole() const { return std::isinf(at({0})[0]); }

bool Curve::is_flat_beyond(double size) const {
  const std::vector<double> results = at({size, HUGE_VAL, -size, -HUGE_VAL});
  constexpr double kUnnoticed = 1e-9;
  return std::abs(results[0] - results[1]) < kUnnoticed && std::abs(results[2] - results[3]) < kUnnoticed;
}

}  // namespace lathe::precision
