#include "ops/op.h"

#include "ir/graph.h"
#include "tensor/convert.h"

namespace lathe {

std::vector<Abstract> InferenceHost::infer_graph(Graph& graph, std::span<const Abstract> /*inputs*/, bool /*runs*/) {
  return std::vector<Abstract>(graph.outputs().size());
}

const Abstract& Inference::input(size_t i) const {
  static const Abstract unknown;
  return has_input(i) ? *inputs[i] : unknown;
}

Dims Inference::shape_of(size_t i, int64_t rank) const {
  const Abstract& value = input(i);
  if (rank < 0 || rank > kMaxRank) fail("input {} cannot have {} axes", i, rank);
  if (!value.shape) return Dims(static_cast<size_t>(rank));
  if (value.rank() != rank) fail("input {} is {}, but must have {} axes", i, value, rank);
  return *value.shape;
}

void Inference::set_output(size_t i, Abstract value) {
  if (i < outputs.size()) outputs[i] = std::move(value);
}

void Inference::set_shape(size_t i, Shape shape) {
  if (i >= outputs.size()) return;
  outputs[i].kind = ValueKind::Tensor;
  outputs[i].shape = std::move(shape);
}

void Inference::set_dtype(size_t i, DataType dtype) {
  if (i >= outputs.size()) return;
  outputs[i].kind = ValueKind::Tensor;
  outputs[i].dtype = dtype;
}

Dim Inference::require_equal(const Dim& a, const Dim& b, std::string_view what) const {
  if (a == b) return a;
  if (never_equal(a, b)) {
    std::vector<std::string> operands;
    for (const Abstract* operand : inputs) {
      if (operand) operands.push_back(to_string(*operand));
    }
    throw Error("cannot take " + join(operands, " and "),
                escape_controls(lathe::format("{} differ: {} and {}", what, a, b)));
  }
  if (a.is_known() && b.is_known()) host.learn_equal(a, b);
  return better(a, b);
}

std::vector<Datum> EvaluationHost::run_graph(const Graph& /*graph*/, std::vector<Datum> /*inputs*/) {
  fail("a subgraph runs only in the executor");
}

double EvaluationHost::random() { fail("random numbers are drawn only in the executor"); }

const Tensor& Evaluation::input(size_t i) const {
  if (!has_input(i) || inputs[i]->kind != Datum::Kind::Tensor) fail("input {} must be a tensor", i);
  return inputs[i]->tensor;
}

DataType Evaluation::output_dtype(size_t i) const {
  if (inferred[i].dtype == DataType::Undefined) fail("the type of output {} does not follow from the inputs", i);
  return inferred[i].dtype;
}

Ints Evaluation::output_dims(size_t i) const {
  auto dims = inferred[i].static_shape();
  if (!dims) fail("the shape of output {} does not follow from the inputs", i);
  return *std::move(dims);
}

Tensor& Evaluation::allocate(size_t i) {
  outputs[i] = Tensor::allocate(output_dtype(i), output_dims(i));
  return outputs[i].tensor;
}

void Evaluation::set_doubles(size_t i, std::span<const double> values) {
  if (i < outputs.size()) outputs[i] = from_doubles(output_dtype(i), output_dims(i), values);
}

void Evaluation::set_integers(size_t i, std::span<const int64_t> values) {
  if (i < outputs.size()) outputs[i] = from_integers(output_dtype(i), output_dims(i), values);
}

void Evaluation::set_output(size_t i, Datum value) {
  if (i < outputs.size()) outputs[i] = std::move(value);
}

}  // namespace lathe
