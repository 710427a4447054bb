// Replaces nodes with their results, wherever those take no more room in the file than what they replace.
//
//   before:  t = Transpose(w)       after:  t is a weight, and w is gone
#include <algorithm>
#include <array>

#include "passes/file_size.h"
#include "passes/folding.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "fold-constants";
// A few sizes, which are what later passes wait for, fold even where the node's names are shorter than they.
constexpr int64_t kFreeBytes = 32;

bool all_constant(const Values& values) {
  return std::ranges::all_of(values, [](const Value* value) { return !value || value->abstract.constant; });
}

int64_t growth(const Node& node) {
  if (node.is("Constant")) return all_constant(node.outputs()) ? 0 : bytes_as_constant(*node.output());
  int64_t bytes = -bytes_in_file(node);
  for (const Value* output : node.outputs()) {
    if (output && !output->uses().empty()) bytes += bytes_as_constant(*output);
  }
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input || !input->is_constant() || input->kept || input->uses()[0].index != i) continue;
    const auto is_here = [&](const Use& use) { return use.node == &node; };
    if (std::ranges::all_of(input->uses(), is_here)) bytes -= bytes_as_constant(*input);
  }
  return bytes;
}

void try_fold(Node& node, Rewriter& rw) {
  if (!can_fold(node)) return;
  rw.attempt(kName, node, [&] {
    const int64_t bytes = growth(node);
    return bytes > kFreeBytes ? rw.decline("the file would grow by {} bytes", bytes)
                              : fold_nodes(std::array{&node}, rw);
  });
}

void run(Rewriter& rw) {
  for (const Graph* graph : rw.graphs()) {
    const std::vector<Node*> nodes = graph->nodes();
    // A function's constants are written as Constant nodes again, and must come out in the order they had.
    for (Node* node : nodes) {
      if (graph != rw.model().graph && !graph->owner() && !node->is_erased() && node->is("Constant"))
        try_fold(*node, rw);
    }
    // What inference has found is folded from the back, so that a chain goes at one stroke.
    std::for_each(nodes.rbegin(), nodes.rend(), [&](Node* node) {
      if (!node->is_erased() && all_constant(node->outputs())) try_fold(*node, rw);
    });
    for (Node* node : nodes) {
      if (!node->is_erased() && all_constant(node->inputs())) try_fold(*node, rw);
    }
  }
}

}  // namespace

Pass fold_constants() {
  return {.name = std::string(kName), .summary = "Computes what is constant, where the file does not grow", .run = run};
}

}  // namespace lathe
