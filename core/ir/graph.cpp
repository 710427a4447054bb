#include "ir/graph.h"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "support/error.h"

namespace lathe {

Node* Value::produced_by(std::string_view op_type) const {
  return producer_ && producer_->is(op_type) ? producer_ : nullptr;
}

void Value::replace_uses_with(Value& other) {
  LATHE_ASSERT(&other != this);
  while (!uses_.empty()) uses_.back().node->set_input(uses_.back().index, &other);
}

bool Node::is_return() const { return graph_->returns_ == this; }

// Nodes are numbered on demand, with gaps that later insertions fill.
bool Node::precedes(const Node& other) const {
  LATHE_ASSERT(graph_ == other.graph_);
  if (!graph_->is_numbered_) {
    uint64_t order = 0;
    for (const Node& node : *graph_) node.order_ = order += uint64_t{1} << 32;
    graph_->returns_->order_ = std::numeric_limits<uint64_t>::max();
    graph_->is_numbered_ = true;
  }
  return order_ < other.order_;
}

void Node::set_input(size_t i, Value* value) {
  if (i >= inputs_.size()) {
    inputs_.resize(i + 1);
    use_slots_.resize(i + 1);
  }
  if (Value* old = inputs_[i]) {
    const Use last = old->uses_.back();
    old->uses_[use_slots_[i]] = last;
    last.node->use_slots_[last.index] = use_slots_[i];
    old->uses_.pop_back();
    if (is_return()) --old->returns_;
  }
  inputs_[i] = value;
  if (value) {
    use_slots_[i] = static_cast<uint32_t>(value->uses_.size());
    value->uses_.push_back({this, static_cast<uint32_t>(i)});
    if (is_return()) ++value->returns_;
  }
}

void Node::set_inputs(Values values) {
  for (size_t i = 0; i < inputs_.size(); ++i) set_input(i, nullptr);
  inputs_.resize(values.size());
  use_slots_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) set_input(i, values[i]);
}

Value& Node::add_output(std::string output_name) {
  Value& value = graph_->add_value(std::move(output_name));
  value.producer_ = this;
  value.index_ = static_cast<uint32_t>(outputs_.size());
  outputs_.push_back(&value);
  return value;
}

void Node::omit_output(size_t i) {
  LATHE_ASSERT(outputs_[i]->uses_.empty());
  outputs_[i] = nullptr;
  while (!outputs_.empty() && !outputs_.back()) outputs_.pop_back();
}

void Node::adopt_subgraphs() {
  for (Graph* subgraph : subgraphs()) subgraph->owner_ = this;
}

std::vector<Node*> Graph::nodes() const {
  std::vector<Node*> all;
  all.reserve(size_);
  for (Node& node : *this) {
    all.push_back(&node);
    // In a large graph each link is a cache miss. The nodes that follow were mostly made soon after this one.
    for (size_t id = node.id() + 16; id < std::min<size_t>(node.id() + 20, arena_->nodes_.size()); ++id)
      __builtin_prefetch(&arena_->nodes_[id].next_);
  }
  return all;
}

const Graph& Graph::root() const { return owner_ ? owner_->graph().root() : *this; }

bool Graph::encloses(const Graph& other) const {
  return &other == this || (other.owner_ && encloses(other.owner_->graph()));
}

Values Graph::initializers() const {
  Values live = initializers_;
  std::erase(live, nullptr);
  return live;
}

Value& Graph::add_value(std::string value_name) {
  Value& value = arena_->values_.emplace_back();
  value.id_ = static_cast<uint32_t>(arena_->values_.size() - 1);
  value.graph_ = this;
  value.name = std::move(value_name);
  return value;
}

Value& Graph::add_input(std::string input_name, Annotation annotation) {
  Value& value = add_value(std::move(input_name));
  value.is_input_ = true;
  value.annotation = std::move(annotation);
  inputs_.push_back(&value);
  return value;
}

void Graph::remove_input(Value& input) {
  LATHE_ASSERT(input.uses_.empty() || input.initializer);
  std::erase(inputs_, &input);
  input.is_input_ = false;
  if (input.initializer) input.abstract = Abstract::of(input.initializer);
}

void Graph::list_initializer(Value& value) {
  value.graph_ = this;
  value.index_ = static_cast<uint32_t>(initializers_.size());
  initializers_.push_back(&value);
}

Value& Graph::add_initializer(std::string value_name, Tensor tensor) {
  Value& value = add_value(std::move(value_name));
  set_initializer(value, std::move(tensor));
  return value;
}

Value& Graph::add_sparse_initializer(std::string value_name, SparseTensor tensor) {
  Value& value = add_value(std::move(value_name));
  value.sparse_initializer = std::make_shared<SparseTensor>(std::move(tensor));
  list_initializer(value);
  return value;
}

void Graph::set_initializer(Value& value, Tensor tensor) {
  LATHE_ASSERT(value.graph_ == this);
  if (value.producer_) value.producer_->outputs_[value.index_] = nullptr;
  value.producer_ = nullptr;
  if (!value.initializer) list_initializer(value);
  if (!value.is_input_) value.abstract = Abstract::of(tensor);
  value.initializer = std::move(tensor);
}

