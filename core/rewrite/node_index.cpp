#include "rewrite/node_index.h"

#include <algorithm>

#include "rewrite/pattern.h"

namespace lathe {

void NodeIndex::gather(Graph& graph) {
  graphs_.push_back(&graph);
  for (Node& node : graph) {
    add(node);
    if (!node.def) continue;
    for (Graph* subgraph : node.subgraphs()) gather(*subgraph);
  }
}

void NodeIndex::gather() {
  if (!graphs_.empty() && function_count_ == model_.functions.size()) return;
  graphs_.clear();
  by_op_.clear();
  function_count_ = model_.functions.size();
  for (Graph* root : model_.roots()) gather(*root);
}

void NodeIndex::add(Node& node) {
  if (!graphs_.empty()) by_op_[qualified_op(node)].emplace_back(node.id(), &node);
}

const std::vector<Graph*>& NodeIndex::graphs() {
  gather();
  return graphs_;
}

std::vector<Node*> NodeIndex::nodes(std::span<const std::string> ops) {
  gather();
  std::vector<Entry> entries;
  for (auto& [op, list] : by_op_) {
    if (!ops.empty() && !std::ranges::contains(ops, op)) continue;
    std::erase_if(list, [](const Entry& entry) { return entry.second->is_erased(); });
    entries.insert(entries.end(), list.begin(), list.end());
  }
  std::ranges::stable_sort(entries, {}, &Entry::first);
  std::vector<Node*> found(entries.size());
  std::ranges::transform(entries, found.begin(), &Entry::second);
  return found;
}

}  // namespace lathe
