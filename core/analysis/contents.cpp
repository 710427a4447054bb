#include "analysis/contents.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/effects.h"
#include "ops/evaluate.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Inputs = std::span<const Abstract* const>;

bool has_at_most(const Abstract& value, int64_t limit) {
  const Dim count = value.count();
  return count.is_constant() && count.value() <= limit;
}

// The result of an approximated op is no fact: `Floor(Log(8192) / Log(2))` is 12 in ONNX Runtime. Constant folding
// computes it where that cannot matter, and float16 arithmetic likewise.
bool has_exact_kernel(const Node& node) {
  return is_foldable(node) && !is_approximated(node) && !is_float16_arithmetic(node);
}

// Nothing if the kernel refuses: the node may be on a path that never runs.
std::vector<Tensor> try_kernel(const Node& node, std::span<const Tensor> data, std::span<const Abstract> inferred) {
  try {
    return run_on_tensors(node, data, inferred);
  } catch (const Error&) {
    return {};
  }
}

void evaluate_constants(const Node& node, Inputs inputs, std::span<Abstract> outputs) {
  const auto is_small_input = [](const Abstract* input) { return !input || input->constant.count() <= kMaxEvaluated; };
  // A size that the rule could not find from constant inputs depends on their data, which also bounds it.
  const auto is_small_output = [](const Abstract& output) {
    return output.is_tensor() && output.shape &&
           (has_at_most(output, kMaxEvaluated) ||
            (!output.static_shape() && output.count().bounds().high <= kMaxEvaluated * kMaxRank));
  };
  if (!std::ranges::all_of(inputs, is_small_input) || !std::ranges::all_of(outputs, is_small_output)) return;
  std::vector<Tensor> data(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) data[i] = inputs[i]->constant;
  }
  const std::vector<Tensor> results = try_kernel(node, data, outputs);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i]) outputs[i] = Abstract::of(results[i]);
  }
}

// Quantizers also wrap the float arithmetic that computes sizes. Those nodes are not folded one by one, but the integer
// that comes out at the end is a constant all the same.
class QuantizedArithmetic {
 public:
  // No tensor unless the value follows from small constants within a few steps.
  Tensor evaluate(const Value& value) {
    if (!has_at_most(value.abstract, kMaxElements)) return {};
    if (value.abstract.constant) return value.abstract.constant;
    if (const auto found = results_.find(value.id()); found != results_.end()) return found->second;
    const Node* node = value.producer();
    if (!node || node->outputs().size() != 1 || --steps_left_ < 0) return {};
    if (!has_exact_kernel(*node) && !marks_quantization(*node)) return {};
    return results_[value.id()] = evaluate(*node, value.abstract);
  }

  Tensor evaluate(const Node& node, const Abstract& output) {
    std::vector<Tensor> data;
    for (const Value* input : node.inputs()) {
      data.push_back(input ? evaluate(*input) : Tensor());
      if (input && !data.back()) return {};
    }
    const std::vector<Tensor> results = try_kernel(node, data, std::span(&output, 1));
    return results.empty() ? Tensor() : results[0];
  }

 private:
  std::map<uint32_t, Tensor> results_;
  int steps_left_ = 256;
};

// Each moved element is stood in for by its position in one list, which the kernel then moves in its place.
void move_symbols(const Node& node, Inputs inputs, std::span<Abstract> outputs) {
  if (!std::ranges::all_of(outputs, [](const Abstract& output) { return has_at_most(output, kMaxElements); })) return;
  Dims pool;
  std::vector<Tensor> data(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    if (!node.def->moves.contains(i)) {
      if (!inputs[i]->constant) return;
      data[i] = inputs[i]->constant;
      continue;
    }
    const auto elements = inputs[i]->elements();
    const auto dims = inputs[i]->static_shape();
    if (!elements || !dims) return;
    Ints positions(elements->size());
    std::iota(positions.begin(), positions.end(), std::ssize(pool));
    pool.insert(pool.end(), elements->begin(), elements->end());
    data[i] = Tensor::of(*dims, positions);
  }
  std::vector<Abstract> stand_ins;
  for (const Abstract& output : outputs) stand_ins.push_back(Abstract::tensor(DataType::Int64, output.shape));
  const std::vector<Tensor> results = try_kernel(node, data, stand_ins);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) continue;
    Dims elements;
    for (const int64_t position : results[i].values<int64_t>()) elements.push_back(pool.at(position));
    outputs[i].set_elements(std::move(elements));
  }
}

}  // namespace

bool is_float16_arithmetic(const Node& node) {
  return node.def && node.input(0) && node.input(0)->dtype() == DataType::Float16 && node.def->moves.empty() &&
         !node.is("Cast") && !node.is("CastLike");
}

void follow_contents(const Node& node, Inputs inputs, std::span<Abstract> outputs) {
  if (outputs[0].constant) return;
  if (std::ranges::all_of(inputs, [](const Abstract* input) { return !input || input->constant; })) {
    if (has_exact_kernel(node)) evaluate_constants(node, inputs, outputs);
  } else if (outputs[0].symbolic) {
    return;
  } else if (node.is("Cast") && is_float(inputs[0]->dtype) && is_integer(outputs[0].dtype)) {
    if (const Tensor sizes = QuantizedArithmetic().evaluate(node, outputs[0])) outputs[0] = Abstract::of(sizes);
  } else if (node.def->only_reshapes) {
    if (inputs[0]->symbolic && outputs[0].count() == inputs[0]->count()) outputs[0].set_elements(*inputs[0]->symbolic);
  } else if (!node.def->moves.empty() && is_foldable(node)) {
    const bool has_symbols =
        std::ranges::any_of(inputs, [](const Abstract* input) { return input && input->symbolic; });
    if (has_symbols || is_integer(outputs[0].dtype)) move_symbols(node, inputs, outputs);
  }
}

}  // namespace lathe
