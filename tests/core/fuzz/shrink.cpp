// Shrinking a failing model by small edits, each kept if the fault stays.
#include <algorithm>

#include "fuzz/properties.h"
#include "fuzz/tracer.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe::fuzz {
namespace {

using Edit = std::function<void()>;

std::vector<Node*> all_nodes(const Model& model) {
  std::vector<Node*> nodes;
  for (const Graph* root : model.roots()) for_each_node(*root, [&](Node& node) { nodes.push_back(&node); });
  std::ranges::reverse(nodes);
  return nodes;
}

void sweep(Model& model) {
  for (Node* node : all_nodes(model)) {
    if (is_dead(*node)) node->graph().erase(*node);
  }
  std::vector<Graph*> graphs{model.graph};
  for (const Node* node : all_nodes(model)) {
    for (Graph* subgraph : node->subgraphs()) graphs.push_back(subgraph);
  }
  for (Graph* graph : graphs) {
    for (Value* value : graph->initializers()) {
      if (value->uses().empty()) graph->remove_initializer(*value);
    }
  }
  for (Value* input : Values(model.graph->inputs())) {
    if (input->uses().empty()) model.graph->remove_input(*input);
  }
  std::vector<const Function*> called;
  for (const Node* node : all_nodes(model)) called.push_back(node->callee);
  std::erase_if(model.functions, [&](const auto& function) { return !std::ranges::contains(called, function.get()); });
}

bool is_typed(const Value& value) {
  return value.abstract.is_tensor() && value.shape() && value.dtype() != DataType::Undefined;
}

void set_outputs(Graph& graph, const Values& outputs) {
  graph.returns().set_inputs({});
  graph.output_annotations.clear();
  for (Value* output : outputs) {
    graph.add_output(*output, {declare(Abstract::tensor(output->dtype(), Dims(output->abstract.rank().value_or(0))))});
  }
}

// The boldest first. Each is to be followed by `sweep`.
std::vector<Edit> edits_of(Model& model) {
  Graph& main = *model.graph;
  std::vector<Edit> edits{[] {}};
  for (Node& node : main) {
    Value* value = node.output();
    if (value && is_typed(*value)) edits.emplace_back([&main, value] { set_outputs(main, {value}); });
  }
  for (Value* dropped : main.outputs().size() > 1 ? main.outputs() : Values()) {
    edits.emplace_back([&main, dropped] {
      Values outputs = main.outputs();
      std::erase(outputs, dropped);
      if (std::ranges::all_of(outputs, [](const Value* output) { return is_typed(*output); }))
        set_outputs(main, outputs);
    });
  }
  for (Node* node : all_nodes(model)) {
    Value* value = node->output();
    if (!value || !is_typed(*value) || (value->is_output() && &node->graph() == &main)) continue;
    if (const Tensor constant = value->abstract.constant; constant && &node->graph().root() == &main) {
      edits.emplace_back(
          [&main, value, constant] { value->replace_uses_with(main.add_initializer(value->name + "c", constant)); });
    } else if (&node->graph() == &main) {
      edits.emplace_back([&main, value] {
        value->replace_uses_with(main.add_input(value->name + "i", {declare(broaden(value->abstract))}));
      });
    }
    for (Value* input : node->inputs()) {
      if (input && input->dtype() == value->dtype() &&
          (!value->is_output() || (input->producer() && &input->graph() == &node->graph())))
        edits.emplace_back([value, input] { value->replace_uses_with(*input); });
    }
  }
  return edits;
}

// Nodes count most, so that one may give way to an input with a longer line.
size_t cost_of(const std::string& text) { return text.size() + 200 * std::ranges::count(text, '\n'); }

}  // namespace

std::string shrink(std::string text, const std::vector<PassGroup>& pipeline, const std::string& property) {
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    for (size_t next = 0;;) {
      Model model = parse_model(text);
      Analyzer(model).infer_model();
      const std::vector<Edit> edits = edits_of(model);
      if (next >= edits.size()) break;
      edits[next]();
      sweep(model);
      const std::string smaller = print_model(model);
      if (cost_of(smaller) < cost_of(text) &&
          find_fault(smaller, pipeline, property).value_or(Fault()).property == property) {
        text = smaller;
        has_shrunk = true;
      } else {
        ++next;
      }
    }
  }
  return text;
}

}  // namespace lathe::fuzz
