#include "passes/layout/explain.h"

#include <algorithm>
#include <unordered_set>

#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "passes/layout/region.h"
#include "support/format.h"

namespace lathe {
namespace {

constexpr size_t kMaxSearched = 64;

// Searches outward from `start`, through the nodes that could take the layout `perm` of it, for one that could not.
// Placement would have moved the Transpose that way otherwise.
std::string find_holder(const Node& transpose, Value& start, const Ints& perm) {
  std::vector<View> queue{{&start, perm}};
  std::unordered_set<const Node*> seen{&transpose};
  const auto passes = [&](Node& node, bool is_output, uint32_t index, const Ints& wanted) {
    if (!seen.insert(&node).second) return true;
    const auto mover = &node.graph() == &transpose.graph() ? make_mover(node, is_output, index, wanted) : std::nullopt;
    if (!mover) return false;
    for (const AxisMap::Port& port : mover->map.ports) {
      Value& value = value_at(node, port);
      const Ints layout = port_perm(port, mover->order);
      if (!value.abstract.constant && !std::ranges::is_sorted(layout)) queue.push_back({&value, layout});
    }
    return true;
  };
  for (size_t i = 0; i < queue.size() && i < kMaxSearched; ++i) {
    const auto [value, wanted] = queue[i];
    if (!value->producer()) return lathe::format("{} {}", value->is_input() ? "input" : "weight", quote(value->name));
    if (!passes(*value->producer(), true, value->output_index(), wanted)) return to_string(*value->producer());
    if (value->is_output()) return "output " + quote(value->name);
    for (const Use& use : value->uses()) {
      if (!passes(*use.node, false, use.index, wanted)) return to_string(*use.node);
    }
  }
  return "the tensors around it, which would cost more to transpose";
}

}  // namespace

std::vector<HeldTranspose> explain_transposes(const Model& model) {
  std::vector<HeldTranspose> held;
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](const Node& node) {
      if (!node.is("Transpose")) return;
      if (!is_movable_transpose(node)) {
        const char* reason = node.output()->shape() ? "the request to keep it" : "its unknown rank";
        held.push_back({node.output()->name, reason, reason});
        return;
      }
      const Ints perm = *permutation_of(node);
      held.push_back({node.output()->name, find_holder(node, *node.input(0), perm),
                      find_holder(node, *node.output(), inverse(perm))});
    });
  }
  return held;
}

}  // namespace lathe
