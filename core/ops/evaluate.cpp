#include "ops/evaluate.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ops/registry.h"

namespace lathe {
namespace {

using TypeVariables = std::array<DataType, 16>;

TypeVariables check_input_types(const Schema& schema, std::span<const Abstract* const> inputs) {
  TypeVariables variables{};
  // At run time an optional is what it holds, which the early schemas of these ops do not allow.
  if (schema.name.starts_with("Optional")) return variables;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || inputs[i]->kind == ValueKind::Unknown) continue;
    const Abstract& input = *inputs[i];
    const Parameter& parameter = schema.input(i);
    const bool is_typed = input.is_tensor() && input.dtype != DataType::Undefined;
    if (is_typed ? !parameter.allows(input.dtype) : !input.is_tensor() && parameter.allows_only_tensors()) {
      fail("input {} cannot be {}", i, input);
    }
    if (!is_typed || parameter.variable < 0) continue;
    DataType& bound = variables[static_cast<size_t>(parameter.variable)];
    if (bound != DataType::Undefined && bound != input.dtype)
      fail("input {} must be {}, not {}", i, bound, input.dtype);
    bound = input.dtype;
  }
  return variables;
}

Abstract implied_output(const Parameter& parameter, const TypeVariables& variables) {
  if (!parameter.allows_only_tensors()) return {};
  if (std::has_single_bit(parameter.types))
    return Abstract::tensor(static_cast<DataType>(std::countr_zero(parameter.types)));
  return Abstract::tensor(parameter.variable < 0 ? DataType::Undefined
                                                 : variables[static_cast<size_t>(parameter.variable)]);
}

void check_shape(const Abstract& output) {
  if (!output.shape) return;
  if (output.rank() > kMaxRank) fail("a result would have more than {} axes", kMaxRank);
  if (std::ranges::any_of(*output.shape, [](const Dim& dim) { return dim.is_constant() && dim.value() < 0; })) {
    fail("a result would be {}, with a negative size", output);
  }
}

}  // namespace

std::vector<Abstract> infer(const Operation& op, std::span<const Abstract* const> inputs, size_t output_count,
                            InferenceHost& host) {
  const TypeVariables variables = check_input_types(*op.schema, inputs);
  std::vector<Abstract> outputs;
  outputs.reserve(output_count);
  for (size_t i = 0; i < output_count; ++i) outputs.push_back(implied_output(op.schema->output(i), variables));
  Inference call{op, inputs, outputs, host};
  op.def->infer(call);
  std::ranges::for_each(outputs, check_shape);
  return outputs;
}

std::vector<Datum> run_kernel(const Operation& op, std::span<const Datum* const> inputs,
                              std::span<const Abstract> inferred, EvaluationHost& host) {
  if (!op.def->kernel) fail("{} cannot be run", op.op_type);
  // Lazy weights are loaded into copies, so that they are let go after the kernel.
  std::vector<Datum> loaded(inputs.size());
  std::vector<const Datum*> ready(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size() && !op.def->only_reshapes; ++i) {
    if (inputs[i] && inputs[i]->tensor && !inputs[i]->tensor.in_memory()) {
      loaded[i] = inputs[i]->tensor.loaded();
      ready[i] = &loaded[i];
    }
  }
  std::vector<Datum> outputs(inferred.size());
  Evaluation call{op, ready, inferred, outputs, host};
  op.def->kernel(call);
  return outputs;
}

std::vector<Datum> evaluate(const Operation& op, std::span<const Datum* const> inputs, size_t output_count,
                            EvaluationHost& host) {
  std::vector<Abstract> known(inputs.size());
  std::vector<const Abstract*> pointers(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    known[i] = Abstract::of(*inputs[i]);
    pointers[i] = &known[i];
  }
  InferenceHost no_analysis;
  return run_kernel(op, inputs, infer(op, pointers, output_count, no_analysis), host);
}

std::vector<Abstract> infer_on_tensors(const Operation& op, std::span<const Tensor> inputs, size_t output_count) {
  std::vector<Abstract> known(inputs.size());
  std::vector<const Abstract*> pointers(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) pointers[i] = &(known[i] = Abstract::of(inputs[i]));
  }
  InferenceHost no_analysis;
  return infer(op, pointers, output_count, no_analysis);
}

std::vector<Tensor> run_on_tensors(const Operation& op, std::span<const Tensor> inputs,
                                   std::span<const Abstract> inferred) {
  const std::vector<Datum> data(inputs.begin(), inputs.end());
  std::vector<const Datum*> pointers;
  pointers.reserve(data.size());
  for (const Datum& datum : data) pointers.push_back(datum.tensor ? &datum : nullptr);
  EvaluationHost no_executor;
  std::vector<Tensor> outputs;
  for (Datum& output : run_kernel(op, pointers, inferred, no_executor)) outputs.push_back(std::move(output.tensor));
  return outputs;
}

Tensor apply(std::string_view op_type, const std::vector<Tensor>& inputs, Attributes attributes) {
  const Operation op = make_operation(op_type, std::move(attributes));
  return run_on_tensors(op, inputs, infer_on_tensors(op, inputs, 1))[0];
}

}  // namespace lathe
