#include "passes/precision/ports.h"

#include <algorithm>

#include "passes/precision/range.h"
#include "passes/retype.h"
#include "tensor/lazy_cast.h"

namespace lathe::precision {
namespace {

bool is_convertible(const Value* value) { return is_float32(value) && !value->kept; }

bool is_convertible(const Port& port) {
  return std::ranges::all_of(port.takes, [](Use use) { return is_convertible(use.node->input(use.index)); }) &&
         std::ranges::all_of(port.gives, [](const Value* value) { return is_convertible(value); });
}

void redeclare(Annotation& annotation, DataType type) {
  if (annotation.type) annotation.type->dtype = type;
}

void give_as(Value& value, DataType type, Rewriter& rw) {
  if (!value.uses().empty()) {
    rw.insert_before(value.producer() ? value.producer()->next() : *value.graph().begin());
    LATHE_ASSERT(rw.replace(value, make_cast(value, value.dtype(), rw)) == Outcome::Rewritten);
  }
  value.abstract = Abstract::tensor(type, value.shape());
  redeclare(value.annotation, type);
  if (value.initializer) value.initializer = lazy_cast(value.initializer, type);
}

void take_as(Use use, Value& converted, Rewriter& rw) {
  if (use.node->is_return()) redeclare(use.node->graph().output_annotations[use.index], converted.dtype());
  (void)rw.set_input(*use.node, use.index, &converted);
}

// The name of an output is part of the interface, so the Cast takes it.
void retype_output(std::string_view rule, Value& output, DataType type, Rewriter& rw) {
  Node& returns = output.graph().returns();
  Value* converted = nullptr;
  const bool is_done = rw.attempt(rule, returns, [&] {
    converted = &make_cast(output, type, rw);
    for (uint32_t i = 0; i < returns.inputs().size(); ++i) {
      if (returns.input(i) == &output) take_as({&returns, i}, *converted, rw);
    }
    return Outcome::Rewritten;
  });
  if (is_done) std::swap(converted->name, output.name);
}

}  // namespace

std::vector<Port> ports_of(const Node& node) {
  const bool is_loop = node.is("Loop"), is_scan = node.is("Scan") && node.opset >= 9;
  if (!(is_loop || is_scan || node.is("If")) || is_kept(node)) return {};
  const std::vector<Graph*> graphs = node.subgraphs();
  // A Loop's inputs begin with the trip count and the condition, and its body's outputs with the condition.
  const uint32_t first_input = is_loop ? 2 : 0, first_output = is_loop ? 1 : 0;
  std::vector<Port> ports(node.outputs().size());
  for (uint32_t i = 0; i < ports.size(); ++i) {
    ports[i].gives.push_back(node.output(i));
    for (const Graph* graph : graphs) ports[i].takes.push_back({&graph->returns(), first_output + i});
  }
  const Values& inner = graphs[0]->inputs();
  const size_t carried_end = inner.size() - static_cast<size_t>(node.integer("num_scan_inputs", 0));
  for (uint32_t i = first_input; i < inner.size(); ++i) {
    if (i < carried_end && i - first_input >= node.outputs().size()) continue;
    Port& port = i < carried_end ? ports[i - first_input] : ports.emplace_back();
    port.takes.push_back({graphs[0]->owner(), i});
    port.gives.push_back(inner[i]);
  }
  std::erase_if(ports, [](const Port& port) { return !is_convertible(port); });
  return ports;
}

Outcome retype_port(const Port& port, DataType type, Rewriter& rw) {
  for (Value* value : port.gives) give_as(*value, type, rw);
  for (const Use use : port.takes) {
    rw.insert_before(*use.node);
    take_as(use, make_cast(*use.node->input(use.index), type, rw), rw);
  }
  return Outcome::Rewritten;
}

void retype_interface(std::string_view rule, DataType type, Rewriter& rw) {
  Graph& graph = *rw.model().graph;
  for (Value* input : graph.inputs()) {
    // One that is also an output could not keep both names.
    if (!is_convertible(input) || input->is_output() || input->sparse_initializer) continue;
    rw.attempt(rule, graph.returns(), [&] { return retype_port({.gives = {input}}, type, rw); });
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Value& output = *graph.outputs()[i];
    if (is_convertible(&output) && !output.is_input()) retype_output(rule, output, type, rw);
  }
}

}  // namespace lathe::precision
