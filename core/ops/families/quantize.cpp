// Linear quantization and its inverse.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/arrange.h"
#include "ops/axes.h"
#include "ops/pointwise.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Repeats each element along `axis` for its block. The last block may be short.
Tensor spread_blocks(const Tensor& parameter, const Ints& dims, size_t axis, int64_t block) {
  const int64_t length = dims[axis];
  Ints expected = dims;
  expected[axis] = length / block + (length % block != 0 ? 1 : 0);
  if (parameter.dims() != expected)
    fail("blocks of {} in {} need parameters of {}, not {}", block, dims, expected, parameter);
  if (element_count(dims) == 0) return Tensor::allocate(parameter.dtype(), dims);
  Ints blocks(static_cast<size_t>(length));
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = static_cast<int64_t>(i) / block;
  return take(parameter, static_cast<int64_t>(axis), std::move(blocks));
}

// A scale or a zero point in a shape that broadcasts to the first input's.
Tensor spread(const Evaluation& call, const Tensor& parameter) {
  if (parameter.count() == 1) return parameter;
  const Ints& dims = call.input(0).dims();
  const auto axis = static_cast<size_t>(normalize_axis(call.op.integer("axis", 1), std::ssize(dims)));
  const int64_t block = call.op.integer("block_size", 0);
  if (block < 0) fail("the block size cannot be {}", block);
  if (block > 0) return spread_blocks(parameter, dims, axis, block);
  if (parameter.dims() != Ints{dims[axis]}) fail("{} does not fit axis {} of {}", parameter, axis, call.input(0));
  Ints aligned(dims.size(), 1);
  aligned[axis] = dims[axis];
  return parameter.reshaped(std::move(aligned));
}

std::vector<Tensor> data_scale_and_zero(const Evaluation& call) {
  return {call.input(0), spread(call, call.input(1)),
          call.has_input(2) ? spread(call, call.input(2)) : Tensor::scalar(0.0F)};
}

// Rounds to even, shifts by the zero point and saturates. NaN becomes the lowest value, as in ONNX Runtime.
Tensor to_levels(const Tensor& quotients, const Tensor& zero_points, DataType type, bool saturate) {
  std::vector<double> values = to_doubles(quotients);
  const std::vector<double> zeros = to_doubles(zero_points);
  const double levels = std::ldexp(1.0, *bit_width(type)), low = is_signed_integer(type) ? -levels / 2 : 0;
  const bool is_integral = is_integer(type);
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_integral) {
      values[i] = std::min(std::max(low, std::rint(values[i]) + zeros[i]), low + levels - 1);
    } else if (zeros[i] != 0) {
      values[i] += zeros[i];
    }
  }
  return from_doubles(type, quotients.dims(), values, saturate);
}

Tensor quantize(std::vector<Tensor> inputs, DataType type, DataType precision, bool saturate) {
  const Ints dims = inputs[0].dims();
  return map_chunks(std::move(inputs), type, dims, [&](Chunks chunks) {
    const Tensor quotients = combine(cast(chunks[0], precision), cast(chunks[1], precision), precision,
                                     chunks[0].dims(), {.reals = [](double x, double scale) { return x / scale; }});
    return to_levels(quotients, chunks[2], type, saturate);
  });
}

// The attribute `output_dtype`, checked, or else `fallback`.
DataType output_type(const Inference& call, DataType fallback) {
  const DataType type = call.op.data_type("output_dtype", fallback);
  if (type != DataType::Undefined && !call.op.schema->output(0).allows(type)) fail("the result cannot be {}", type);
  return type;
}

void infer_quantize(Inference& call) {
  same_shape_as_input(call);
  call.set_dtype(0, output_type(call, call.has_input(2) ? call.input(2).dtype : DataType::Uint8));
}

// ONNX Runtime divides 16-bit floats in float32.
void run_quantize(Evaluation& call) {
  const DataType precision = call.op.data_type("precision", DataType::Float);
  if (!is_float(precision)) fail("the precision cannot be {}", precision);
  call.set_output(
      0, quantize(data_scale_and_zero(call), call.output_dtype(0), precision, call.op.integer("saturate", 1) != 0));
}

void infer_dequantize(Inference& call) {
  same_shape_as_input(call);
  call.set_dtype(
      0, output_type(call, call.op.domain.empty() && call.op.opset < 19 ? DataType::Float : call.input(1).dtype));
}

void run_dequantize(Evaluation& call) {
  const DataType type = call.output_dtype(0);
  call.set_output(0, map_chunks(data_scale_and_zero(call), type, call.output_dims(0), [&](Chunks chunks) {
                    std::vector<double> values = to_doubles(chunks[0]);
                    const std::vector<double> scales = to_doubles(chunks[1]), zeros = to_doubles(chunks[2]);
                    for (size_t i = 0; i < values.size(); ++i) {
                      values[i] = static_cast<float>(values[i] - zeros[i]) * static_cast<float>(scales[i]);
                    }
                    return from_doubles(type, chunks[0].dims(), values);
                  }));
}

void infer_dynamic_quantize(Inference& call) {
  same_shape_as_input(call);
  call.set_shape(1, Dims());
  call.set_shape(2, Dims());
}

// In float32 throughout: a scale that is off by one bit moves elements to other levels.
void run_dynamic_quantize(Evaluation& call) {
  const Tensor& x = call.input(0);
  float low = 0, high = 0;
  for (const float value : x.values<float>()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const Tensor scale = Tensor::scalar(high == low ? 1.0F : (high - low) / 255);
  const Tensor zero_point =
      quantize({Tensor::scalar(-low), scale, Tensor::scalar(0.0F)}, DataType::Uint8, DataType::Float, true);
  call.set_output(0, quantize({x, scale, zero_point}, DataType::Uint8, DataType::Float, true));
  call.set_output(1, scale);
  call.set_output(2, zero_point);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "QuantizeLinear",
     .infer = infer_quantize,
     .kernel = run_quantize,
     .axes = &axes::kQuantized,
     .precision = Precision::Sensitive},
    {.name = "DequantizeLinear",
     .infer = infer_dequantize,
     .kernel = run_dequantize,
     .axes = &axes::kQuantized,
     .precision = Precision::Sensitive},
    {.name = "QuantizeLinear",
     .domain = kMicrosoft,
     .infer = infer_quantize,
     .kernel = run_quantize,
     .precision = Precision::Sensitive},
    {.name = "DequantizeLinear",
     .domain = kMicrosoft,
     .infer = infer_dequantize,
     .kernel = run_dequantize,
     .precision = Precision::Sensitive},
    {.name = "DynamicQuantizeLinear",
     .infer = infer_dynamic_quantize,
     .kernel = run_dynamic_quantize,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily quantize_ops() { return kOps; }

}  // namespace lathe
