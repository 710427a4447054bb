#include "passes/precision/needs.h"

#include "ops/op.h"
#include "passes/precision/curve.h"
#include "passes/precision/range_rules.h"

namespace lathe::precision {
namespace {

// Where saturating functions are tried.
constexpr double kSaturated = 64;
// An angle up to a few turns is as exact as any activation.
constexpr double kSmallAngle = 16;
constexpr Need kWhole{.saturation = HUGE_VAL, .resolution = 0};

bool passes_elements_on(const Node& node, size_t index) {
  return node.def->moves.contains(index) || (index == 0 && node.def->only_reshapes) ||
         (node.is("Cast") && carries_floats(node.output()));
}

class Backward {
 public:
  Backward(const Ranges& ranges, const Limits& limits, std::vector<Need>& needs)
      : ranges_(ranges), limits_(limits), needs_(needs) {}

  void visit(const Graph& graph) {
    for (const Value* output : graph.outputs()) add(*output, kWhole);
    for (const Node* node = &graph.returns().previous(); !node->is_return(); node = &node->previous()) {
      for (const Graph* subgraph : node->subgraphs()) visit(*subgraph);
      if (node->is("Shape") || node->is("Size")) continue;
      for (size_t i = 0; i < node->inputs().size(); ++i) {
        if (carries_floats(node->input(i))) add(*node->input(i), need_of(*node, i));
      }
    }
  }

 private:
  void add(const Value& value, const Need& more) {
    Need& need = needs_[value.id()];
    need.saturation = std::max(need.saturation, more.saturation);
    need.resolution = std::min(need.resolution, more.resolution);
    if (!need.exact_for) need.exact_for = more.exact_for;
    if (!need.nonzero_for) need.nonzero_for = more.nonzero_for;
  }

  bool is_tiny(const Value& value) const { return ranges_[value].least < limits_.smallest_normal; }

  Need need_of(const Node& node, size_t index) const {
    if (!node.def || !node.subgraphs().empty() || !node.output()) return kWhole;
    const bool passes_on = passes_elements_on(node, index) && node.outputs().size() == 1;
    Need need = passes_on ? needs_[node.output()->id()] : tolerance(node, index);
    need.exact_for = exact_for(node, index);
    return need;
  }

  Need tolerance(const Node& node, size_t index) const {
    const Need& after = needs_[node.output()->id()];
    const Range& range = ranges_[*node.input(index)];
    Need need = kWhole;
    const Value* other = node.inputs().size() == 2 ? node.input(1 - index) : nullptr;
    const double factor = other && node.is("Mul") ? std::abs(other->abstract.number().value_or(0)) : 0;
    if (other && is_addition(node)) {
      need.saturation = after.saturation + ranges_[*other].magnitude();
      need.resolution = is_tiny(*node.output()) ? after.resolution : limits_.smallest_normal;
      // Whatever is as small as an epsilon counts beside it.
      const bool meets_epsilon = other->abstract.number() && is_tiny(*other) && is_tiny(*node.output());
      if (meets_epsilon) need.nonzero_for = &node;
    } else if (factor > 0 && std::isfinite(factor)) {
      need.saturation = after.saturation / factor;
      need.resolution = after.resolution / factor;
    } else if (node.is("Mul") && other && ranges_[*other].is_ordinary()) {
      need.resolution = after.resolution / std::max(ranges_[*other].magnitude(), 1.0);
    } else if (index >= 2 && !node.def->elementwise && node.input(index)->abstract.constant) {
      need.resolution = limits_.smallest_normal;  // A bias, or a statistic.
    } else if (const std::optional<Curve> curve = Curve::of(node); curve && &curve->argument() == node.input(index)) {
      if (!range.is_ordinary() && curve->is_flat_beyond(kSaturated)) need.saturation = kSaturated;
      const bool nears_zero = range.low < limits_.smallest_normal && range.high > -limits_.smallest_normal;
      if (nears_zero && node.def->precision == Precision::Sensitive && curve->has_pole()) need.nonzero_for = &node;
    }
    return need;
  }

  const Node* exact_for(const Node& node, size_t index) const {
    const Value& input = *node.input(index);
    const Range& range = ranges_[input];
    const DataType result = node.output()->dtype();
    if (is_periodic(node) && range.magnitude() > kSmallAngle) return &node;
    if (node.def->elementwise && is_integer(result) && bit_width(result) >= 32) return &node;
    // What a product has made is approximate anyway, and to keep it exact would hold the whole network.
    if (range.follows_product) return nullptr;
    const bool is_fixed = !node.schema->input(index).allows(DataType::Float16) && !input.abstract.constant;
    if (is_fixed || (node.def->elementwise && result == DataType::Bool)) return &node;
    return needs_[node.output()->id()].exact_for;
  }

  const Ranges& ranges_;
  const Limits& limits_;
  std::vector<Need>& needs_;
};

}  // namespace

std::vector<Need> find_needs(const Graph& graph, const Ranges& ranges, const Limits& limits) {
  std::vector<Need> needs(graph.arena().value_count());
  Backward(ranges, limits, needs).visit(graph);
  return needs;
}

}  // namespace lathe::precision
