#include "analysis/effects.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "analysis/short_floats.h"
#include "ir/model.h"
#include "ops/op.h"

namespace lathe {
namespace {

bool has_own_effects(const Node& node) {
  return !node.callee && (!node.def || (node.def->is_random && node.def->is_random(node)));
}

}  // namespace

std::vector<Graph*> callees(const Node& node) {
  std::vector<Graph*> graphs = node.subgraphs();
  if (node.callee) graphs.push_back(node.callee->body);
  return graphs;
}

bool has_effects(const Node& node) {
  if (has_own_effects(node)) return true;
  std::vector<Graph*> pending = callees(node);
  std::unordered_set<const Graph*> seen;
  while (!pending.empty()) {
    const Graph* graph = pending.back();
    pending.pop_back();
    if (!seen.insert(graph).second) continue;
    for (const Node& inner : *graph) {
      if (has_own_effects(inner)) return true;
      std::ranges::copy(callees(inner), std::back_inserter(pending));
    }
  }
  return false;
}

bool marks_quantization(const Node& node) {
  return node.def && (node.domain.empty() || node.domain == kMicrosoft) &&
         (node.op_type == "QuantizeLinear" || node.op_type == "DequantizeLinear");
}

bool is_approximated(const Node& node) {
  constexpr auto kTranscendentalOps = std::to_array<std::string_view>(
      {"Acos", "Acosh",   "Asin", "Asinh", "Atan",    "Atanh",      "Celu",  "Cos",          "Cosh",
       "Elu",  "Erf",     "Exp",  "Gelu",  "Log",     "LogSoftmax", "Mish",  "ReduceLogSum", "ReduceLogSumExp",
       "Selu", "Sigmoid", "Sin",  "Sinh",  "Softmax", "Softplus",   "Swish", "Tan",          "Tanh"});
  constexpr auto kAccumulatingOps = std::to_array<std::string_view>(
      {"AveragePool", "Conv", "ConvTranspose", "CumProd", "CumSum", "Einsum", "Gemm", "GlobalAveragePool", "MatMul",
       "Mean", "ReduceL1", "ReduceL2", "ReduceMean", "ReduceProd", "ReduceSum", "ReduceSumSquare", "Sum"});
  const auto is_inexact_term = [](const Value* input) {
    return input && is_float(input->dtype()) &&
           !(input->abstract.constant && has_short_floats(input->abstract.constant));
  };
  if (std::ranges::contains(kAccumulatingOps, node.op_type)) return std::ranges::any_of(node.inputs(), is_inexact_term);
  if (node.is("Resize") || node.is("Upsample") || node.is("GridSample")) return node.text("mode") != "nearest";
  return std::ranges::contains(kTranscendentalOps, node.op_type);
}

bool is_foldable(const Node& node) {
  return node.def && node.def->kernel && !marks_quantization(node) && !has_own_effects(node) &&
         node.subgraphs().empty();
}

}  // namespace lathe
