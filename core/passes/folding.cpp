#include "passes/folding.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "analysis/contents.h"
#include "analysis/effects.h"
#include "ops/lazy.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// The most work that one rewrite may do.
constexpr int64_t kMaxWork = int64_t{1} << 26;

std::optional<int64_t> static_count(const Value& value) {
  const auto dims = value.abstract.static_shape();
  return dims && value.abstract.is_tensor() && value.dtype() != DataType::Undefined ? checked_count(*dims)
                                                                                    : std::nullopt;
}

// In elements read and written. A recipe costs nothing now, but its result must fit in memory when it runs.
int64_t work_of(const Node& node, const std::vector<Tensor>& inputs) {
  if (node.def->only_reshapes || (node.is("Transpose") && folds_lazily(node, inputs))) return 0;
  double elements = 0;
  // For a matrix product, the multiplications are the root of the product of the three sizes.
  double product = 1;
  for (const Values* values : {&node.inputs(), &node.outputs()}) {
    for (const Value* value : *values) {
      const auto count = static_cast<double>(value ? static_count(*value).value_or(0) : 0);
      elements += count;
      if (value && value->abstract.rank() > 1) product *= count;
    }
  }
  if (node.def->precision == Precision::Gains) elements += std::sqrt(product) / 16;
  if (folds_lazily(node, inputs)) elements /= 4;
  return static_cast<int64_t>(std::min(elements, kMaxWork + 1.0));
}

bool has_constant_inputs(const Node& node) {
  return std::ranges::all_of(node.inputs(), [](const Value* input) { return !input || input->abstract.constant; });
}

// Whether float16 arithmetic on constants continues after `value`.
bool feeds_constant_arithmetic(const Value& value) {
  const auto will_be_constant = [&](const Value* input) {
    return !input || input == &value || input->abstract.constant ||
           (input->producer() && has_constant_inputs(*input->producer()));
  };
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    return is_float16_arithmetic(*use.node) && std::ranges::all_of(use.node->inputs(), will_be_constant);
  });
}

// Whether `result` is what the node computes from `inputs` in float32 too. False for large tensors, which stay unread.
bool is_exact_in_float16(const Node& node, std::vector<Tensor> inputs, const Tensor& result) {
  if (result.dtype() != DataType::Float16) return true;
  for (Tensor& input : inputs) {
    if (input && std::max(input.count(), result.count()) > kMaxEvaluated) return false;
    if (input && input.dtype() == DataType::Float16) input = cast(input.loaded(), DataType::Float);
  }
  return same_bits(cast(fold(node, inputs, node.outputs().size())[0].loaded(), DataType::Float),
                   cast(result.loaded(), DataType::Float));
}

}  // namespace

bool can_fold(const Node& node) {
  return is_foldable(node) && !is_kept(node) &&
         std::ranges::all_of(node.outputs(), [](const Value* output) { return !output || static_count(*output); });
}

Outcome fold_nodes(std::span<Node* const> nodes, Rewriter& rw) {
  std::unordered_map<const Value*, Tensor> computed;
  const auto tensors_of = [&](const Values& values) {
    std::vector<Tensor> tensors;
    for (const Value* value : values) {
      tensors.push_back(!value ? Tensor() : value->abstract.constant ? value->abstract.constant : computed[value]);
      if (value && !tensors.back()) return std::optional<std::vector<Tensor>>();
    }
    return std::optional(std::move(tensors));
  };
  int64_t work = 0;
  for (const Node* node : nodes) {
    if (tensors_of(node->outputs())) continue;
    const auto inputs = tensors_of(node->inputs());
    if (!inputs) return rw.decline("an input of {} is not constant", *node);
    if (is_approximated(*node)) rw.require_rounding_tolerance(*node->output());
    work += work_of(*node, *inputs);
    if (work > kMaxWork) return rw.decline("it is past the limit of what is folded");
    std::vector<Tensor> results = fold(*node, *inputs, node->outputs().size());
    if (is_float16_arithmetic(*node) && node->output() && !is_exact_in_float16(*node, *inputs, results[0])) {
      if (feeds_constant_arithmetic(*node->output())) {
        return rw.decline("{} is inexact in float16, and runtimes differ in rounding it before the next op",
                          quote(node->output()->name));
      }
      rw.require_rounding_tolerance(*node->output());
    }
    for (size_t i = 0; i < results.size(); ++i) computed[node->output(i)] = std::move(results[i]);
    if (!tensors_of(node->outputs())) return rw.decline("an output of {} is not computed", *node);
  }
  const std::unordered_set<const Node*> folded(nodes.begin(), nodes.end());
  Outcome outcome = Outcome::Declined;
  for (Node* node : nodes) {
    rw.insert_before(*node);
    for (Value* output : node->outputs()) {
      if (!output || std::ranges::all_of(output->uses(), [&](Use use) { return folded.contains(use.node); })) continue;
      if (rw.replace(*output, rw.constant((*tensors_of({output}))[0])) == Outcome::Rewritten)
        outcome = Outcome::Rewritten;
    }
  }
  return outcome == Outcome::Rewritten ? outcome : rw.decline("nothing reads it");
}

}  // namespace lathe
