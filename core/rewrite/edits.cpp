// The edits that a rewrite is made of.
#include <algorithm>
#include <tuple>

#include "ops/evaluate.h"
#include "ops/registry.h"
#include "rewrite/rewriter.h"
#include "rewrite/type_conflict.h"

namespace lathe {
namespace {

// Whether `value` can itself be an output of `graph`, under any name.
bool can_be_returned(const Value& value, const Graph& graph) {
  const bool is_held = value.kept || (value.producer() && value.producer()->kept);
  return &value.graph() == &graph && !value.is_input() && !value.sparse_initializer && !value.is_output() && !is_held;
}

bool are_different_constants(const Dim& a, const Dim& b) { return a.is_constant() && b.is_constant() && a != b; }

void require_compatible(const Value& old, const Abstract& replacement) {
  if (have_type_conflict(old.abstract, replacement, are_different_constants))
    fail("{} is {}, but its replacement is {}", quote(old.name), old.abstract, replacement);
}

}  // namespace

void Rewriter::require_rounding_tolerance(const Value& value) {
  if (const Node* discontinuity = rounding_sensitivity_.find_discontinuity(value))
    fail("a rounding change in {} would reach {}", quote(value.name), *discontinuity);
}

void Rewriter::check_edited_nodes() {
  for (const Node* node : edited_in_place_) {
    // Inferring a subgraph would change the types within it.
    if (node->is_erased() || !node->def || !node->subgraphs().empty()) continue;
    std::vector<const Abstract*> inputs;
    for (const Value* input : node->inputs()) inputs.push_back(input ? &input->abstract : nullptr);
    InferenceHost host;
    try {
      const std::vector<Abstract> outputs = infer(*node, inputs, node->outputs().size(), host);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (node->output(i)) require_compatible(*node->output(i), outputs[i]);
      }
    } catch (const Error& error) {
      throw InternalError(lathe::format("after an edit of {}: {}", *node, error.message));
    }
  }
}

int Rewriter::opset() const {
  return static_cast<int>(find_opset(model_.opsets_of(position_->graph()), "").value_or(0));
}

bool Rewriter::supports(std::string_view op_type, DataType type) const {
  const Schema* schema = find_schema("", op_type, opset());
  return schema && type != DataType::Undefined && schema->input(0).allows(type);
}

Value& Rewriter::constant(Tensor tensor, std::string_view name_hint) {
  return *maybe_dead_.emplace_back(&position_->graph().add_initializer(names_.fresh(name_hint), std::move(tensor)));
}

Value& Rewriter::weight(Tensor tensor, std::string_view name_hint) {
  if (&position_->graph().root() != model_.graph) return constant(std::move(tensor), name_hint);
  return *maybe_dead_.emplace_back(&model_.graph->add_initializer(names_.fresh(name_hint), std::move(tensor)));
}

Value& Rewriter::make(std::string_view op_type, Values inputs, Attributes attributes) {
  Operation op{.op_type = std::string(op_type), .attributes = std::move(attributes)};
  return *make_node(std::move(op), std::move(inputs)).output();
}

Value& Rewriter::make_with_list(std::string_view op_type, Values inputs, std::string_view name, const Ints& list,
                                Attributes attributes) {
  if (const Schema* schema = find_schema("", op_type, opset()); schema && schema->attribute(name)) {
    attributes.emplace_back(std::string(name), list);
  } else {
    inputs.push_back(&constant(Tensor::list(list), name));
  }
  return make(op_type, std::move(inputs), std::move(attributes));
}

Node& Rewriter::make_node(Operation operation, Values inputs, size_t output_count) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  const bool must_be_known = operation.def || (operation.domain.empty() && operation.opset == 0);
  Graph& graph = position_->graph();
  Node& node = graph.add_node(std::move(operation), std::move(inputs), position_);
  made_.push_back(&node);
  touched_.push_back(&node);
  for (size_t i = 0; i < output_count; ++i) node.add_output({});
  bind_ops(node, model_.opsets_of(graph));
  if (must_be_known && !node.def) fail("opset {} has no such form of {}", node.opset, node.op_type);
  analyzer_.infer_node(node);
  if (const auto conflict = analyzer_.conflicts().find(node.id()); conflict != analyzer_.conflicts().end()) {
    throw conflict->second.error;
  }
  return node;
}

Node& Rewriter::remake(const Node& like, Values inputs, Attributes changes) {
  LATHE_ASSERT(like.subgraphs().empty());
  Operation op = like;
  for (Attribute& change : changes) op.set(std::move(change));
  Node& node = make_node(std::move(op), std::move(inputs), like.outputs().size());
  for (size_t i = 0; i < like.outputs().size(); ++i) {
    if (!like.output(i) && node.output(i)) node.omit_output(i);
  }
  return node;
}

void Rewriter::redirect(Use use, Value& value) {
  use.node->set_input(use.index, &value);
  note_change(*use.node);
}

