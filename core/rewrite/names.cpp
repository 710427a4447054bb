#include "rewrite/names.h"

#include "support/hash.h"

namespace lathe {
namespace {

uint64_t hash_of(std::string_view name) { return hash_bytes(bytes_of(name)); }

}  // namespace

void Names::gather() {
  if (!counts_.empty()) return;
  counts_.reserve(model_.arena->value_count());
  ++counts_[hash_of("")];
  const auto count = [this](const Graph& graph) {
    for (const Value* value : values_of(graph)) ++counts_[hash_of(value->name)];
  };
  for (const Graph* root : model_.roots()) {
    count(*root);
    for_each_node(*root, [&](const Node& node) {
      for (const Graph* subgraph : node.subgraphs()) count(*subgraph);
    });
  }
}

std::string Names::fresh(std::string_view hint) {
  gather();
  std::string name(hint);
  while (!counts_.try_emplace(hash_of(name), 1).second) name = std::string(hint) + "_" + std::to_string(++counter_);
  return name;
}

std::string Names::unique(const std::string& name) {
  gather();
  return counts_[hash_of(name)] > 1 ? fresh(name) : name;
}

void Names::unshadow() {
  std::unordered_set<std::string_view> outer;
  for (const Graph* root : model_.roots()) unshadow(*root, outer);
}

void Names::unshadow(const Graph& graph, std::unordered_set<std::string_view>& outer) {
  std::vector<const Graph*> subgraphs;
  for (const Node& node : graph) {
    for (const Graph* subgraph : node.subgraphs()) {
      if (node.def) subgraphs.push_back(subgraph);
    }
    if (node.def) continue;
    for (Value* captured : captures(node)) captured->kept = true;
  }
  if (outer.empty() && subgraphs.empty()) return;
  const Values values = values_of(graph);
  for (Value* value : values) {
    if (outer.contains(value->name)) value->name = fresh(value->name);
  }
  for (const Value* value : values) outer.insert(value->name);
  for (const Graph* subgraph : subgraphs) unshadow(*subgraph, outer);
  for (const Value* value : values) outer.erase(value->name);
}

}  // namespace lathe
