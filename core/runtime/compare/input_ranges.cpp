#include "runtime/compare/input_ranges.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ops/op.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr double kMinMagnitude = 16;
constexpr double kMaxMagnitude = 32768;

bool is_cast(const Node& node) { return node.is("Cast") || node.is("CastLike"); }

bool forwards_elements(const Use& use) {
  const OpDef* def = use.node->def;
  return def && (def->moves.contains(use.index) || (use.index == 0 && (def->only_reshapes || is_cast(*use.node))));
}

// The mean magnitude of a small numeric constant, also behind a Cast.
std::optional<double> get_constant_magnitude(const Value* value) {
  while (value && !value->abstract.constant && value->producer() && is_cast(*value->producer()))
    value = value->producer()->input(0);
  if (!value || !value->abstract.constant) return std::nullopt;
  const Tensor& constant = value->abstract.constant;
  if (constant.count() == 0 || constant.count() > kMaxElements) return std::nullopt;
  if (!is_float(constant.dtype()) && !is_integer(constant.dtype())) return std::nullopt;
  double sum = 0;
  for (const double element : to_doubles(constant.loaded())) sum += std::abs(element);
  return sum / static_cast<double>(constant.count());
}

bool is_integer_computation(const Use& use) {
  const Node& node = *use.node;
  if (!node.output() || !is_integer(node.output()->dtype())) return false;
  return node.is("MatMul") ||
         (use.index == 0 && (node.op_type.starts_with("Reduce") || node.op_type.starts_with("Arg") ||
                             node.is("CumSum") || node.is("TopK")));
}

}  // namespace

std::optional<size_t> find_channel_axis(const Ints& dims) {
  if (dims.size() != 3 && dims.size() != 4) return std::nullopt;
  const size_t first = dims.size() - 3;
  const auto is_channel_count = [&](int64_t dim) { return dim == 3 || (first == 1 && (dim == 1 || dim == 4)); };
  if (is_channel_count(dims[first]) && dims[first + 1] > 1 && dims[first + 2] > 1) return first;
  if (is_channel_count(dims[first + 2]) && dims[first] > 1 && dims[first + 1] > 1) return first + 2;
  return std::nullopt;
}

std::optional<double> find_expected_magnitude(const Value& input) {
  struct ScaledValue {
    const Value* value;
    double divisor;  // By which the input has been divided.
  };
  double magnitude = 0;
  std::set<uint32_t> visited;
  for (std::vector<ScaledValue> worklist{{&input, 1}}; !worklist.empty();) {
    const auto [value, divisor] = worklist.back();
    worklist.pop_back();
    if (!value || !visited.insert(value->id()).second) continue;
    magnitude = std::max(magnitude, divisor);
    for (const Use& use : value->uses()) {
      const Node& node = *use.node;
      if (forwards_elements(use) || (use.index == 0 && node.is("Resize"))) {
        for (const Value* output : node.outputs()) worklist.push_back({output, divisor});
        continue;
      }
      const std::optional<double> operand =
          use.index < 2 ? get_constant_magnitude(node.input(1 - use.index)) : std::nullopt;
      if (!operand || !std::isnormal(*operand)) continue;
      if (node.is("Mul")) worklist.push_back({node.output(), divisor / *operand});
      if (node.is("Div") && use.index == 0) worklist.push_back({node.output(), divisor * *operand});
      if (node.is("Add") || node.is("Sub")) {
        if (divisor == 1 && *operand >= 64 && *operand <= 255) magnitude = std::max(magnitude, 255.0);
        worklist.push_back({node.output(), divisor});
      }
    }
  }
  return magnitude >= kMinMagnitude ? std::optional(std::min(magnitude, kMaxMagnitude)) : std::nullopt;
}

bool accepts_wide_integers(const Value& input) {
  std::set<uint32_t> visited;
  for (std::vector<const Value*> worklist{&input}; !worklist.empty();) {
    const Value* value = worklist.back();
    worklist.pop_back();
    if (!value || !visited.insert(value->id()).second) continue;
    for (const Use& use : value->uses()) {
      const Node& node = *use.node;
      if (node.is_return() && &node.graph() == &input.graph()) continue;
      if (node.is("Shape") || node.is("Size") || (node.is("CastLike") && use.index == 1)) continue;
      if (!node.def || !(node.def->elementwise || forwards_elements(use) || is_integer_computation(use))) return false;
      worklist.append_range(node.outputs());
    }
  }
  return true;
}

}  // namespace lathe
