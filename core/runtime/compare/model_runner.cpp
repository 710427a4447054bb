#include "runtime/compare/model_runner.h"

#include "ops/op.h"
#include "support/error.h"

namespace lathe {
namespace {

// Packed weights take 4 bytes an element, and WebAssembly has 4 GiB.
constexpr int64_t kMaxCachedElements = sizeof(size_t) == 4 ? int64_t{160} << 20 : int64_t{512} << 20;

int64_t count_weight_elements(const Graph& graph) {
  int64_t count = 0;
  for (const Value* value : graph.initializers()) count += value->initializer.count();
  for (const Node& node : graph) {
    if (node.is("Constant") && node.output()) count += node.output()->abstract.constant.count();
    for (const Graph* subgraph : node.subgraphs()) count += count_weight_elements(*subgraph);
  }
  return count;
}

bool is_missing_kernel(const Model& model, const Error& error) {
  bool is_found = false;
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](const Node& node) {
      is_found = is_found || (!node.callee && !(node.def && node.def->kernel) && to_string(node) == error.node);
    });
  }
  return is_found;
}

}  // namespace

ModelRunner::ModelRunner(Model& model, std::vector<size_t> input_indices, Values default_inputs)
    : model_(model),
      input_indices_(std::move(input_indices)),
      default_inputs_(std::move(default_inputs)),
      is_large_(count_weight_elements(*model.graph) > kMaxCachedElements) {}

std::vector<Datum> ModelRunner::arrange_inputs(const TrialInputs& trial) const {
  std::vector<Datum> inputs(trial.required.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[input_indices_[i]] = trial.required[i];
  inputs.append_range(trial.overrides);
  return inputs;
}

std::optional<std::vector<Datum>> ModelRunner::run(const TrialInputs& trial,
                                                   const std::optional<Perturbation>& perturbation) {
  if (!executor_ || has_overrides_ == trial.overrides.empty()) {
    has_overrides_ = !trial.overrides.empty();
    executor_.reset();
    executor_ = std::make_unique<Executor>(
        model_, RunOptions{.threads = 0, .overridden_inputs = has_overrides_ ? default_inputs_ : Values()});
  }
  try {
    const std::vector<Datum> inputs = arrange_inputs(trial);
    return perturbation ? executor_->run_perturbed(inputs, *perturbation) : executor_->run(inputs);
  } catch (const Error& error) {
    if (is_missing_kernel(model_, error)) throw;
    error_message_ = in_one_line(error);
    return std::nullopt;
  }
}

Subject ModelRunner::release_as_subject(const TrialInputs& trial) {
  executor_.reset();
  return {model_, arrange_inputs(trial), trial.overrides.empty() ? Values() : default_inputs_};
}

void ModelRunner::trim_memory() {
  if (is_large_) executor_.reset();
}

}  // namespace lathe
