// Replaces all of a graph's shape arithmetic with the fewest nodes that give the sizes which other nodes read.
//
//   before:  s = Shape(Relu(x))                       after:  t = Concat(Shape(x), [4, 16])
//            n = Unsqueeze(Gather(s, 0))
//            m = Unsqueeze(Gather(s, 1))
//            t = Concat(n, m, [4], [16])
//
// The new arithmetic is kept only if it is strictly cheaper, so the pass comes to rest.
#include <algorithm>
#include <unordered_set>

#include "passes/shapes/size_builder.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "rebuild-sizes";
constexpr int64_t kNodeCost = 16;

// A Shape costs more on an inner value, and more still on one that is computed for its sake alone.
int64_t cost_of(const Node& node) {
  if (!node.is("Shape") || node.input(0)->is_input()) return kNodeCost;
  const auto is_shape = [](const Use& use) { return use.node->is("Shape"); };
  return kNodeCost + (std::ranges::all_of(node.input(0)->uses(), is_shape) ? 2 * kNodeCost : 1);
}

bool is_needed(const Value& value) {
  return std::ranges::any_of(
      value.uses(), [&](const Use& use) { return &use.node->graph() != &value.graph() || !computes_sizes(*use.node); });
}

Outcome rebuild(const Graph& graph, const std::vector<Node*>& old_nodes, Rewriter& rw) {
  const size_t first_new_node = graph.arena().node_count();
  SizeBuilder builder(graph, rw);
  std::vector<std::pair<Value*, Value*>> replacements;
  std::unordered_set<const Value*> returned;
  for (Node* node : old_nodes) {
    builder.pass_by(*node);
    rw.insert_before(*node);
    for (Value* old : node->outputs()) {
      if (!is_needed(*old)) continue;
      Value* made = &builder.build(*old);
      if (old->is_output() && !returned.insert(made).second) made = &rw.make("Identity", {made});
      replacements.emplace_back(old, made);
    }
  }

  int64_t saving = 0;
  for (const Node* node : old_nodes) saving += cost_of(*node);
  for (const Node& node : graph) saving -= node.id() >= first_new_node ? cost_of(node) : 0;
  if (saving <= 0) return rw.decline("no shorter form is known");
  for (const auto& [old, made] : replacements) static_cast<void>(rw.replace(*old, *made));
  std::for_each(old_nodes.rbegin(), old_nodes.rend(), [&](Node* node) { static_cast<void>(rw.erase(*node)); });
  return Outcome::Rewritten;
}

void run(Rewriter& rw) {
  for (const Graph* graph : rw.graphs()) {
    if (graph->owner() && graph->owner()->is_erased()) continue;
    std::vector<Node*> old_nodes;
    for (Node& node : *graph) {
      if (computes_sizes(node)) old_nodes.push_back(&node);
    }
    if (!old_nodes.empty()) rw.attempt(kName, *old_nodes.back(), [&] { return rebuild(*graph, old_nodes, rw); });
  }
}

}  // namespace

Pass rebuild_sizes() {
  return {
      .name = std::string(kName), .summary = "Computes the sizes that are needed with the fewest nodes", .run = run};
}

}  // namespace lathe
