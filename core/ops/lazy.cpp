#include "ops/lazy.h"

#include <algorithm>

#include "kernels/strided.h"
#include "ops/common.h"
#include "ops/evaluate.h"
#include "ops/registry.h"

namespace lathe {
namespace {

// A recipe runs its inputs' recipes again each time, so a long or forking chain is cut short.
constexpr int kMaxSteps = 24;

int steps_of(const std::vector<Tensor>& inputs) {
  int steps = 1;
  for (const Tensor& input : inputs) steps += input ? input.recipe_steps() : 0;
  return steps;
}

}  // namespace

bool folds_lazily(const Operation& op, const std::vector<Tensor>& inputs) {
  if (op.def->only_reshapes) return true;
  if (inputs.empty() || steps_of(inputs) > kMaxSteps) return false;
  // Integers can be divided by zero, and strings be no numbers.
  const auto is_harmless = [](const Tensor& input) { return !input || is_float(input.dtype()); };
  return op.is("Transpose") || (op.def->elementwise && std::ranges::all_of(inputs, is_harmless));
}

std::vector<Tensor> fold(const Operation& op, const std::vector<Tensor>& inputs, size_t output_count) {
  const std::vector<Abstract> inferred = infer_on_tensors(op, inputs, output_count);
  const DataType type = inferred[0].dtype;
  const auto dims = inferred[0].static_shape();
  const bool is_large = output_count == 1 && dims && element_count(*dims) > kMaxEagerElements;
  if (!is_large || op.def->only_reshapes || !(is_float(type) || op.is("Transpose")) || !folds_lazily(op, inputs)) {
    return run_on_tensors(op, inputs, inferred);
  }
  if (op.is("Transpose")) return {lazy_transpose(inputs[0], transpose_perm(op, inputs[0].rank()))};
  return {Tensor::from_recipe(
      type, *dims, {.compute = [=] { return run_on_tensors(op, inputs, inferred)[0]; }, .steps = steps_of(inputs)})};
}

Tensor fold(std::string_view op_type, const std::vector<Tensor>& inputs, Attributes attributes) {
  return fold(make_operation(op_type, std::move(attributes)), inputs)[0];
}

}  // namespace lathe
