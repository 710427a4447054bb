#include "passes/target/remedy.h"

#include <algorithm>
#include <array>

#include "rewrite/pattern.h"

namespace lathe {
namespace {

// One order for every op, so that neighbours agree on a type and need no Cast between them.
constexpr std::array kPreferred{DataType::Int32, DataType::Int64,  DataType::Uint32,  DataType::Uint64,
                                DataType::Uint8, DataType::Int8,   DataType::Int16,   DataType::Uint16,
                                DataType::Float, DataType::Double, DataType::Float16, DataType::Bfloat16};

void collect(const Graph& graph, const Target& target, std::vector<Node*>& nodes) {
  for (Node& node : graph) {
    if (target.judges(node)) nodes.push_back(&node);
    if (!node.def) continue;
    for (const Graph* subgraph : node.subgraphs()) collect(*subgraph, target, nodes);
  }
}

bool takes(const TargetKernel& kernel, const Node& node, const TypeGroup& group, DataType type) {
  const bool is_output = group.inputs.empty();
  return (kernel.types_at(*node.schema, is_output, is_output ? group.outputs[0] : group.inputs[0]) & type_bit(type)) !=
         0;
}

}  // namespace

std::vector<Node*> judged_nodes(const Graph& root, const Target& target) {
  std::vector<Node*> nodes;
  collect(root, target, nodes);
  return nodes;
}

Remedies::Remedies(const Model& model, const Graph& root, const Target& target, bool narrow)
    : target_(target),
      exactness_(root, narrow),
      opset_(static_cast<int>(find_opset(model.opsets_of(root), "").value_or(0))) {}

bool Remedies::can_change(const Node& node, const TypeGroup& group, DataType type) const {
  return exactness_.conduct(node, group, type) && (group.inputs.empty() || target_.casts(group.type, type, opset_)) &&
         (group.outputs.empty() || target_.casts(type, group.type, opset_));
}

std::vector<Retyping> Remedies::mend(Node& node) const {
  const std::vector<TypeGroup> groups = type_groups(node);
  std::vector<Retyping> best;
  ptrdiff_t least_cost = 0;
  for (const TargetKernel* kernel : target_.kernels_for(qualified_op(node), node.opset)) {
    std::vector<Retyping> changes;
    ptrdiff_t cost = 0;
    const auto settle = [&](const TypeGroup& group) {
      if (takes(*kernel, node, group, group.type)) return true;
      const auto type = std::ranges::find_if(kPreferred, [&](DataType other) {
        return takes(*kernel, node, group, other) && can_change(node, group, other);
      });
      if (type == kPreferred.end()) return false;
      changes.push_back({&node, group, *type});
      cost += std::ssize(kPreferred) + (type - kPreferred.begin());
      return true;
    };
    if (!std::ranges::all_of(groups, settle) || (!best.empty() && cost >= least_cost)) continue;
    best = std::move(changes);
    least_cost = cost;
  }
  return best;
}

std::optional<TypeGroup> Remedies::follow(const Node& node, DataType from, DataType to) const {
  const std::vector<TypeGroup> groups = type_groups(node);
  const auto changed = std::ranges::find(groups, from, &TypeGroup::type);
  if (changed == groups.end() || !can_change(node, *changed, to)) return std::nullopt;
  const auto takes_all = [&](const TargetKernel* kernel) {
    return std::ranges::all_of(groups, [&](const TypeGroup& group) {
      return takes(*kernel, node, group, &group == &*changed ? to : group.type);
    });
  };
  if (std::ranges::none_of(target_.kernels_for(qualified_op(node), node.opset), takes_all)) return std::nullopt;
  return *changed;
}

}  // namespace lathe
