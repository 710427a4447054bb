// Graphs, nodes and values, with use lists.
//
// A node of a subgraph reads outer values directly, and a graph's outputs are the inputs of its `returns()` node, so
// `Value::uses()` is every reader there is. Nodes are in an order in which they can run. All three kinds of object
// belong to the model's `Arena`: a pointer to one stays valid after it is erased. Passes edit through a `Rewriter`.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "abstract/abstract.h"
#include "ir/operation.h"
#include "ir/type.h"

namespace lathe {

class Arena;
class Node;

struct Use {
  Node* node;
  uint32_t index;
};

class Value {
 public:
  // Dense, from 0, in order of creation. Use it to index side tables; never order or hash by address.
  uint32_t id() const { return id_; }
  Graph& graph() const { return *graph_; }
  // Null for inputs and initializers.
  Node* producer() const { return producer_; }
  uint32_t output_index() const { return index_; }
  // The producer, if it is that standard op.
  Node* produced_by(std::string_view op_type) const;
  // In no particular order, but the same on every run.
  std::span<const Use> uses() const { return uses_; }
  // Whether a graph returns it.
  bool is_output() const { return returns_ > 0; }
  bool is_input() const { return is_input_; }
  // An initializer that is not an input's default.
  bool is_constant() const { return initializer && !is_input_; }

  DataType dtype() const { return abstract.dtype; }
  const Shape& shape() const { return abstract.shape; }

  void replace_uses_with(Value& other);

  std::string name;
  Abstract abstract;
  Tensor initializer;
  std::shared_ptr<const SparseTensor> sparse_initializer;
  Extra initializer_extra;
  Annotation annotation;  // An input's declaration, or else the stored value_info.
  bool kept = false;      // Must stay, under this name: the user asked, or something we do not model refers to it.

 private:
  friend class Arena;
  friend class Graph;
  friend class Node;

  std::vector<Use> uses_;
  Graph* graph_ = nullptr;
  Node* producer_ = nullptr;
  uint32_t id_ = 0;
  uint32_t index_ = 0;
  uint32_t returns_ = 0;
  bool is_input_ = false;
};

using Values = std::vector<Value*>;

class Node : public Operation {
 public:
  uint32_t id() const { return id_; }
  Graph& graph() const { return *graph_; }
  bool is_erased() const { return next_ == nullptr; }
  bool is_return() const;
  // The node after the last is the graph's `returns()`, and so is the node before the first.
  Node& next() const { return *next_; }
  Node& previous() const { return *previous_; }
  // For nodes of one graph.
  bool precedes(const Node& other) const;

  // An omitted input or output is null, and so is one past the end.
  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }
  Value* input(size_t i) const { return i < inputs_.size() ? inputs_[i] : nullptr; }
  Value* output(size_t i = 0) const { return i < outputs_.size() ? outputs_[i] : nullptr; }

  // Grows the list if need be.
  void set_input(size_t i, Value* value);
  void set_inputs(Values values);
  Value& add_output(std::string name);
  void add_omitted_output() { outputs_.push_back(nullptr); }
  // For an output without uses. Omitted outputs at the end of the list are dropped.
  void omit_output(size_t i);
  // Makes this node the owner of the graphs among its attributes.
  void adopt_subgraphs();

  std::string name;
  Extra extra;
  bool kept = false;

 private:
  friend class Arena;
  friend class Graph;

  Values inputs_;
  std::vector<uint32_t> use_slots_;  // Where each input lists this node, so that a use is removed in constant time.
  Values outputs_;
  Graph* graph_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  mutable uint64_t order_ = 0;
  uint32_t id_ = 0;
};

struct OuterAnnotation {
  Value* value;
  Annotation annotation;
};

class Graph {
 public:
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node) {}
    Node& operator*() const { return *node_; }
    void operator++() { node_ = &node_->next(); }
    friend bool operator==(Iterator, Iterator) = default;

   private:
    Node* node_;
  };

  // Over the nodes. To erase while iterating, use `nodes()`.
  Iterator begin() const { return Iterator(returns_->next_); }
  Iterator end() const { return Iterator(returns_); }
  std::vector<Node*> nodes() const;
  size_t size() const { return size_; }

  Arena& arena() const { return *arena_; }
  // The node that has this graph as an attribute. Null for the main graph and for a function's body.
  Node* owner() const { return owner_; }
  // The outermost graph around this one.
  const Graph& root() const;
  // Whether `other` is this graph or lies within it.
  bool encloses(const Graph& other) const;

  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return returns_->inputs(); }
  Node& returns() const { return *returns_; }
  // Dense and sparse ones, the defaults of inputs among them.
  Values initializers() const;

  Value& add_input(std::string name, Annotation annotation = {});
  // For an input without uses. If it has a default, it stays as a constant.
  void remove_input(Value& input);
  Value& add_initializer(std::string name, Tensor tensor);
  Value& add_sparse_initializer(std::string name, SparseTensor tensor);
  // Gives an input its default, or makes a constant of a node's output. The node then omits that output.
  void set_initializer(Value& value, Tensor tensor);
  void remove_initializer(Value& value);
  void add_output(Value& value, Annotation annotation = {});

  // A node without outputs, placed before `before`, or else last.
  Node& add_node(Operation operation, Values inputs, Node* before = nullptr);
  // Moves a node of any graph of the same model here.
  void move_node(Node& node, Node& before);
  void move_initializer(Value& value);
  // The node's outputs must have no uses. Its subgraphs go with it.
  void erase(Node& node);

  std::string name;
  std::vector<Annotation> output_annotations;  // One for each output.
  // The value_info that a subgraph has for outer values. See `get_preserved_outer_annotations`.
  std::vector<OuterAnnotation> outer_annotations;
  Extra extra;

 private:
  friend class Arena;
  friend class Node;

  Value& add_value(std::string value_name);
  void list_initializer(Value& value);
  void link(Node& node, Node& before);
  void unlink(Node& node);
  void drop_uses(Node& node);

  Arena* arena_ = nullptr;
  Node* owner_ = nullptr;
  Node* returns_ = nullptr;
  Values inputs_;
  Values initializers_;  // With nulls where one was removed. A listed value's `index_` is its place here.
  size_t size_ = 0;
  mutable bool is_numbered_ = false;
};

class Arena {
 public:
  Graph& add_graph(std::string name = {});
  // Upper bounds of the ids.
  size_t node_count() const { return nodes_.size(); }
  size_t value_count() const { return values_.size(); }

 private:
  friend class Graph;

  Node& new_node();

  std::deque<Graph> graphs_;
  std::deque<Node> nodes_;
  std::deque<Value> values_;
};

// Calls `visit` for each node of `graph` and of the graphs within it, a node before its subgraphs.
template <class Visit>
void for_each_node(const Graph& graph, const Visit& visit) {
  for (Node& node : graph) {
    visit(node);
    for (const Graph* subgraph : node.subgraphs()) for_each_node(*subgraph, visit);
  }
}

// The inputs that have no default, in order.
Values required_inputs(const Graph& graph);
// The inputs, the initializers and the nodes' outputs of this graph alone.
Values values_of(const Graph& graph);
// The outer values that the node's subgraphs read, each once, in order of first use.
Values captures(const Node& node);

// The `outer_annotations` that a file must contain: within an unknown op, those of the values that `graph` reads. A
// runtime may have no other source for their types.
std::vector<OuterAnnotation> get_preserved_outer_annotations(const Graph& graph);

// For messages: `node "proj" (MatMul)`, or `the MatMul that makes "y"`.
std::string to_string(const Node& node);

}  // namespace lathe
