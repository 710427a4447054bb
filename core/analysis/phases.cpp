#include "analysis/phases.h"

#include "analysis/effects.h"

namespace lathe {
namespace {

using NodeSet = std::unordered_set<const Node*>;

bool is_real(const Value* value) { return value && is_float(value->dtype()); }

// `start`, and all that `visit_next(node, reach)` leads to from there.
template <class Next>
NodeSet closure(std::vector<const Node*> start, const Next& visit_next) {
  NodeSet reached(start.begin(), start.end());
  const auto reach = [&](const Node* node) {
    if (node && reached.insert(node).second) start.push_back(node);
  };
  while (!start.empty()) {
    const Node* node = start.back();
    start.pop_back();
    visit_next(*node, reach);
  }
  return reached;
}

NodeSet downstream(std::vector<const Node*> start) {
  return closure(std::move(start), [](const Node& node, const auto& reach) {
    if (node.is_return()) reach(node.graph().owner());
    for (const Value* output : node.outputs()) {
      if (!is_real(output)) continue;
      for (const Use& use : output->uses()) reach(use.node);
    }
  });
}

NodeSet upstream(std::vector<const Node*> start) {
  return closure(std::move(start), [](const Node& node, const auto& reach) {
    for (const Graph* callee : callees(node)) reach(&callee->returns());
    for (const Value* input : node.inputs()) {
      if (is_real(input)) reach(input->is_input() ? input->graph().owner() : input->producer());
    }
  });
}

}  // namespace

std::unordered_set<const Node*> phase_sources(const std::vector<Node*>& running_sums) {
  std::vector<const Node*> waves;
  for (const Node* node : downstream({running_sums.begin(), running_sums.end()})) {
    if (node->is("Sin") || node->is("Cos") || node->is("Tan")) waves.push_back(node);
  }
  return upstream(std::move(waves));
}

}  // namespace lathe
