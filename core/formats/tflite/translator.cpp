#include "formats/tflite/translator.h"

#include <algorithm>
#include <array>

#include "formats/tflite/operator.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe::tflite {

RuleFamily activation_ops();
RuleFamily arithmetic_ops();
RuleFamily control_ops();
RuleFamily convolution_ops();
RuleFamily detection_ops();
RuleFamily image_ops();
RuleFamily indexing_ops();
RuleFamily recurrent_ops();
RuleFamily reduction_ops();
RuleFamily shape_ops();
RuleFamily slicing_ops();
RuleFamily type_ops();

namespace {

// A subgraph is translated for each operator that runs it, so a small file could expand without end.
constexpr uint64_t kMostExpansion = 16, kSpareWork = 1 << 17;
constexpr std::string_view kPlace = "TFLite operator";

// Opset 17 has no 4-bit types.
Tensor widened(const Tensor& tensor) {
  if (tensor.dtype() != DataType::Int4) return tensor;
  const auto compute = [tensor] { return cast(tensor.loaded(), DataType::Int8); };
  return Tensor::from_recipe(DataType::Int8, tensor.dims(), {.compute = compute, .steps = tensor.recipe_steps() + 1});
}

void locate(Error& error, const Subgraph& subgraph, const OperatorInfo& info) {
  if (error.node.starts_with(kPlace)) return;
  error.node = lathe::format("{} {} ({})", kPlace, &info - subgraph.operators.data(), info.name);
  if (!info.outputs.empty()) error.node += ", which makes " + quote(short_name(subgraph.tensors[info.outputs[0]]));
  if (error.remedy.empty()) error.remedy = "export the model again; the manual's page on TFLite says what is supported";
}

}  // namespace

std::span<const RuleFamily> rule_families() {
  static const std::array families{convolution_ops(), image_ops(),     activation_ops(), arithmetic_ops(),
                                   reduction_ops(),   shape_ops(),     slicing_ops(),    indexing_ops(),
                                   type_ops(),        recurrent_ops(), control_ops(),    detection_ops()};
  return families;
}

const OpRule* find_rule(std::string_view name) {
  for (const RuleFamily& family : rule_families()) {
    const auto found = std::ranges::find(family.rules, name, &OpRule::name);
    if (found != family.rules.end()) return &*found;
  }
  return nullptr;
}

Translator::Translator(ModelFile& file, Import& import, size_t size)
    : file(file), import(import), work_left_(size * kMostExpansion + kSpareWork) {}

Values Translator::translate(int64_t index, ImportGraph& g, const Values& inputs) {
  const Subgraph& subgraph = file.subgraph(index);
  const uint64_t work = 1 + subgraph.tensors.size() + subgraph.operators.size();
  if (++depth_ > kMaxNesting) fail("subgraphs call each other more than {} deep", kMaxNesting);
  if (work > work_left_) fail("subgraphs call each other too often");
  work_left_ -= work;
  if (inputs.size() != subgraph.inputs.size()) {
    fail("subgraph {} takes {} inputs, but is given {}", index, subgraph.inputs.size(), inputs.size());
  }

  Frame frame{subgraph, g, std::vector<Binding>(subgraph.tensors.size())};
  for (size_t i = 0; i < inputs.size(); ++i) frame.bindings[subgraph.inputs[i]].value = inputs[i];
  for (const OperatorInfo& info : subgraph.operators) {
    try {
      translate_operator(frame, info);
    } catch (Error& error) {
      locate(error, subgraph, info);
      throw;
    }
  }
  Values outputs;
  for (const int64_t output : subgraph.outputs) {
    if (frame.bindings[output].imaginary) fail("the output {} is complex", quote(subgraph.tensors[output].name));
    outputs.push_back(value_of(frame, output));
  }
  --depth_;
  return outputs;
}

void Translator::translate_operator(Frame& frame, const OperatorInfo& info) {
  const OpRule& rule = *find_rule(info.name);
  const auto is_complex = [&](int64_t tensor) { return tensor != kOmitted && frame.bindings[tensor].imaginary; };
  const bool has_complex = std::ranges::any_of(info.inputs, is_complex);
  if (has_complex && rule.complex == Complex::Refused) fail("it is not supported on complex numbers");
  import.set_scope(info.outputs.empty() ? info.name : short_name(frame.subgraph.tensors[info.outputs[0]]));
  Operator op(*this, frame, info, rule);
  rule.translate(op);
  if (has_complex && rule.complex == Complex::ByParts) {
    op.turn_to_imaginary_part();
    rule.translate(op);
  }
}

Value* Translator::value_of(Frame& frame, int64_t index) {
  const TensorInfo& tensor = frame.subgraph.tensors[index];
  if (tensor.has_other_quantization) fail("{} is quantized by blocks or in a vendor's way", quote(tensor.name));
  Value*& value = frame.bindings[index].value;
  if (value) return value;
  if (tensor.is_external) fail("the data of {} are in another file, which is not supported", quote(tensor.name));
  if (tensor.data.size == 0 && !tensor.sparsity && checked_count(tensor.shape) != 0) {
    throw_damaged(lathe::format("the tensor {} is read before anything has made it", quote(tensor.name)));
  }
  return value = frame.g.constant(widened(file.constant(tensor)), short_name(tensor));
}

}  // namespace lathe::tflite
