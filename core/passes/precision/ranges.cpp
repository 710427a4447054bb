#include "passes/precision/ranges.h"

#include "passes/precision/range_rules.h"

namespace lathe::precision {
namespace {

// Other inputs may give values this many times as large, or as small, as the samples did.
constexpr double kHeadroom = 4;

Range refined(Range range, const Measurement& seen) {
  const double low = std::min(seen.low * kHeadroom, seen.low / kHeadroom);
  const double high = std::max(seen.high * kHeadroom, seen.high / kHeadroom);
  // Samples need not show the longest sequence, or a masked position.
  const bool is_beyond_samples =
      !range.is_assumed || (!range.is_ordinary() && (range.cause == Cause::Count || range.cause == Cause::Constant));
  if (is_beyond_samples || std::max(-low, high) == 0) return range;
  const Range before = range;
  range.low = low;
  range.high = high;
  // Half of the bits of a square are needed for its root, so there it is the typical element that matters.
  const double typical = before.cause == Cause::Square ? seen.mean_magnitude : std::max(-seen.low, seen.high);
  const bool has_epsilon = before.cause == Cause::Constant;
  range.least = std::min(1.0, has_epsilon ? std::max(before.least, low) : typical / kHeadroom);
  if (!range.is_ordinary() || (before.cause != Cause::Square && !has_epsilon)) range.cause = Cause::Measured;
  return range;
}

// The lists of a node and of its subgraphs line up at their ends.
const Value* counterpart(const Values& others, const Values& values, size_t index) {
  const size_t from_end = values.size() - index;
  return from_end <= others.size() ? others[others.size() - from_end] : nullptr;
}

}  // namespace

Ranges::Ranges(const Graph& graph, const Measurements& measured)
    : measured_(measured), ranges_(graph.arena().value_count()) {
  for (const Value* input : graph.inputs()) {
    // An input's default is one of its values.
    const bool has_default = input->initializer && is_float(input->dtype());
    settle(*input, has_default ? join(Range(), range_of(input->initializer)) : Range());
  }
  visit(graph);
}

void Ranges::settle(const Value& value, Range range) {
  const auto seen = measured_.find(value.id());
  if (seen != measured_.end()) range = refined(range, seen->second);
  range.low = std::clamp(range.low, -kUnbounded, kUnbounded);
  range.high = std::clamp(range.high, range.low, kUnbounded);
  ranges_[value.id()] = range;
}

void Ranges::visit(const Graph& graph) {
  for (const Value* value : graph.initializers()) {
    if (value->is_constant() && is_float(value->dtype())) ranges_[value->id()] = range_of(value->initializer);
  }
  for (const Node& node : graph) {
    if (!node.subgraphs().empty()) {
      if (node.def) visit_subgraphs(node);
      continue;
    }
    if (std::ranges::none_of(node.outputs(), carries_floats)) continue;
    const Range range = result_range(node, *this);
    for (const Value* output : node.outputs()) {
      if (!carries_floats(output)) continue;
      settle(*output, output->abstract.constant ? range_of(output->abstract.constant) : range);
    }
  }
}

void Ranges::visit_subgraphs(const Node& node) {
  for (const Graph* graph : node.subgraphs()) {
    for (size_t i = 0; i < graph->inputs().size(); ++i) {
      const Value* given = counterpart(node.inputs(), graph->inputs(), i);
      Range& range = ranges_[graph->inputs()[i]->id()];
      // Later trips bring other values than the first.
      if (carries_floats(given)) range = join(range, (*this)[*given]);
      range.is_state = i < graph->inputs().size() - static_cast<size_t>(node.integer("num_scan_inputs", 0));
    }
    visit(*graph);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    std::optional<Range> range;
    for (const Graph* graph : node.subgraphs()) {
      const Value* returned = counterpart(graph->outputs(), node.outputs(), i);
      if (returned) range = range ? join(*range, (*this)[*returned]) : (*this)[*returned];
    }
    if (!range || !node.output(i)) continue;
    if (!node.subgraphs()[0]->inputs().empty()) range->is_state = false;
    settle(*node.output(i), *range);
  }
}

}  // namespace lathe::precision
