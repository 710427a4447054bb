#include "analysis/instantiate.h"

#include <algorithm>
#include <unordered_map>

#include "ops/registry.h"

namespace lathe {
namespace {

uint64_t expanded_size(const Function& function, std::unordered_map<const Function*, uint64_t>& sizes) {
  if (const auto found = sizes.find(&function); found != sizes.end()) return found->second;
  uint64_t size = 0;
  for_each_node(*function.body, [&](const Node& node) {
    size = std::min(size + 1 + (node.callee ? expanded_size(*node.callee, sizes) : 0), kMaxExpansion + 1);
  });
  return sizes[&function] = size;
}

class Copier {
 public:
  Copier(const Node& call, Arena& arena) : call_(call), arena_(arena) {}

  Graph& copy(const Graph& source) {
    Graph& graph = arena_.add_graph(source.name);
    graph.extra = source.extra;
    for (size_t i = 0; i < source.inputs().size(); ++i) {
      const Value& input = *source.inputs()[i];
      const bool is_omitted = &source == call_.callee->body && !call_.input(i);
      copies_[&input] = is_omitted ? nullptr : &graph.add_input(input.name, input.annotation);
    }
    for (const Value* value : source.initializers()) {
      if (value->is_input()) {
        graph.set_initializer(*copies_[value], value->initializer);
      } else {
        copies_[value] = value->initializer ? &graph.add_initializer(value->name, value->initializer)
                                            : &graph.add_sparse_initializer(value->name, *value->sparse_initializer);
      }
    }
    for (const Node& node : source) copy_node(node, graph);
    for (size_t i = 0; i < source.outputs().size(); ++i) {
      Value* output = copies_[source.outputs()[i]];
      if (!output) fail("the function {} returns an input that the call omits", quote(call_.op_type));
      graph.add_output(*output, source.output_annotations[i]);
    }
    for (const auto& [value, annotation] : source.outer_annotations) {
      if (Value* copy = copies_[value]) graph.outer_annotations.push_back({copy, annotation});
    }
    return graph;
  }

 private:
  void copy_node(const Node& source, Graph& graph) {
    Operation op = source;
    op.attributes.clear();
    for (const Attribute& attribute : source.attributes) copy_attribute(attribute, op.attributes);
    Values inputs;
    inputs.reserve(source.inputs().size());
    for (const Value* input : source.inputs()) inputs.push_back(copies_[input]);
    Node& node = graph.add_node(std::move(op), std::move(inputs));
    node.name = source.name;
    node.extra = source.extra;
    for (const Value* output : source.outputs()) {
      if (output) {
        copies_[output] = &node.add_output(output->name);
      } else {
        node.add_omitted_output();
      }
    }
    bind_ops(node, call_.callee->opsets);
  }

  // A reference takes the caller's attribute, else the function's default, else leaves the attribute out.
  void copy_attribute(Attribute attribute, Attributes& into) {
    if (!attribute.reference.empty()) {
      const Attributes& defaults = call_.callee->attributes;
      const auto preset = std::ranges::find(defaults, attribute.reference, &Attribute::name);
      const Attribute* given = call_.find(attribute.reference);
      if (!given && preset != defaults.end()) given = &*preset;
      if (!given || given->kind() == AttributeKind::Undefined) return;
      attribute.value = given->value;
      attribute.reference = given->reference;
    }
    if (auto* one = std::get_if<Graph*>(&attribute.value); one && *one) *one = &copy(**one);
    if (auto* many = std::get_if<std::vector<Graph*>>(&attribute.value)) {
      for (Graph*& graph : *many) graph = &copy(*graph);
    }
    into.push_back(std::move(attribute));
  }

  const Node& call_;
  Arena& arena_;
  std::unordered_map<const Value*, Value*> copies_;
};

}  // namespace

uint64_t expanded_size(const Function& function) {
  std::unordered_map<const Function*, uint64_t> sizes;
  return expanded_size(function, sizes);
}

bool can_instantiate(const Node& call) {
  if (!call.callee || !call.subgraphs().empty()) return false;
  const Graph& body = *call.callee->body;
  return call.inputs().size() <= body.inputs().size() && call.outputs().size() <= body.outputs().size() &&
         expanded_size(*call.callee) <= kMaxExpansion;
}

Graph& instantiate(const Node& call, Arena& arena) { return Copier(call, arena).copy(*call.callee->body); }

}  // namespace lathe
