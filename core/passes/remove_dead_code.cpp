// Removes nodes and initializers that nothing reads. Nodes with effects and the graphs' inputs stay.
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "remove-dead-code";

// Erasing a node takes along all that only it read, so one sweep is enough.
void run(Rewriter& rw) {
  for (const Graph* graph : rw.graphs()) {
    for (Node* node : graph->nodes()) {
      if (!node->is_erased() && is_dead(*node)) rw.attempt(kName, *node, [&] { return rw.erase(*node); });
    }
    if (graph->owner() && graph->owner()->is_erased()) continue;
    for (Value* value : graph->initializers()) {
      if (!value->uses().empty() || value->is_input() || value->kept) continue;
      rw.attempt(kName, graph->returns(), [&] { return rw.erase(*value); });
    }
  }
}

}  // namespace

Pass remove_dead_code() {
  return {.name = std::string(kName), .summary = "Removes nodes and weights that nothing reads", .run = run};
}

}  // namespace lathe
