#include "passes/training.h"

#include <algorithm>

namespace lathe {
namespace {

// Scalars are settings, such as an epsilon or the bound of a Clip, and so are the scales of a Resize.
bool is_weight(const Value& value, const Tensor& contents) {
  const auto computes_with_it = [](const Use& use) {
    return use.index == 0 || !(use.node->is("Resize") || use.node->is("Upsample"));
  };
  return is_float(contents.dtype()) && contents.rank() > 0 && std::ranges::any_of(value.uses(), computes_with_it);
}

// Some exporters store their weights in Constant nodes.
void keep_weights(Graph& graph) {
  for (Node* node : graph.nodes()) {
    const Tensor* contents = node->is("Constant") && !node->kept ? node->get<Tensor>("value") : nullptr;
    if (!contents || !*contents || !node->output() || !is_weight(*node->output(), *contents)) continue;
    graph.set_initializer(*node->output(), *contents);
    graph.erase(*node);
  }
  for (Value* value : graph.initializers()) {
    if (!value->is_constant() || !is_weight(*value, value->initializer)) continue;
    value->kept = true;
    value->abstract = broaden(value->abstract);
  }
}

}  // namespace

void keep_for_training(Model& model) {
  std::vector<Graph*> graphs{model.graph};
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](Node& node) {
      if (node.is("Dropout") || node.is("BatchNormalization")) node.kept = true;
      if (root == model.graph) std::ranges::copy(node.subgraphs(), std::back_inserter(graphs));
    });
  }
  for (Graph* graph : graphs) keep_weights(*graph);
}

}  // namespace lathe
