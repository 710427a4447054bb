#include "passes/precision/place.h"

#include <algorithm>

#include "analysis/cost.h"
#include "ops/op.h"
#include "support/min_cut.h"

namespace lathe::precision {
namespace {

using Variable = MinCut::Variable;
using Cost = MinCut::Cost;

// Costs are in bytes. A Cast costs this much besides, so that one is better than several of the same total size.
constexpr Cost kCastCost = Cost{1} << 14;
constexpr Cost kMaxBytes = Cost{1} << 32;
// What a product, or a large weight, gains: more than the Casts around it can cost.
constexpr Cost kGain = Cost{1} << 38;
constexpr Cost kLargeWeight = Cost{1} << 16;

Cost cast_cost(const Value& value) { return kCastCost + std::min(typical_bytes(value.abstract), kMaxBytes); }

// The float32 groups that change with the node's data, which comes first. Parameters such as a region of interest
// are positions, and stay.
std::vector<TypeGroup> data_groups(const Node& node, DataType type) {
  std::vector<TypeGroup> groups = type_groups(node);
  std::erase_if(groups, [](const TypeGroup& group) { return group.type != DataType::Float; });
  if (groups.empty()) return {};
  const auto makes_result = [](const TypeGroup& group) { return !group.outputs.empty() && group.outputs[0] == 0; };
  if (const auto data = std::ranges::find_if(groups, makes_result); data != groups.end())
    std::rotate(groups.begin(), data, data + 1);
  // Runtimes make other things than Casts and constants in float32 alone.
  const std::string_view attribute = groups[0].attribute;
  if (!groups[0].allows(type) || !(attribute.empty() || attribute == "to" || attribute == "value")) return {};
  if (!node.def->elementwise && node.def->precision == Precision::Follows) groups.resize(1);
  std::erase_if(groups, [&](const TypeGroup& group) { return !group.allows(type); });
  return groups;
}

std::string why_fixed(const Node& node, DataType type) {
  if (!node.def) return node.callee ? "its function cannot be inlined" : "the op is not known";
  if (is_kept(node)) return "it is to be kept";
  if (type_groups(node).empty()) return "not all its inputs and outputs are tensors of known types";
  return lathe::format("{} has no {} form to rely on in opset {}", node.op_type, type, node.opset);
}

class Placer {
 public:
  Placer(const Graph& graph, const Holds& holds) : holds_(holds), ends_(graph.arena().value_count()) { add(graph); }

  Placement solve() {
    for (const Value* value : values_) price(*value);
    const std::vector<bool> is_narrow = cut_.solve();
    Placement placement;
    for (Choice& choice : choices_) {
      if (!is_narrow[choice.variable]) {
        const bool only_inspects = choice.variable != MinCut::kFalse && !is_float32(choice.node->output());
        if (!choice.node->is("Cast") && !only_inspects)
          placement.wide.emplace_back(choice.node, std::move(choice.reason));
        continue;
      }
      for (TypeGroup& group : choice.groups) placement.nodes.push_back({choice.node, std::move(group), holds_.type()});
    }
    for (auto& [port, variable] : ports_) {
      if (is_narrow[variable]) placement.ports.push_back(std::move(port));
    }
    return placement;
  }

 private:
  // A variable is true where the 16-bit type is used.
  struct Choice {
    Node* node;
    std::vector<TypeGroup> groups;
    std::string reason;
    Variable variable = MinCut::kFalse;
  };

  // Who makes a value, and those of its readers that have a choice.
  struct Ends {
    Variable maker = MinCut::kFalse;
    std::vector<Variable> readers;
  };

  void add(const Graph& graph) {
    std::ranges::copy_if(values_of(graph), std::back_inserter(values_), is_float32);
    for (Node& node : graph) {
      if (node.subgraphs().empty()) {
        add_node(node);
      } else if (node.def) {
        for (Port& port : ports_of(node)) add_port(std::move(port));
        for (const Graph* subgraph : node.subgraphs()) add(*subgraph);
      }
    }
  }

