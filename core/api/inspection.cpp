#include "api/inspection.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/dim_names.h"
#include "api/json.h"

namespace lathe {
namespace {

constexpr size_t kLargestWeights = 5;

Port output_port(const Value& output, const Annotation& declared) {
  Abstract type = map_dims(broaden(output.abstract), [](const Dim& dim) { return dim.is_resolved() ? dim : Dim(); });
  // Runtimes enforce the declared element type, but not the shape.
  if (declared.type && declared.type->kind == ValueKind::Tensor)
    type = refine(type, Abstract::tensor(declared.type->dtype));
  return {&output, std::move(type)};
}

Json json_of(const Value& value, const Abstract& type) {
  Json json{{"name", value.name}, {"type", to_string(type)}};
  if (type.is_tensor() && type.dtype != DataType::Undefined) json["dtype"] = to_string(type.dtype);
  if (!type.shape) return json;
  Json& shape = json["shape"] = Json::array();
  for (const Dim& dim : *type.shape) shape.push_back(json_of(dim));
  return json;
}

Json json_of(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) {
    list.push_back(json_of(*port.value, port.type));
    if (port.value->is_input() && port.value->initializer) list.back()["hasDefault"] = true;
  }
  return list;
}

Json json_of(const ShapeLoss& loss) {
  Json values = Json::array();
  for (const Value* value : loss.values) values.push_back(value->name);
  return {{"at", loss.place}, {"kind", to_string(loss.kind)}, {"reason", loss.reason}, {"values", std::move(values)}};
}

}  // namespace

Inspection inspect(Model& model, const InterfaceChanges::ByName& input_shapes) {
  Inspection found{.model = &model, .summary = summarize(model)};
  change_interface(model, {.input_shapes = input_shapes});
  Analyzer analyzer(model);
  infer_for_display(model, analyzer);
  analyzer.require_runnable();

  const Graph& graph = *model.graph;
  for (const Value* input : graph.inputs()) {
    found.inputs.push_back(
        {input, input->annotation.type ? believe(*input->annotation.type, input->name) : Abstract()});
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    found.outputs.push_back(output_port(*graph.outputs()[i], graph.output_annotations[i]));
  }
  found.largest_weights = list_weights(model);
  for (const Weight& weight : found.largest_weights) found.parameters += weight.parameters;
  found.largest_weights.resize(std::min(found.largest_weights.size(), kLargestWeights));
  found.losses = trace_unknown_shapes(graph, analyzer);
  found.flops = count_flops(model);
  return found;
}

std::string to_json(const Inspection& inspection) {
  const Model& model = *inspection.model;
  Json opsets = Json::object(), weights = Json::array(), losses = Json::array();
  for (const Opset& opset : model.opsets) opsets[opset.domain] = opset.version;
  for (const Weight& weight : inspection.largest_weights) {
    weights.push_back(json_of(*weight.value, weight.type));
    weights.back()["bytes"] = weight.bytes;
  }
  for (const ShapeLoss& loss : inspection.losses) losses.push_back(json_of(loss));
  return to_text({
      {"irVersion", model.ir_version},
      {"opsets", opsets},
      {"producer", {{"name", model.producer_name}, {"version", model.producer_version}}},
      {"inputs", json_of(inspection.inputs)},
      {"outputs", json_of(inspection.outputs)},
      {"nodes", inspection.summary.nodes},
      {"bytes", inspection.summary.bytes},
      {"ops", inspection.summary.ops},
      {"parameters", inspection.parameters},
      {"flops", json_of(inspection.flops)},
      {"largestWeights", weights},
      {"unknownShapes", losses},
  });
}

}  // namespace lathe
