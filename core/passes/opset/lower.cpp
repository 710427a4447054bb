// From opset 13 to 17, ops only gained attributes and element types, so a node that fits an older schema means the same
// there. RoiAlign, whose default changed, is the exception.
#include "passes/opset/lower.h"

#include <algorithm>
#include <numeric>

#include "analysis/infer.h"
#include "ops/registry.h"
#include "passes/opset/steps.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr int kLowest = 13, kHighest = 17;
constexpr int kHardSwish = 14, kAllowZero = 14, kLayerNormalization = 17;

[[noreturn]] void refuse(const Node& node, int target, std::string cause) {
  Error error(lathe::format("cannot be written at opset {}", target), std::move(cause),
              "ask for a later opset, or leave the choice to Graphlathe");
  error.node = to_string(node);
  throw Error(error);
}

void spell_hard_swish(const NodeUpgrade& edit) {
  Value* x = edit.node.input(0);
  edit.replace_op("Mul", {x, &edit.make("HardSigmoid", {x}, {{"alpha", 1.0F / 6}})});
}

void spell_layer_normalization(const NodeUpgrade& edit) {
  Node& node = edit.node;
  Value* x = node.input(0);
  const int64_t axis = node.integer("axis"), rank = x->abstract.rank().value_or(0);
  // Narrower floats are normalized in float32, which this form would not do.
  if (node.outputs().size() > 1 || x->dtype() != DataType::Float || axis >= rank || axis < -rank) return;
  Ints axes(static_cast<size_t>(axis < 0 ? -axis : rank - axis));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  Value* centered = &edit.make("Sub", {x, &edit.make("ReduceMean", {x}, {{"axes", axes}})});
  Value* squares = &edit.make("Pow", {centered, &edit.constant(Tensor::scalar(2.0F), "two")});
  Value* variance = &edit.make("ReduceMean", {squares}, {{"axes", axes}});
  Value* epsilon = &edit.constant(Tensor::scalar(node.number("epsilon")), "epsilon");
  Value* normalized = &edit.make("Div", {centered, &edit.make("Sqrt", {&edit.make("Add", {variance, epsilon})})});
  if (!node.input(2)) return edit.replace_op("Mul", {normalized, node.input(1)});
  edit.replace_op("Add", {&edit.make("Mul", {normalized, node.input(1)}), node.input(2)});
}

void lower_node(const NodeUpgrade& edit) {
  Node& node = edit.node;
  if (node.is("HardSwish") && edit.target < kHardSwish) spell_hard_swish(edit);
  if (node.is("LayerNormalization") && edit.target < kLayerNormalization) spell_layer_normalization(edit);
  if (node.is("Reshape") && edit.target < kAllowZero) node.remove("allowzero");
  if (node.is("RoiAlign")) refuse(node, edit.target, "its coordinates differ between opsets");
}

}  // namespace

bool can_lower(const Model& model) {
  const auto is_mark = [](const auto& entry) { return entry.first == kConvertedFrom; };
  return std::ranges::any_of(model.metadata, is_mark) && model.functions.empty() &&
         find_opset(model.opsets, "") <= kHighest;
}

void lower_opset(Model& model, int target) {
  if (target < kLowest) {
    throw Error(lathe::format("cannot write a converted model at opset {}", target),
                "per-channel quantization, Softmax and the axes of many ops had other forms then",
                lathe::format("ask for opset {} or later", kLowest));
  }
  infer_shapes(model);
  std::vector<Node*> nodes;
  for_each_node(*model.graph, [&](Node& node) {
    if (node.domain.empty()) nodes.push_back(&node);
  });
  Names names(model);
  for (Node* node : nodes) lower_node({*node, target, names});

  for (Opset& opset : model.opsets) {
    if (opset.domain.empty()) opset.version = target;
  }
  bind_ops(model);
  for (const Node* node : nodes) {
    if (!node->def) refuse(*node, target, node->schema ? "it needs an attribute that came later" : "the op came later");
  }
  Analyzer analyzer(model);
  analyzer.infer_model();
  for (const auto& [id, conflict] : analyzer.conflicts()) refuse(*conflict.node, target, conflict.error.message);
}

}  // namespace lathe
