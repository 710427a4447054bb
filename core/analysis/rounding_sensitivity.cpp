#include "analysis/rounding_sensitivity.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analysis/effects.h"
#include "analysis/short_floats.h"
#include "ops/op.h"

namespace lathe {
namespace {

// The first four become NaN at the edge of their domain.
constexpr auto kDiscontinuousOps = std::to_array<std::string_view>({"Acos",
                                                                    "Acosh",
                                                                    "Asin",
                                                                    "Atanh",
                                                                    "ArgMax",
                                                                    "ArgMin",
                                                                    "Binarizer",
                                                                    "Ceil",
                                                                    "Floor",
                                                                    "Hardmax",
                                                                    "Mod",
                                                                    "NonMaxSuppression",
                                                                    "NonZero",
                                                                    "OneHot",
                                                                    "OneHotEncoder",
                                                                    "Range",
                                                                    "Round",
                                                                    "Shrink",
                                                                    "Sign",
                                                                    "ThresholdedRelu",
                                                                    "TopK",
                                                                    "TreeEnsemble",
                                                                    "TreeEnsembleClassifier",
                                                                    "TreeEnsembleRegressor",
                                                                    "Unique"});
constexpr auto kWeightedOps = std::to_array<std::string_view>({"Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"});
// Their last bits differ between runtimes, or they do not read the elements.
constexpr auto kInexactOps =
    std::to_array<std::string_view>({"Attention", "DeformConv", "DynamicQuantizeLinear", "GRU", "LRN", "LSTM",
                                     "LogSoftmax", "RNN", "Shape", "Size", "Softmax"});

// The element type is undefined for a sequence, and in the body of a function.
bool may_be_float(const Value* value) {
  return value && (value->dtype() == DataType::Undefined || is_float(value->dtype()));
}

// Integers that are dequantized again stand for real numbers, whose error of one step the model accepts.
bool is_used_as_integer(const Value& quantized, int& remaining_uses) {
  return std::ranges::any_of(quantized.uses(), [&](const Use& use) {
    const Node& consumer = *use.node;
    if (--remaining_uses < 0 || consumer.is_return() || consumer.is("Cast")) return true;
    const auto is_integer_output = [&](const Value* output) {
      return output && is_used_as_integer(*output, remaining_uses);
    };
    return consumer.def && consumer.def->moves.contains(use.index) &&
           std::ranges::any_of(consumer.outputs(), is_integer_output);
  });
}

// Such as `1 - mean`, which one bit can take from 0 to a negative number.
bool is_difference(const Value& value) {
  const auto is_negative = [](const Value* term) {
    return term->produced_by("Neg") || term->abstract.number().value_or(0) < 0;
  };
  return value.produced_by("Sub") ||
         (value.produced_by("Add") && std::ranges::any_of(value.producer()->inputs(), is_negative));
}

bool is_discontinuous(const Node& node, size_t input_index) {
  if (!node.def || !node.output()) return false;
  if (node.is("Resize") || node.is("Upsample")) return input_index > 0;
  if (node.is("GridSample")) return input_index > 0 && node.text("mode") == "nearest";
  if (node.is("Sqrt") || node.is("Log")) return is_difference(*node.input(0));
  if (node.op_type.ends_with("QuantizeLinear") && !node.op_type.starts_with("Dequantize")) {
    int remaining_uses = 256;
    return is_used_as_integer(*node.output(), remaining_uses);
  }
  if (node.is("IsNaN") || node.is("IsInf") || (node.is("CastLike") && input_index > 0)) return false;
  if (std::ranges::contains(kDiscontinuousOps, node.op_type)) return true;
  return !may_be_float(node.output()) && (node.def->elementwise || node.is("Cast") || node.is("CastLike"));
}

// A product with trained weights is rounding noise in its last bits, and differs between runtimes anyway. A filter or
// a color matrix that someone typed, such as all ones, sums integers exactly.
bool is_trained_weight(const Value* weight) {
  if (!weight) return false;
  if (weight->produced_by("DequantizeLinear")) return true;
  const Tensor& tensor = weight->initializer ? weight->initializer : weight->abstract.constant;
  return tensor && is_float(tensor.dtype()) && !has_short_floats(tensor);
}

// Whether an exact value at this input can give an exact output.
bool propagates_exactness(const Node& node, size_t input_index) {
  if (!node.def || !node.subgraphs().empty()) return false;
  if (node.def->elementwise || node.def->moves.contains(input_index)) return true;
  if (std::ranges::contains(kWeightedOps, node.op_type)) {
    return !is_trained_weight(node.input(0)) && !is_trained_weight(node.input(1));
  }
  const bool is_normalization = node.op_type.ends_with("Normalization") && !node.is("BatchNormalization");
  return !is_normalization && node.domain != "com.microsoft" && !std::ranges::contains(kInexactOps, node.op_type);
}

// The values that `use` leads to, by the rules of `BackwardSearch` in the other direction.
Values get_successors(const Use& use) {
  const Node* node = use.node->is_return() ? use.node->graph().owner() : use.node;
  if (!node) return {};
  if (use.node->is_return() && node->is("If")) return {node->output(use.index)};
  const std::vector<Graph*> bodies = callees(*node);
  Values successors = !bodies.empty() || propagates_exactness(*node, use.index) ? node->outputs() : Values();
  for (const Graph* body : bodies) successors.insert(successors.end(), body->inputs().begin(), body->inputs().end());
  return successors;
}

// Walks from each discontinuity against the data flow. It does not track which input or output of a Loop or a
// function corresponds to which: all of them count.
class BackwardSearch {
 public:
  explicit BackwardSearch(const Model& model) : discontinuities_(model.arena->value_count()) {
    for (const Graph* root : model.roots()) {
      for_each_node(*root, [this](const Node& node) {
        if (node.callee) callers_[node.callee->body].push_back(&node);
        for (size_t i = 0; i < node.inputs().size(); ++i) {
          if (may_be_float(node.input(i)) && is_discontinuous(node, i)) mark_value(node.input(i), node);
        }
      });
    }
  }

