#include "analysis/infer.h"

#include <algorithm>

#include "abstract/dim_size.h"
#include "analysis/contents.h"
#include "analysis/instantiate.h"
#include "ops/evaluate.h"
#include "support/hash.h"

namespace lathe {
namespace {

// Equalities that one run learns may sharpen what came before them, so it is run again.
constexpr int kMaxRuns = 3;

bool is_read(const Node& node) {
  return std::ranges::any_of(node.outputs(), [](const Value* output) { return output && !output->uses().empty(); });
}

}  // namespace

void Analyzer::infer_model() {
  learned_.clear();
  const std::vector<Abstract> inputs = get_input_types(model_);
  for (int run = 1;; ++run) {
    const size_t known = learned_.size();
    conflicts_.clear();
    expanded_nodes_ = 0;
    place_ = {.always_runs = true, .may_learn = run < kMaxRuns};
    infer_body(*model_.graph, inputs);
    if (learned_.size() == known) break;
  }
  place_ = {};
  for (const auto& function : model_.functions) infer_body(*function->body, {});
}

void Analyzer::require_runnable() const {
  for (const auto& [id, conflict] : conflicts_) {
    if (conflict.is_certain) throw conflict.error;
  }
}

std::vector<Abstract> Analyzer::infer_body(Graph& graph, std::span<const Abstract> inputs) {
  for (Value* value : graph.initializers()) {
    // A weight that is held in place may be trained, so nothing is computed from what it is now.
    if (value->kept && is_float(value->dtype())) value->abstract.constant = {};
    // Ops read a sparse initializer as the dense tensor that it stands for.
    if (const auto& sparse = value->sparse_initializer) {
      value->abstract = Abstract::tensor(sparse->values.dtype(), to_dims(sparse->dims));
    }
  }
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    Value& input = *graph.inputs()[i];
    Abstract given = i < inputs.size() ? inputs[i] : Abstract();
    // Runtimes enforce the declared element type of a subgraph's input.
    if (const auto& type = input.annotation.type; type && type->kind == ValueKind::Tensor && graph.owner()) {
      given = refine(given, Abstract::tensor(type->dtype));
    }
    settle(input, std::move(given));
  }
  for (Node& node : graph) infer_node(node);
  std::vector<Abstract> outputs;
  outputs.reserve(graph.outputs().size());
  for (const Value* output : graph.outputs()) outputs.push_back(output->abstract);
  return outputs;
}

std::vector<Abstract> Analyzer::infer_graph(Graph& graph, std::span<const Abstract> inputs, bool runs) {
  const Place outer = place_;
  // A loop's body is first tried with the values of its first trip, so a conflict there is not yet certain.
  place_.always_runs = outer.always_runs && runs && graph.inputs().empty();
  place_.may_learn = false;
  std::vector<Abstract> outputs = infer_body(graph, inputs);
  place_ = outer;
  return outputs;
}

void Analyzer::infer_node(Node& node) {
  const Place outer = place_;
  // A symbol's id tells where it arose, so that another run gives it the same one.
  place_.next_symbol = mix(outer.salt, node.id()) | 1;
  place_.always_runs = outer.always_runs && is_read(node);
  place_.may_learn = outer.may_learn && place_.always_runs;
  if (!conflicts_.empty() && !outer.in_call) conflicts_.erase(node.id());
  std::vector<Abstract> outputs;
  try {
    outputs = infer_outputs(node);
  } catch (Error& error) {
    error.node = to_string(node);
    if (error.remedy.empty()) error.remedy = "check the shapes and types of the model's inputs, or export it again";
    if (!outer.in_call) conflicts_.insert_or_assign(node.id(), Conflict{&node, error, place_.always_runs});
    for (Graph* subgraph : node.subgraphs()) infer_graph(*subgraph, {}, false);
  }
  place_ = outer;
  outputs.resize(node.outputs().size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (Value* output = node.output(i)) settle(*output, std::move(outputs[i]));
  }
}

std::vector<Abstract> Analyzer::infer_outputs(Node& node) {
  if (node.callee) return infer_call(node);
  if (!node.def) return {};
  std::vector<const Abstract*> inputs;
  inputs.reserve(node.inputs().size());
  for (const Value* input : node.inputs()) inputs.push_back(input ? &input->abstract : nullptr);
  std::vector<Abstract> outputs = infer(node, inputs, node.outputs().size(), *this);
  follow_contents(node, inputs, outputs);
  return outputs;
}

std::vector<Abstract> Analyzer::infer_call(const Node& call) {
  expanded_nodes_ += call.callee->body->size();
  if (expanded_nodes_ > kMaxExpansion || !can_instantiate(call)) return {};
  std::vector<Abstract> arguments;
  for (const Value* input : call.inputs()) {
    if (input) arguments.push_back(input->abstract);
  }
  Arena scratch;
  place_.salt = mix(place_.salt, call.id());
  place_.in_call = true;
  return infer_body(instantiate(call, scratch), arguments);
}

// Gives each unknown size a symbol, so that it is followed from here on.
void Analyzer::settle(Value& value, Abstract found) {
  if (found.shape) {
    for (size_t axis = 0; axis < found.shape->size(); ++axis) {
      Dim& dim = (*found.shape)[axis];
      if (!dim.is_known()) dim = Dim(Symbol{.id = mix(mix(place_.salt, value.id()), axis) & ~uint64_t{1}});
    }
  }
  if (!learned_.empty() && !found.constant)
    found = map_dims(std::move(found), [this](const Dim& d) { return learned_.simplify(d); });
  if (found.shape) {
    for (Dim& dim : *found.shape) dim = as_size(std::move(dim));
  }
  value.abstract = std::move(found);
}

Dim Analyzer::fresh_size(Bounds bounds) { return Dim(Symbol{.id = place_.next_symbol += 2, .bounds = bounds}); }

void Analyzer::learn_equal(const Dim& a, const Dim& b) {
  if (place_.may_learn) learned_.add(a, b);
}

void infer_shapes(Model& model) {
  Analyzer analyzer(model);
  analyzer.infer_model();
  analyzer.require_runnable();
}

}  // namespace lathe
