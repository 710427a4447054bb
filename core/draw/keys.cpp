#include "draw/keys.h"

#include "support/error.h"

namespace lathe::draw {

std::string node_key(const Node& node) { return std::to_string(node.id()); }

std::string value_key(const Value& value, const Graph& graph) {
  return "v" + std::to_string(value.id()) + "." + node_key(graph.returns());
}

std::string output_key(const Graph& graph, size_t index) {
  return "o" + std::to_string(index) + "." + node_key(graph.returns());
}

BoxKind kind_within(const Value& value, const Graph& graph) {
  if (value.is_constant() || (value.sparse_initializer && !value.is_input())) return BoxKind::Constant;
  return &value.graph() == &graph ? BoxKind::Input : BoxKind::Outer;
}

namespace {

std::optional<Subject> find_within(const Graph& graph, std::string_view key) {
  if (key.ends_with("." + node_key(graph.returns()))) {
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      if (output_key(graph, i) == key) return Subject{BoxKind::Output, nullptr, graph.outputs()[i]};
    }
    for (const Graph* around = &graph; around; around = around->owner() ? &around->owner()->graph() : nullptr) {
      for (const Value* value : values_of(*around)) {
        if (value_key(*value, graph) == key) return Subject{kind_within(*value, graph), nullptr, value};
      }
    }
  }
  for (const Node& node : graph) {
    if (node_key(node) == key) return Subject{BoxKind::Node, &node};
    for (const Graph* subgraph : node.subgraphs()) {
      if (const auto found = find_within(*subgraph, key)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace

Subject find_subject(const Model& model, std::string_view key) {
  const std::string_view within_call = key.substr(key.rfind('/') + 1);
  for (const Graph* root : model.roots()) {
    if (const auto found = find_within(*root, within_call)) return *found;
  }
  throw Error(lathe::format("the model has no box {}", quote(key)), "a rewrite may have removed it",
              "give the key of a box in this model's drawing, or the id of one of its nodes");
}

}  // namespace lathe::draw
