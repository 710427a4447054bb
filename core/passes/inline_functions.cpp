// Replaces calls of local functions with their bodies, so that the other passes see through them, and removes the
// functions that nothing calls.
//
// All calls are inlined if the file can afford that, and otherwise only those of functions with a single call.
#include <algorithm>
#include <unordered_map>

#include "analysis/instantiate.h"
#include "ops/registry.h"
#include "passes/file_size.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "inline-functions";

struct Usage {
  int64_t calls = 0;
  int64_t own_bytes = 0;
  double expanded_bytes = 0;
};

using Usages = std::unordered_map<const Function*, Usage>;

// Returns the size of the graph with every call expanded. Functions that it never reaches get no entry.
double survey(const Graph& graph, Usages& usages, int64_t& own_bytes) {
  own_bytes = bytes_in_file(graph);
  auto expanded = static_cast<double>(own_bytes);
  for_each_node(graph, [&](const Node& node) {
    if (!node.callee) return;
    Usage& usage = usages[node.callee];
    if (usage.calls++ == 0) usage.expanded_bytes = survey(*node.callee->body, usages, usage.own_bytes);
    expanded += usage.expanded_bytes - static_cast<double>(bytes_in_file(node));
  });
  return expanded;
}

// Whether each op of the body means the same under the model's opsets as under the function's.
bool fits_opsets(const Function& function, const Opsets& opsets) {
  bool fits = true;
  for_each_node(*function.body, [&](const Node& node) {
    const auto version = find_opset(opsets, node.domain);
    if (!version || version == node.opset || node.callee) return;
    fits = fits && node.schema && node.schema == find_schema(node.domain, node.op_type, *version);
  });
  return fits;
}

Outcome inline_call(Node& call, Rewriter& rw) {
  Model& model = rw.model();
  const Function& function = *call.callee;
  // There the body is only a fallback for runtimes that lack the op.
  if (function.domain.empty() || function.domain == kMicrosoft) return rw.decline("runtimes may have a kernel for it");
  if (!can_instantiate(call)) return rw.decline("the call does not fit the function, or expands too far");
  if (!fits_opsets(function, model.opsets)) return rw.decline("the function needs other opsets than the model");
  bool holds_something = false;
  for_each_node(*function.body, [&](const Node& node) { holds_something = holds_something || is_kept(node); });
  if (holds_something) return rw.decline("something in the function is to be kept");

  Graph& body = instantiate(call, *model.arena);
  for (const Opset& opset : function.opsets) {
    if (!find_opset(model.opsets, opset.domain)) model.opsets.push_back(opset);
  }
  for_each_node(body, [&](Node& node) { bind_ops(node, model.opsets); });
  Values arguments = call.inputs();
  std::erase(arguments, nullptr);
  return rw.expand(call, body, arguments);
}

void run(Rewriter& rw, int64_t spare_bytes) {
  Model& model = rw.model();
  for (bool inlined = !model.functions.empty(); std::exchange(inlined, false);) {
    Usages usages;
    int64_t bytes = 0;
    const double expanded = survey(*model.graph, usages, bytes);
    for (const auto& [function, usage] : usages) bytes += usage.own_bytes;
    const auto is_unused = [&](const auto& function) { return !usages.contains(function.get()); };
    // Graphs for training, which are among the fields that we do not model, may call them too.
    if (model.extra.empty() && std::ranges::any_of(model.functions, is_unused)) {
      rw.attempt(kName, model.graph->returns(), [&] {
        std::erase_if(model.functions, is_unused);
        return Outcome::Rewritten;
      });
    }
    const bool affords_all =
        expanded - static_cast<double>(bytes) <= static_cast<double>(allowed_growth(model).for_functions + spare_bytes);
    for (const Graph* graph : rw.graphs()) {
      if (&graph->root() != model.graph) continue;
      for (Node* node : graph->nodes()) {
        if (!node->callee || node->is_erased()) continue;
        inlined |= rw.attempt(kName, *node, [&] {
          return affords_all || usages[node->callee].calls == 1 ? inline_call(*node, rw)
                                                                : rw.decline("the file would grow too much");
        });
      }
    }
  }
}

}  // namespace

// The file may grow by `spare_bytes` more than is promised by default.
Pass inline_functions(int64_t spare_bytes) {
  return {.name = std::string(kName),
          .summary = "Inlines local functions, and removes those that nothing calls",
          .run = [spare_bytes](Rewriter& rw) { run(rw, spare_bytes); }};
}

}  // namespace lathe
