#include "ops/composite.h"

#include <algorithm>
#include <numeric>

#include "kernels/doubles.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/evaluate.h"
#include "ops/registry.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Fixed, so that a later version of a standard op does not change the ops that are defined by it.
constexpr int kStandardOpset = 21;

bool is_channels_last(const Operation& op) { return op.flag("channels_last") || op.op_type.starts_with("Nhwc"); }

// The permutation that moves the last axis to index 1.
Ints get_channels_first_perm(size_t rank) {
  if (rank < 3) fail("input 0 has rank {}, but must have rank 3 or more", rank);
  Ints perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  std::rotate(perm.begin() + 1, perm.end() - 1, perm.end());
  return perm;
}

}  // namespace

Shape infer_standard_shape(const Inference& call, std::string_view op_type, std::vector<Shape> input_shapes) {
  if (Shape& data = input_shapes[0]; data && is_channels_last(call.op)) {
    data = permuted(*data, get_channels_first_perm(data->size()));
  }
  std::vector<Abstract> inputs(input_shapes.size());
  std::vector<const Abstract*> pointers(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    pointers[i] = &(inputs[i] = Abstract::tensor(DataType::Undefined, std::move(input_shapes[i])));
  }
  Shape shape = infer(make_operation(op_type, call.op.attributes, kStandardOpset), pointers, 1, call.host)[0].shape;
  if (shape && is_channels_last(call.op)) shape = permuted(*shape, inverse(get_channels_first_perm(shape->size())));
  return shape;
}

Tensor run_standard_op(const Evaluation& call, std::string_view op_type, std::vector<Tensor> inputs) {
  const Ints perm = is_channels_last(call.op) ? get_channels_first_perm(inputs[0].dims().size()) : Ints();
  if (!perm.empty()) inputs[0] = transpose(inputs[0], perm);
  const Operation op = make_operation(op_type, call.op.attributes, kStandardOpset);
  const Tensor output = run_on_tensors(op, inputs, infer_on_tensors(op, inputs, 1))[0];
  return perm.empty() ? output : transpose(output, inverse(perm));
}

std::vector<Tensor> get_inputs(const Evaluation& call, size_t first, size_t last) {
  std::vector<Tensor> inputs;
  for (size_t i = first; i < last; ++i) inputs.push_back(call.has_input(i) ? call.input(i) : Tensor());
  return inputs;
}

Tensor get_scalar_input(const Evaluation& call, size_t index) {
  const Tensor& input = call.input(index);
  if (input.count() != 1) fail("input {} is {}, but must have one element", index, input);
  return input.reshaped({});
}

Quantized quantize_dynamically(const Tensor& x) {
  const Operation op = make_operation("DynamicQuantizeLinear");
  const std::span inputs(&x, 1);
  const std::vector<Tensor> outputs = run_on_tensors(op, inputs, infer_on_tensors(op, inputs, 3));
  return {outputs[0], outputs[1], outputs[2]};
}

Tensor multiply_quantized(const Quantized& a, const Quantized& b) {
  const Tensor sums = apply("MatMulInteger", {a.data, b.data, a.zero_point, b.zero_point});
  Doubles values = to_doubles(sums);
  for (const Tensor& scale : {a.scale, b.scale}) {
    multiply_per_channel(values, scale.count() == 1 ? to_doubles(scale) : spread_doubles(scale, sums.dims()), 1);
  }
  return Tensor::of(sums.dims(), values);
}

}  // namespace lathe