Outcome Rewriter::replace(Value& old, Value& equal) {
  if (&old == &equal) return decline("nothing would change");
  if (old.kept || (old.producer() && old.producer()->kept)) return decline("{} is to be kept", quote(old.name));
  require_compatible(old, equal.abstract);
  if (is_new(equal) && !equal.abstract.constant) equal.abstract = refine(old.abstract, equal.abstract);

  // A subgraph that returns `old` from outside is one more reader.
  const Node* const returns = &old.graph().returns();
  const bool is_output = old.is_output() && std::ranges::contains(old.uses(), returns, &Use::node);

  // What stands in for `old` as an output. An Identity of `equal` is the best that can be had already.
  Value* returned = &equal;
  if (is_output && !can_be_returned(equal, old.graph())) {
    const Node* identity = old.produced_by("Identity");
    returned = &old;
    if (!identity || identity->input(0) != &equal) {
      Node* const position = std::exchange(position_, &old.graph().returns());
      returned = &make("Identity", {&equal});
      position_ = position;
    }
  }
  const bool is_interface = is_output && &old.graph() == model_.graph;
  size_t moved = 0;
  for (const Use use : std::vector(old.uses().begin(), old.uses().end())) {
    Value& value = use.node == returns ? *returned : equal;
    // New nodes may read `old` to compute its replacement.
    if (&value == &old || use.node->id() >= first_new_node_) continue;
    redirect(use, value);
    // ONNX's checker cannot tell the type of an output that is an initializer.
    if (use.node->is_return() && value.is_constant()) {
      auto& declared = use.node->graph().output_annotations[use.index].type;
      if (!declared || declared->dtype == DataType::Undefined) declared = declare(value.abstract);
    }
    ++moved;
  }
  if (moved == 0 && !old.uses().empty()) return decline("the output {} needs a node of its own", quote(old.name));

  // The name goes with the meaning, where the interface demands it or the new value has none to lose.
  Value& heir = *returned;
  if (&heir != &old && !old.is_input() && &heir.graph() == &old.graph() && (is_interface || is_new(heir))) {
    bequests_.push_back({&old, &heir, is_interface});
  }
  if (old.producer() && equal.producer() && is_new(equal)) succeed(*old.producer(), *equal.producer());
  has_changed_ = true;
  maybe_dead_.push_back(&old);
  return Outcome::Rewritten;
}

Outcome Rewriter::replace(Node& old, const Values& equal) {
  for (size_t i = 0; i < old.outputs().size(); ++i) {
    if (old.output(i)) require_compatible(*old.output(i), equal[i]->abstract);
  }
  Outcome outcome = Outcome::Declined;
  for (size_t i = 0; i < old.outputs().size(); ++i) {
    if (old.output(i) && replace(*old.output(i), *equal[i]) == Outcome::Rewritten) outcome = Outcome::Rewritten;
  }
  return outcome;
}

Outcome Rewriter::set_inputs(Node& node, Values inputs) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  std::ranges::copy(node.inputs(), std::back_inserter(maybe_dead_));
  node.set_inputs(std::move(inputs));
  edited_in_place_.push_back(&node);
  note_change(node);
  return Outcome::Rewritten;
}

Outcome Rewriter::set_input(Node& node, size_t index, Value* input) {
  Values inputs = node.inputs();
  inputs.resize(std::max(inputs.size(), index + 1));
  inputs[index] = input;
  return set_inputs(node, std::move(inputs));
}

Outcome Rewriter::set_attribute(Node& node, Attribute attribute) {
  node.set(std::move(attribute));
  edited_in_place_.push_back(&node);
  note_change(node);
  return Outcome::Rewritten;
}

Outcome Rewriter::omit_output(Node& node, size_t index) {
  node.omit_output(index);
  note_change(node);
  return Outcome::Rewritten;
}

Outcome Rewriter::erase(Node& node) {
  has_changed_ = true;
  remove(node);
  return Outcome::Rewritten;
}

Outcome Rewriter::erase(Value& initializer) {
  has_changed_ = true;
  initializer.graph().remove_initializer(initializer);
  return Outcome::Rewritten;
}

Values Rewriter::splice(Graph& body, const Values& arguments) {
  Graph& graph = position_->graph();
  has_changed_ = true;
  index_.forget();
  // Names that were the body's own could now clash with any other, those within its subgraphs included.
  const auto rename_values = [this](const Graph& inner) {
    for (Value* value : values_of(inner)) value->name = names_.fresh(value->name);
  };
  if (body.owner()) {
    for (Value* value : values_of(body)) value->name = names_.unique(value->name);
  } else {
    rename_values(body);
    for_each_node(body, [&](const Node& node) {
      for (const Graph* subgraph : node.subgraphs()) rename_values(*subgraph);
    });
  }
  for (size_t i = 0; i < arguments.size(); ++i) body.inputs()[i]->replace_uses_with(*arguments[i]);
  for (Value* initializer : body.initializers()) {
    graph.move_initializer(*initializer);
    maybe_dead_.push_back(initializer);
  }
  for (Node* node : body.nodes()) {
    graph.move_node(*node, *position_);
    if (!node->kept) node->name.clear();  // Runtimes refuse two nodes of one name in a graph.
    if (!body.owner()) analyzer_.infer_node(*node);
    if (analyzer_.conflicts().contains(node->id())) node->def = nullptr;
    made_.push_back(node);
    touched_.push_back(node);
  }
  Values outputs = body.outputs();
  body.returns().set_inputs({});
  body.output_annotations.clear();
  return outputs;
}

Outcome Rewriter::expand(Node& node, Graph& body, const Values& arguments) {
  // This declines only for a node without outputs.
  std::ignore = replace(node, splice(body, arguments));
  return erase(node);
}

}  // namespace lathe
