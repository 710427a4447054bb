// Of two values that hold the same sizes, the later one goes, however differently they are computed.
//
//   before:  a = Gather(Shape(x), 0)              after:  readers of b read a
//            b = Gather(Shape(Relu(x)), -2)
#include "passes/shapes/size_table.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "merge-equal-sizes";

// A replaced value takes along what only it read, and the table may list some of that.
bool is_gone(const Value& value) { return value.producer()->is_erased(); }

void merge_within(const Graph& graph, SizeTable& available, Rewriter& rw) {
  const size_t outer = available.size();
  for (Node* node : graph.nodes()) {
    if (node->is_erased() || !node->def) continue;
    for (const Graph* subgraph : node->subgraphs()) merge_within(*subgraph, available, rw);
    for (Value* output : node->outputs()) {
      if (!output || output->uses().empty() || !holds_sizes(*output)) continue;
      Value* earlier = available.find(*output);
      if (!earlier) {
        available.add(*output, *output);
      } else if (!is_gone(*earlier)) {
        rw.attempt(kName, *node, [&] { return rw.replace(*output, *earlier); });
      }
    }
  }
  available.truncate(outer);
}

void run(Rewriter& rw) {
  for (const Graph* root : rw.model().roots()) {
    SizeTable available;
    merge_within(*root, available, rw);
  }
}

}  // namespace

Pass merge_equal_sizes() {
  return {.name = std::string(kName), .summary = "Computes sizes that are provably equal once", .run = run};
}

}  // namespace lathe