void Graph::remove_initializer(Value& value) {
  LATHE_ASSERT(value.uses_.empty() && initializers_[value.index_] == &value);
  initializers_[value.index_] = nullptr;
  value.initializer = {};
  value.sparse_initializer = nullptr;
  value.abstract.constant = {};
}

void Graph::move_initializer(Value& value) {
  value.graph_->initializers_[value.index_] = nullptr;
  list_initializer(value);
}

void Graph::add_output(Value& value, Annotation annotation) {
  returns_->set_input(outputs().size(), &value);
  output_annotations.push_back(std::move(annotation));
}

void Graph::link(Node& node, Node& before) {
  LATHE_ASSERT(before.graph_ == this && !before.is_erased());
  Node& after = *before.previous_;
  node.graph_ = this;
  node.previous_ = &after;
  node.next_ = &before;
  after.next_ = before.previous_ = &node;
  ++size_;
  const uint64_t low = &after == returns_ ? 0 : after.order_;
  node.order_ = low + std::min<uint64_t>((before.order_ - low) / 2, 1 << 16);
  if (node.order_ == low) is_numbered_ = false;
}

void Graph::unlink(Node& node) {
  node.previous_->next_ = node.next_;
  node.next_->previous_ = node.previous_;
  node.previous_ = node.next_ = nullptr;
  --size_;
}

Node& Graph::add_node(Operation operation, Values inputs, Node* before) {
  Node& node = arena_->new_node();
  static_cast<Operation&>(node) = std::move(operation);
  link(node, before ? *before : *returns_);
  node.set_inputs(std::move(inputs));
  node.adopt_subgraphs();
  return node;
}

void Graph::move_node(Node& node, Node& before) {
  node.graph_->unlink(node);
  link(node, before);
  for (Value* output : node.outputs_) {
    if (output) output->graph_ = this;
  }
}

void Graph::drop_uses(Node& node) {
  node.set_inputs({});
  for (Graph* subgraph : node.subgraphs()) {
    subgraph->returns_->set_inputs({});
    for (Node* inner : subgraph->nodes()) subgraph->drop_uses(*inner);
  }
  unlink(node);
}

void Graph::erase(Node& node) {
  LATHE_ASSERT(node.graph_ == this && !node.is_erased());
  LATHE_ASSERT(
      std::ranges::all_of(node.outputs_, [](const Value* output) { return !output || output->uses_.empty(); }));
  drop_uses(node);
}

Node& Arena::new_node() {
  Node& node = nodes_.emplace_back();
  node.id_ = static_cast<uint32_t>(nodes_.size() - 1);
  return node;
}

Graph& Arena::add_graph(std::string name) {
  Graph& graph = graphs_.emplace_back();
  Node& returns = new_node();
  returns.graph_ = &graph;
  returns.next_ = returns.previous_ = &returns;
  graph.arena_ = this;
  graph.returns_ = &returns;
  graph.name = std::move(name);
  return graph;
}

Values required_inputs(const Graph& graph) {
  Values inputs = graph.inputs();
  std::erase_if(inputs, [](const Value* input) { return input->initializer || input->sparse_initializer; });
  return inputs;
}

Values values_of(const Graph& graph) {
  Values values = graph.inputs();
  for (Value* value : graph.initializers()) {
    if (!value->is_input()) values.push_back(value);
  }
  for (const Node& node : graph) {
    std::ranges::copy_if(node.outputs(), std::back_inserter(values), [](const Value* value) { return value; });
  }
  return values;
}

Values captures(const Node& node) {
  Values found;
  std::unordered_set<uint32_t> seen;
  const auto read = [&](const Node& reader) {
    for (Value* value : reader.inputs()) {
      if (value && value->graph().encloses(node.graph()) && seen.insert(value->id()).second) found.push_back(value);
    }
  };
  for (const Graph* subgraph : node.subgraphs()) {
    for_each_node(*subgraph, [&](const Node& inner) {
      read(inner);
      for (const Graph* deeper : inner.subgraphs()) read(deeper->returns());
    });
    read(subgraph->returns());
  }
  return found;
}

std::vector<OuterAnnotation> get_preserved_outer_annotations(const Graph& graph) {
  const Node* owner = graph.owner();
  while (owner && owner->def) owner = owner->graph().owner();
  if (!owner) return {};
  std::vector<OuterAnnotation> annotations = graph.outer_annotations;
  std::erase_if(annotations, [&](const OuterAnnotation& outer) {
    return std::ranges::none_of(outer.value->uses(), [&](const Use& use) { return graph.encloses(use.node->graph()); });
  });
  return annotations;
}

std::string to_string(const Node& node) {
  const std::string op = escape_controls(node.domain.empty() ? node.op_type : node.domain + "." + node.op_type);
  if (node.name.empty() && node.output()) return lathe::format("the {} that makes {}", op, quote(node.output()->name));
  return lathe::format("node {} ({})", quote(node.name), op);
}

}  // namespace lathe
