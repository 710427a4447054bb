#include "fuzz/tracer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/evaluate.h"
#include "runtime/fit.h"
#include "support/random.h"
#include "tensor/convert.h"

namespace lathe::fuzz {

Tensor sample(const Value& input, int trial) {
  constexpr std::array<std::array<int64_t, 3>, kTrials> kSizes{{{2, 3, 4}, {3, 5, 2}, {1, 1, 3}, {2, 0, 1}, {2, 3, 4}}};
  const Abstract type = declared_type(input);
  Random random(mix(hash_bytes(bytes_of(input.name)), trial));
  Ints dims;
  for (const Dim& dim : type.shape.value()) {
    const size_t which = dim.is_constant() ? 0 : hash_bytes(bytes_of(dim.as_symbol()->name));
    const size_t named = dim.is_constant() ? 0 : std::string_view("NMK").find(dim.as_symbol()->name);
    dims.push_back(dim.is_constant() ? dim.value() : kSizes.at(trial)[(named < 3 ? named : which) % 3]);
    if (trial == kTrials - 1 && !dim.is_constant() && random.one_in(2)) dims.back() = random.between(1, 2);
  }
  std::vector<double> values(element_count(dims));
  for (double& value : values) {
    if (type.dtype == DataType::Bool) {
      value = values.size() == 1 ? trial % 2 : static_cast<double>(random.between(0, 1));
    } else if (!is_float(type.dtype) || random.one_in(8)) {
      value = static_cast<double>(random.between(is_signed_integer(type.dtype) || is_float(type.dtype) ? -3 : 0, 3));
    } else {
      value = random.uniform(-2, 2);
    }
  }
  return from_doubles(type.dtype, std::move(dims), values);
}

std::vector<Datum> Tracer::run_graph(const Graph& graph, std::vector<Datum> inputs) {
  if (inputs.size() != graph.inputs().size()) fail("a graph is given {} inputs", inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) set(*graph.inputs()[i], std::move(inputs[i]));
  for (const Value* value : graph.initializers()) set(*value, value->initializer.loaded());
  for (const Node& node : graph) run_node(node);
  std::vector<Datum> outputs;
  for (const Value* output : graph.outputs()) outputs.push_back((*this)[*output]);
  return outputs;
}

void Tracer::run_node(const Node& node) {
  if (!node.def && !node.callee) fail("{} does not fit its schema", node);
  // Copies, since a subgraph may make `data_` grow.
  std::vector<Datum> given;
  given.reserve(node.inputs().size());
  std::vector<const Datum*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &given.emplace_back((*this)[*input]) : nullptr);
  std::vector<Datum> outputs =
      node.callee ? run_graph(*node.callee->body, given) : evaluate(node, inputs, node.outputs().size(), *this);
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) set(*node.output(i), std::move(outputs[i]));
  }
}

void Tracer::set(const Value& value, Datum datum) {
  if (observe) observe(value, datum);
  if (value.id() >= data_.size()) data_.resize(value.graph().arena().value_count() * 2);
  data_[value.id()] = std::move(datum);
}

bool is_moderate(const Datum& datum) {
  if (datum.kind != Datum::Kind::Tensor || !is_float(datum.tensor.dtype())) return true;
  const auto is_small = [](double value) { return std::abs(value) <= 300; };
  return datum.tensor.dtype() == DataType::Float ? std::ranges::all_of(datum.tensor.values<float>(), is_small)
                                                 : std::ranges::all_of(to_doubles(datum.tensor), is_small);
}

}  // namespace lathe::fuzz
