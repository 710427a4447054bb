// Building blocks for ops that are defined in terms of standard ones, such as ONNX Runtime's fused and quantized ops.
#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

namespace lathe {

// The first output of the standard op `op_type` with the attributes of the calling op. If that op has `channels_last`
// or is an Nhwc op, the first input and the output have their channels on the last axis.
Shape infer_standard_shape(const Inference& call, std::string_view op_type, std::vector<Shape> input_shapes);
Tensor run_standard_op(const Evaluation& call, std::string_view op_type, std::vector<Tensor> inputs);

// The inputs from `first` up to `last`, with `Tensor()` for each omitted one.
std::vector<Tensor> get_inputs(const Evaluation& call, size_t first, size_t last);
// An input that must have one element, with rank 0.
Tensor get_scalar_input(const Evaluation& call, size_t index);

struct Quantized {
  Tensor data;
  Tensor scale;
  Tensor zero_point;  // `Tensor()` for zero.
};

// The outputs of DynamicQuantizeLinear.
Quantized quantize_dynamically(const Tensor& x);
// The MatMul of the real values of `a` and `b`, in double. Both scales broadcast to the result.
Tensor multiply_quantized(const Quantized& a, const Quantized& b);

}  // namespace lathe
