#include "ops/operands.h"

#include "ir/graph.h"

namespace lathe {

std::optional<Dims> integer_list(const Abstract& value) {
  const auto numbers = value.integers();
  return numbers ? to_dims(*numbers) : value.elements();
}

Dim only_element(const Abstract& value) { return value.count() == 1 ? value.elements()->front() : Dim(); }

Operands::Operands(const Inference& call)
    : op(call.op), output_count(call.outputs.size()), inputs_(call.inputs.begin(), call.inputs.end()) {}

Operands::Operands(const Evaluation& call)
    : op(call.op), output_count(call.outputs.size()), data_(call.inputs.size()), inputs_(call.inputs.size()) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (call.has_input(i)) inputs_[i] = &(data_[i] = Abstract::of(*call.inputs[i]));
  }
}

Operands::Operands(const Node& node) : op(node), output_count(node.outputs().size()) {
  for (const Value* value : node.inputs()) inputs_.push_back(value ? &value->abstract : nullptr);
}

const Abstract& Operands::input(size_t i) const {
  static const Abstract unknown;
  return has_input(i) ? *inputs_[i] : unknown;
}

std::optional<Dims> Operands::list(std::string_view name, size_t index) const {
  return has_input(index) ? integer_list(input(index)) : to_dims(op.integers(name));
}

std::optional<Ints> Operands::numbers(std::string_view name, size_t index) const {
  const auto elements = list(name, index);
  return elements ? to_constants(*elements) : std::nullopt;
}

}  // namespace lathe
