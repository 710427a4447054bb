#include "passes/precision/calibrate.h"

#include <algorithm>

#include "ops/lazy.h"
#include "passes/precision/range.h"
#include "runtime/executor.h"
#include "tensor/convert.h"

namespace lathe::precision {
namespace {

// A node may magnify the rounding of its inputs to this many steps of the type.
constexpr double kMaxSteps = 16;

// Relative, in the Euclidean norm. Overflow is left to the ranges.
double error_between(const Tensor& wanted, const Tensor& got) {
  const std::vector<double> left = to_doubles(wanted), right = to_doubles(got);
  if (left.size() != right.size()) return HUGE_VAL;
  double errors = 0, sizes = 0;
  for (size_t i = 0; i < left.size(); ++i) {
    if (!std::isfinite(left[i]) || !std::isfinite(right[i])) continue;
    errors += (left[i] - right[i]) * (left[i] - right[i]);
    sizes += left[i] * left[i];
  }
  return sizes > 0 ? std::sqrt(errors / sizes) : 0;
}

class Calibration {
 public:
  explicit Calibration(DataType type) : limits_(type) {}

  void measure(const Value* value, const Datum& datum) {
    if (!is_float32(value) || value->abstract.constant) return;
    double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
    const Tensor tensor = datum.tensor.loaded();
    for (const double element : tensor.values<float>()) {
      if (!std::isfinite(element)) continue;
      low = std::min(low, element);
      high = std::max(high, element);
      sum += std::abs(element);
    }
    if (low > high) return;
    Measurement& seen = measurements[value->id()];
    seen.low = std::min(seen.low, low);
    seen.high = std::max(seen.high, high);
    if (sum > 0) seen.mean_magnitude = std::min(seen.mean_magnitude, sum / static_cast<double>(tensor.count()));
  }

  // Runs the node again on rounded inputs. Moves add no error, and products average it out.
  void try_rounding(const Node& node, const std::vector<Tensor>& inputs, const Tensor& wanted) {
    const OpDef* def = node.def;
    const bool computes = def && (def->precision == Precision::Sensitive || (def->elementwise && def->moves.empty()));
    if (!computes || def->is_random || !is_float32(node.output())) return;
    std::vector<Tensor> rounded = inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (node.input(i) && !inputs[i]) return;
      if (!is_float32(node.input(i))) continue;
      // Such an input stays float32 for its range, and its rounding is no reason to hold the others.
      const Range range = range_of(inputs[i]);
      if (range.magnitude() > limits_.largest || range.least < limits_.smallest_normal) continue;
      rounded[i] = cast(cast(inputs[i], limits_.type), DataType::Float);
    }
    const double error = error_between(wanted, fold(node, rounded, node.outputs().size())[0]);
    if (error <= kMaxSteps / limits_.largest_count) return;
    for (const Value* input : node.inputs()) {
      const auto seen = input ? measurements.find(input->id()) : measurements.end();
      if (seen == measurements.end() || seen->second.error >= error) continue;
      seen->second.spoils = &node;
      seen->second.error = error;
    }
  }

  Measurements measurements;

 private:
  Limits limits_;
};

}  // namespace

Measurements calibrate(Model& model, const std::vector<PrecisionOptions::Sample>& samples, DataType type) {
  Calibration calibration(type);
  const Values inputs = required_inputs(*model.graph);
  const auto watch = [&](const Node& node, const std::vector<Datum>& read, const std::vector<Datum>& made) {
    if (&node.graph().root() != model.graph) return;
    for (size_t i = 0; i < made.size(); ++i) calibration.measure(node.output(i), made[i]);
    std::vector<Tensor> tensors;
    tensors.reserve(read.size());
    for (const Datum& datum : read) tensors.push_back(datum.tensor);
    if (!made.empty()) calibration.try_rounding(node, tensors, made[0].tensor);
  };
  for (const PrecisionOptions::Sample& sample : samples) {
    for (size_t i = 0; i < inputs.size(); ++i) calibration.measure(inputs[i], sample[i]);
    Executor(model, {.plain = true, .watch = watch}).run(sample);
  }
  return std::move(calibration.measurements);
}

}  // namespace lathe::precision
