// Common subexpressions: of two nodes that do the same to the same inputs, the later one goes.
//
//   before:  a = Add(x, k)       after:  a = Add(x, k), and readers of b read a
//            b = Add(k, x)
#include <algorithm>
#include <unordered_map>

#include "analysis/effects.h"
#include "ir/equality.h"
#include "rewrite/pass.h"
#include "support/hash.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "merge-equal-nodes";
// Nodes that differ only in their attributes are compared with at most this many others.
constexpr size_t kMaxRivals = 64;

// With more than two operands, the order decides the rounding.
Values operands(const Node& node) {
  Values inputs = node.inputs();
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  if (node.def && node.def->commutative && inputs.size() == 2) std::ranges::sort(inputs, {}, &Value::id);
  return inputs;
}

uint64_t key_of(const Node& node) {
  uint64_t hash = hash_bytes(bytes_of(node.op_type));
  for (const Value* input : operands(node)) hash = mix(hash, input ? input->id() + 1 : 0);
  return hash;
}

bool can_stand_for(const Node& earlier, const Node& later) {
  const auto both_or_neither = [](const Value* a, const Value* b) { return !a == !b; };
  return !earlier.is_erased() && std::ranges::equal(earlier.outputs(), later.outputs(), both_or_neither) &&
         same_operation(earlier, later) && operands(earlier) == operands(later);
}

class Merger {
 public:
  Merger(Rewriter& rw, size_t node_count) : rw_(rw), available_(node_count) {}

  // The nodes of a subgraph may be merged into outer ones, but not into those of a sibling.
  void visit(const Graph& graph) {
    std::vector<uint64_t> added;
    for (Node* node : graph.nodes()) {
      if (node->is_erased()) continue;
      const std::vector<Graph*> subgraphs = node->subgraphs();
      if (node->def) std::ranges::for_each(subgraphs, [this](const Graph* subgraph) { visit(*subgraph); });
      if (!subgraphs.empty() || node->inputs().empty() || has_effects(*node)) continue;
      // Two outputs with one value need an Identity each, so merging those would never end.
      if (node->is("Identity") && node->output()->is_output()) continue;
      const uint64_t key = key_of(*node);
      if (merge(*node, key) || available_.count(key) >= kMaxRivals) continue;
      available_.emplace(key, node);
      if (graph.owner()) added.push_back(key);
    }
    for (const uint64_t key : added) forget(key, graph);
  }

 private:
  bool merge(Node& node, uint64_t key) {
    Node* first = nullptr;
    for (auto [entry, end] = available_.equal_range(key); entry != end; ++entry) {
      if ((!first || entry->second->id() < first->id()) && can_stand_for(*entry->second, node)) first = entry->second;
    }
    return first && rw_.attempt(kName, node, [&] { return rw_.replace(node, first->outputs()); });
  }

  void forget(uint64_t key, const Graph& graph) {
    for (auto [entry, end] = available_.equal_range(key); entry != end;) {
      entry = &entry->second->graph() == &graph ? available_.erase(entry) : std::next(entry);
    }
  }

  Rewriter& rw_;
  std::unordered_multimap<uint64_t, Node*> available_;
};

}  // namespace

Pass merge_equal_nodes() {
  return {.name = std::string(kName), .summary = "Computes common subexpressions once", .run = [](Rewriter& rw) {
            for (const Graph* root : rw.model().roots()) Merger(rw, root->size()).visit(*root);
          }};
}

}  // namespace lathe
