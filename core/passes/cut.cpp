#include "passes/cut.h"

#include <algorithm>
#include <utility>

#include "analysis/infer.h"
#include "ir/declarable.h"
#include "rewrite/names.h"

namespace lathe {
namespace {

Values find_values(const Graph& graph, const std::vector<std::string>& names, std::string_view role) {
  const Values all = values_of(graph);
  Values found;
  for (const std::string& name : names) {
    const auto value = std::ranges::find(all, name, &Value::name);
    if (value == all.end()) {
      std::vector<std::string> known(all.size());
      std::ranges::transform(all, known.begin(), &Value::name);
      throw Error(lathe::format("cannot make {} an {}", quote(name), role), "the main graph has no value of that name",
                  suggest(name, known, "write the model as .onnxtxt to see its names"));
    }
    if (std::ranges::contains(found, *value)) fail("{} is listed twice as an {}", quote(name), role);
    found.push_back(*value);
  }
  return found;
}

const Annotation& stored_annotation(const Value& value) {
  const Graph& graph = value.graph();
  const auto listed = std::ranges::find(graph.outputs(), &value);
  if (value.is_input() || listed == graph.outputs().end()) return value.annotation;
  return graph.output_annotations[static_cast<size_t>(listed - graph.outputs().begin())];
}

// What the file says is used only where inference knows nothing, as after an unknown op.
Annotation inferred_annotation(const Value& value, std::string_view role) {
  Annotation annotation = stored_annotation(value);
  const bool is_known = is_fully_typed(value.abstract);
  if (is_known && (value.shape() || !value.abstract.is_tensor() || !annotation.type)) {
    annotation.type = declare(value.abstract);
  }
  if (!annotation.type) {
    throw Error(lathe::format("cannot make {} an {}", quote(value.name), role),
                "its type is unknown, and the model does not declare it",
                "`graphlathe inspect` tells where the type is lost; cut before that node");
  }
  return annotation;
}

void set_outputs(Graph& graph, const Values& outputs) {
  std::vector<Annotation> annotations;
  for (Value* output : outputs) {
    annotations.push_back(output->is_output() ? stored_annotation(*output) : inferred_annotation(*output, "output"));
    if (!output->is_input()) output->annotation = {};
  }
  graph.returns().set_inputs(outputs);
  graph.output_annotations = std::move(annotations);
}

// The old value takes another name, since its node may stay for the sake of another output.
void replace_by_input(Value& old, Names& names) {
  Graph& graph = old.graph();
  Annotation annotation = old.is_input() ? old.annotation : inferred_annotation(old, "input");
  Value& input = graph.add_input(std::exchange(old.name, names.fresh(old.name)), std::move(annotation));
  if (old.is_input() && old.initializer) graph.set_initializer(input, old.initializer);
  old.replace_uses_with(input);
}

// Nodes with effects go too: they are not in the part that was asked for.
void remove_unneeded(Graph& graph, const Values& old_inputs) {
  const auto is_read = [](const Value* value) { return value && !value->uses().empty(); };
  const std::vector<Node*> nodes = graph.nodes();
  for (size_t i = nodes.size(); i-- > 0;) {
    if (std::ranges::none_of(nodes[i]->outputs(), is_read)) graph.erase(*nodes[i]);
  }
  for (Value* input : old_inputs) {
    if (!is_read(input)) graph.remove_input(*input);
  }
  for (Value* value : graph.initializers()) {
    if (!is_read(value) && !value->is_input()) graph.remove_initializer(*value);
  }
}

}  // namespace

void cut_model(Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  if (inputs.empty() && outputs.empty()) return;
  Graph& graph = *model.graph;
  const Values old_inputs = graph.inputs();
  const Values new_inputs = find_values(graph, inputs, "input");
  // A conflict is no obstacle yet: it may lie in the part that goes.
  Analyzer(model).infer_model();
  if (!outputs.empty()) set_outputs(graph, find_values(graph, outputs, "output"));
  Names names(model);
  for (Value* value : new_inputs) replace_by_input(*value, names);
  remove_unneeded(graph, old_inputs);
}

}  // namespace lathe