  std::vector<const Node*> run() && {
    while (!worklist_.empty()) {
      const Value& value = *worklist_.back();
      worklist_.pop_back();
      if (value.producer()) visit_producer(value);
      if (value.is_input()) visit_callers(value);
    }
    return std::move(discontinuities_);
  }

 private:
  void mark_value(const Value* value, const Node& discontinuity) {
    if (!may_be_float(value) || discontinuities_[value->id()]) return;
    discontinuities_[value->id()] = &discontinuity;
    worklist_.push_back(value);
  }

  void mark_values(const Values& values, const Node& discontinuity) {
    for (const Value* value : values) mark_value(value, discontinuity);
  }

  void visit_producer(const Value& value) {
    const Node& node = *value.producer();
    const Node& discontinuity = *discontinuities_[value.id()];
    const std::vector<Graph*> bodies = callees(node);
    for (const Graph* body : bodies) {
      if (!node.is("If")) {
        mark_values(body->outputs(), discontinuity);
      } else if (value.output_index() < body->outputs().size()) {
        mark_value(body->outputs()[value.output_index()], discontinuity);
      }
    }
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      // A loop without iterations returns its inputs.
      if ((node.def && !bodies.empty()) || propagates_exactness(node, i)) mark_value(node.input(i), discontinuity);
    }
  }

  void visit_callers(const Value& input) {
    const Graph& body = input.graph();
    const Node& discontinuity = *discontinuities_[input.id()];
    if (body.owner()) {
      mark_values(body.owner()->inputs(), discontinuity);
      mark_values(body.outputs(), discontinuity);
    }
    for (const Node* call : callers_[&body]) mark_values(call->inputs(), discontinuity);
  }

  std::vector<const Node*> discontinuities_;
  std::vector<const Value*> worklist_;
  std::unordered_map<const Graph*, std::vector<const Node*>> callers_;
};

}  // namespace

const Node* RoundingSensitivity::find_discontinuity(const Value& value) {
  if (!discontinuities_) discontinuities_ = BackwardSearch(model_).run();
  if (value.id() < discontinuities_->size()) return (*discontinuities_)[value.id()];
  // A rewrite has created `value` since the analysis, so its consumers decide. The entry also ends a cycle in a loop.
  if (const auto [entry, is_new] = new_values_.try_emplace(value.id()); !is_new) return entry->second;
  for (const Use use : value.uses()) {
    if (is_discontinuous(*use.node, use.index)) return new_values_[value.id()] = use.node;
    const Graph& graph = use.node->graph();
    if (use.node->is_return() && !graph.owner() && &graph != model_.graph) {
      // Only the analysis knows the callers of a function.
      invalidate();
      return find_discontinuity(value);
    }
    for (const Value* successor : get_successors(use)) {
      const Node* found = may_be_float(successor) ? find_discontinuity(*successor) : nullptr;
      if (found) return new_values_[value.id()] = found;
    }
  }
  return nullptr;
}

}  // namespace lathe
