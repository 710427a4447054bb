// The model as a whole: which ops it needs, and its inputs and outputs.
#include <map>
#include <set>

#include "formats/tflite.h"
#include "formats/tflite/translator.h"
#include "support/error.h"

namespace lathe {
namespace tflite {
namespace {

// Refuses the unsupported ops among those that the main subgraph reaches, and gives the size of that part of the model.
size_t survey(ModelFile& file) {
  UnsupportedOps unsupported;
  size_t size = 0;
  std::set<int64_t> seen{0};
  for (Ints waiting{0}; !waiting.empty();) {
    const Subgraph& subgraph = file.subgraph(waiting.back());
    waiting.pop_back();
    size += subgraph.tensors.size() + subgraph.operators.size();
    for (const OperatorInfo& info : subgraph.operators) {
      if (!find_rule(info.name)) unsupported.add(info.name);
      for (const int64_t callee : callees(info)) {
        if (seen.insert(callee).second) waiting.push_back(callee);
      }
    }
  }
  unsupported.refuse("TFLite");
  return size;
}

Value* add_input(Import& import, const TensorInfo& tensor) {
  if (tensor.type == DataType::Undefined || tensor.type == DataType::Int4 || is_complex(tensor.type)) {
    throw Error(lathe::format("the input {} has a type that is not supported", quote(tensor.name)), {},
                "export the model with inputs of real numbers");
  }
  return import.graph().input(import.reserve(tensor.name), tensor.type, tensor.signature);
}

// Inference comes first, since files declare 1 for a dynamic size or no shape at all. The file fills in the rest.
Type output_type(const Value& value, const TensorInfo& tensor) {
  Type type = declare(value.abstract);
  Type declared = tensor_type(value.dtype(), tensor.signature);
  if (!type.shape) return declared;
  if (type.shape->size() != declared.shape->size()) return type;
  for (size_t axis = 0; axis < type.shape->size(); ++axis) {
    if (!(*value.shape())[axis].is_resolved()) (*type.shape)[axis] = (*declared.shape)[axis];
  }
  return type;
}

// Whoever feeds or reads a quantized tensor needs its scale, for which ONNX's types have no place.
void note_quantization(Model& model, const Value& value, const TensorInfo& tensor) {
  if (!tensor.quantization || !is_integer(value.dtype())) return;
  model.metadata.emplace_back("scale:" + value.name, join(tensor.quantization.scales, ","));
  model.metadata.emplace_back("zero_point:" + value.name, join(tensor.quantization.zero_points, ","));
}

Model convert(ModelFile& file) {
  Import import;
  Translator translator(file, import, survey(file));
  const Subgraph& main = file.subgraph(0);
  if (main.outputs.empty()) throw_damaged("the model has no outputs");

  Values inputs;
  std::map<int64_t, std::string> input_names;
  for (const int64_t index : main.inputs) {
    inputs.push_back(add_input(import, main.tensors[index]));
    input_names[index] = inputs.back()->name;
  }
  std::vector<std::string> output_names;
  for (const int64_t index : main.outputs) {
    const auto passed_on = input_names.extract(index);
    output_names.push_back(passed_on ? passed_on.mapped() : import.reserve(main.tensors[index].name));
  }

  const Values outputs = translator.translate(0, import.graph(), inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    import.graph().output(outputs[i], output_names[i], output_type(*outputs[i], main.tensors[main.outputs[i]]));
  }
  Model model = import.finish("TFLite");
  for (size_t i = 0; i < inputs.size(); ++i) note_quantization(model, *inputs[i], main.tensors[main.inputs[i]]);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value& output = *model.graph->outputs()[i];
    if (!output.is_input()) note_quantization(model, output, main.tensors[main.outputs[i]]);
  }
  return model;
}

}  // namespace
}  // namespace tflite

bool is_tflite(std::string_view head) { return head.size() >= 8 && head.substr(4, 4) == "TFL3"; }

Model read_tflite(const SourcePtr& source) {
  tflite::ModelFile file(source);
  return tflite::convert(file);
}

std::vector<OpGroup> tflite_ops() {
  std::vector<OpGroup> groups;
  for (const tflite::RuleFamily& family : tflite::rule_families()) {
    groups.push_back({family.title, {}});
    for (const tflite::OpRule& rule : family.rules) groups.back().names.push_back(rule.name);
  }
  return groups;
}

}  // namespace lathe
