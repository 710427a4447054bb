#include "passes/shapes/rows.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/effects.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/parameters.h"

namespace lathe {
namespace {

bool is_reduction(const Node& node) { return node.def->axes == &axes::kReduce; }

bool works_along_axis(const Node& node) {
  return node.is("Softmax") || node.is("LogSoftmax") || node.is("LayerNormalization") || node.is("RMSNormalization");
}

bool works_on_columns(const Node& node, bool takes_products) {
  const int64_t last = *node.input(0)->abstract.rank() - 1;
  if (node.is("MatMul") || node.is("MatMulInteger")) {
    return takes_products && node.input(1)->abstract.rank() == 2 &&
           (!node.input(2) || node.input(2)->abstract.count() == 1);
  }
  if (works_along_axis(node)) return normalize_axis(node.integer("axis"), last + 1) == last;
  if (!is_reduction(node) || !node.flag("keepdims")) return false;
  const auto axes = Operands(node).numbers("axes", 1);
  return axes && reduced_axes(node, *axes, last + 1) == Ints{last};
}

}  // namespace

bool Regrouping::fits(const Value& value) const {
  const Shape& shape = value.shape();
  return shape && shape->size() == from.size() + (has_columns ? 1 : 0) &&
         std::equal(from.begin(), from.end(), shape->begin());
}

Dims Regrouping::regrouped(const Value& value) const {
  Dims shape = to;
  if (has_columns) shape.push_back(value.shape()->back());
  return shape;
}

bool Regrouping::is_shared(const Node& node, size_t input) const {
  const Value* value = node.input(input);
  if (!value) return true;
  if (input > 0 && (node.is("MatMul") || node.is("MatMulInteger") || is_reduction(node))) return true;
  if (!value->shape() || fits(*value)) return false;
  const std::span<const Dim> sizes = *value->shape();
  const size_t columns = has_columns ? 1 : 0;
  return sizes.size() <= to.size() + columns && (sizes.empty() || product(sizes.first(sizes.size() - columns)) == 1);
}

bool Regrouping::suits(const Node& node) const {
  if (!node.def || !node.domain.empty() || !node.output() || !fits(*node.output()) || !node.input(0)) return false;
  if (is_kept(node) || node.def->only_reshapes || has_effects(node)) return false;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!is_shared(node, i) && (!fits(*node.input(i)) || (i > 0 && !node.def->elementwise))) return false;
  }
  // Its other outputs describe all elements at once.
  if (node.is("DynamicQuantizeLinear")) return true;
  if (node.outputs().size() != 1) return false;
  return node.def->elementwise || (has_columns && fits(*node.input(0)) && works_on_columns(node, takes_products));
}

RowRegion row_region(Node& start, const Regrouping& rows) {
  RowRegion region{.nodes = {&start}};
  std::unordered_set<const Node*> inside{&start};
  std::unordered_set<const Value*> entered;
  const auto takes_in = [&](Node* node) {
    if (inside.contains(node)) return true;
    if (!node || &node->graph() != &start.graph() || !rows.suits(*node)) return false;
    inside.insert(region.nodes.emplace_back(node));
    return true;
  };
  for (size_t next = 0; next < region.nodes.size(); ++next) {
    const Node& node = *region.nodes[next];
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      Value* input = node.input(i);
      if (!rows.is_shared(node, i) && !takes_in(input->producer()) && entered.insert(input).second) {
        region.entries.push_back(input);
      }
    }
    for (const Use& use : node.output()->uses()) {
      if (!takes_in(use.node) || rows.is_shared(*use.node, use.index)) region.exits.push_back(use);
    }
  }
  std::ranges::sort(region.nodes, [](const Node* a, const Node* b) { return a->precedes(*b); });
  return region;
}

Node& remake_regrouped(const Node& node, Values inputs, const Regrouping& rows, Rewriter& rw) {
  // An axis that counts from the back stays right. ONNX Runtime misreads one on an empty tensor, so none is added.
  const int64_t last = std::ssize(rows.to);
  if (works_along_axis(node) && node.integer("axis") >= 0) return rw.remake(node, std::move(inputs), {{"axis", last}});
  if (!is_reduction(node) || Operands(node).numbers("axes", 1) == Ints{-1}) return rw.remake(node, std::move(inputs));
  return *rw.make_with_list(node.op_type, {inputs[0]}, "axes", {last}).producer();
}

}  // namespace lathe