  std::string hold_on(const Node& node, const std::vector<TypeGroup>& groups) const {
    if (groups.empty()) return why_fixed(node, holds_.type());
    const bool is_product = node.def->precision == Precision::Gains;
    std::string reason = holds_.of(node);
    for (const TypeGroup& group : groups) {
      for (const uint32_t i : group.outputs) reason = reason.empty() ? holds_.of(*node.output(i)) : reason;
      for (const uint32_t i : group.inputs) {
        if (reason.empty()) reason = is_product ? holds_.out_of_range(*node.input(i)) : holds_.of(*node.input(i));
      }
    }
    return reason;
  }

  // Between equal costs, the 16-bit type wins.
  Variable add_variable(Cost gain = 1) {
    const Variable variable = cut_.add_variable();
    cut_.pay_if(variable, MinCut::kTrue, gain);
    return variable;
  }

  void add_node(Node& node) {
    if (std::ranges::none_of(node.inputs(), is_float32) && std::ranges::none_of(node.outputs(), is_float32)) return;
    // Then what it reads in float32 are parameters.
    const Value* result = node.output();
    if (result && is_float(result->dtype()) && !is_float32(result) && !node.is("Cast")) return;
    Choice& choice = choices_.emplace_back(Choice{&node, data_groups(node, holds_.type()), {}});
    choice.reason = hold_on(node, choice.groups);
    if (!choice.reason.empty()) return;
    choice.reason = lathe::format("in {} it would need more Casts", holds_.type());
    choice.variable = add_variable(gain_of(node));
    for (const TypeGroup& group : choice.groups) {
      for (const uint32_t i : group.inputs) ends_[node.input(i)->id()].readers.push_back(choice.variable);
      for (const uint32_t i : group.outputs) ends_[node.output(i)->id()].maker = choice.variable;
    }
  }

  Cost gain_of(const Node& node) const {
    if (node.def->precision == Precision::Gains) return kGain;
    // A Cast between the two types is a piece of the border already, and goes if it is no longer one.
    const bool is_border =
        node.is("Cast") && (node.input(0)->dtype() == holds_.type() || node.output()->dtype() == holds_.type());
    if (is_border) return cast_cost(is_float32(node.output()) ? *node.output() : *node.input(0));
    // A node that only inspects floats, as Shape does, has no reason to wait for a Cast.
    return is_float32(node.output()) ? 1 : 0;
  }

  void add_port(Port port) {
    const auto is_held = [&](const Value* value) { return !holds_.of(*value).empty(); };
    if (std::ranges::any_of(port.gives, is_held) ||
        std::ranges::any_of(port.takes, [&](Use use) { return is_held(use.node->input(use.index)); })) {
      return;
    }
    const Variable variable = add_variable();
    for (const Value* value : port.gives) ends_[value->id()].maker = variable;
    for (const Use use : port.takes) ends_[use.node->input(use.index)->id()].readers.push_back(variable);
    ports_.emplace_back(std::move(port), variable);
  }

  void price(const Value& value) {
    auto& [maker, readers] = ends_[value.id()];
    if (readers.size() < value.uses().size()) readers.push_back(MinCut::kFalse);
    if (readers.empty()) return;
    if (value.is_constant()) {
      const Cost bytes = typical_bytes(value.abstract);
      cut_.pay_if_any_unset(readers, MinCut::kTrue, bytes >= kLargeWeight ? kGain : bytes / 2);
      return;
    }
    cut_.pay_if_any_set(maker, readers, cast_cost(value));
    cut_.pay_if_any_unset(readers, maker, cast_cost(value));
  }

  const Holds& holds_;
  MinCut cut_;
  Values values_;
  std::vector<Ends> ends_;
  std::vector<Choice> choices_;
  std::vector<std::pair<Port, Variable>> ports_;
};

}  // namespace

Placement place_precision(const Graph& graph, const Holds& holds) { return Placer(graph, holds).solve(); }

}  // namespace lathe::precision
