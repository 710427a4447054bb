#include "formats/tflite/nodes.h"

#include <algorithm>
#include <cmath>

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe::tflite {
namespace {

bool has_one_byte(DataType type) { return type == DataType::Int8 || type == DataType::Uint8; }

Ints parameter_dims(const Quantization& quantization) {
  return quantization.scales.size() == 1 ? Ints() : Ints{std::ssize(quantization.scales)};
}

Value* scales_of(ImportGraph& g, const Quantization& quantization) {
  return g.constant(Tensor::of(parameter_dims(quantization), quantization.scales), "scale");
}

Value* zero_points_of(ImportGraph& g, const Quantization& quantization, DataType type) {
  return g.constant(from_integers(type, parameter_dims(quantization), quantization.zero_points), "zero_point");
}

Attributes axis_attribute(const Value& x, const Quantization& quantization) {
  if (quantization.scales.size() == 1) return {};
  if (never_equal(x.abstract.dim(quantization.axis), std::ssize(quantization.scales))) {
    fail("{} scales do not fit axis {} of {}", quantization.scales.size(), quantization.axis, x.abstract);
  }
  return {{"axis", quantization.axis}};
}

// Scales or zero points, shaped so that they broadcast along their axis of `x`.
Value* lined_up(ImportGraph& g, Value* parameters, const Value& x, const Quantization& quantization) {
  if (axis_attribute(x, quantization).empty()) return parameters;
  return g.unsqueeze(parameters, count_up(1, rank_of(x) - quantization.axis));
}

bool has_zero_point(const Quantization& quantization) {
  return std::ranges::any_of(quantization.zero_points, [](int64_t zero) { return zero != 0; });
}

Tensor transposed_constant(const Tensor& tensor, const Ints& perm) {
  Ints moved = perm;
  std::erase_if(moved, [&](int64_t axis) { return tensor.dim(axis) == 1; });
  return std::ranges::is_sorted(moved) ? tensor.reshaped(permuted(tensor.dims(), perm)) : lazy_transpose(tensor, perm);
}

Value* with_dims(ImportGraph& g, Value* x, const Ints& dims) {
  if (x->abstract.rank() == std::ssize(dims)) return x;
  if (x->is_constant() && x->initializer.count() == 1) {
    return g.constant(x->initializer.reshaped(Ints(dims.size(), 1)), x->name);
  }
  return g.reshape(x, dims);
}

}  // namespace

Value* dequantize(ImportGraph& g, Value* stored, const Quantization& quantization) {
  const DataType type = stored->dtype();
  Value* scales = scales_of(g, quantization);
  if (has_one_byte(type) || (type == DataType::Int32 && !has_zero_point(quantization))) {
    Value* zero_points = has_one_byte(type) ? zero_points_of(g, quantization, type) : nullptr;
    return g.op("DequantizeLinear", {stored, scales, zero_points}, axis_attribute(*stored, quantization));
  }
  Value* levels = g.cast(stored, DataType::Float);
  if (has_zero_point(quantization)) {
    levels =
        g.op("Sub", {levels, lined_up(g, zero_points_of(g, quantization, DataType::Float), *stored, quantization)});
  }
  return g.op("Mul", {levels, lined_up(g, scales, *stored, quantization)});
}

Value* quantize(ImportGraph& g, Value* real, const Quantization& quantization, DataType type) {
  Value* scales = scales_of(g, quantization);
  if (has_one_byte(type)) {
    return g.op("QuantizeLinear", {real, scales, zero_points_of(g, quantization, type)},
                axis_attribute(*real, quantization));
  }
  if (type != DataType::Int16 && type != DataType::Int32) fail("quantizing to {} is not supported", type);
  Value* levels = g.op("Round", {g.op("Div", {real, lined_up(g, scales, *real, quantization)})});
  if (has_zero_point(quantization)) {
    levels = g.op("Add", {levels, lined_up(g, zero_points_of(g, quantization, DataType::Float), *real, quantization)});
  }
  const float limit = std::ldexp(1.0F, *bit_width(type) - 1);
  return g.cast(clip(g, levels, -limit, std::floor(std::nextafter(limit, 0.0F))), type);
}

Value* transposed(ImportGraph& g, Value* x, const Ints& perm) {
  if (rank_of(*x) != std::ssize(perm)) fail("{} must have {} axes", x->abstract, perm.size());
  if (std::ranges::is_sorted(perm)) return x;
  if (x->is_constant()) return g.constant(transposed_constant(x->initializer, perm), x->name);
  const Node* maker = x->producer();
  const bool is_widened =
      maker && (maker->is("DequantizeLinear") || (maker->is("Cast") && maker->input(0)->is_constant()));
  if (!is_widened || !maker->input(0)->shape()) return g.transpose(x, perm);
  Values inputs = maker->inputs();
  inputs[0] = transposed(g, inputs[0], perm);
  Operation widening = *maker;
  if (widening.has("axis")) {
    widening.set({"axis", int64_t{std::ranges::find(perm, maker->integer("axis")) - perm.begin()}});
  }
  return g.op(widening.op_type, inputs, widening.attributes);
}

Ints distinct_axes(const Value& x, Ints axes) {
  for (int64_t& axis : axes) axis = axis_of(x, axis);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

Value* activation_of(ImportGraph& g, Value* x, int code) {
  switch (code) {
    case kNoActivation: return x;
    case kRelu: return is_float(x->dtype()) ? g.op("Relu", {x}) : g.op("Max", {x, like(g, x, 0)});
    case kReluAroundZero: return clip(g, x, -1, 1);
    case kRelu6: return clip(g, x, 0, 6);
    case kTanh: return g.op("Tanh", {x});
    default: fail("its activation function {} is not supported", code);
  }
}

Value* as_scalar(ImportGraph& g, Value* x) { return with_dims(g, x, {}); }
Value* as_vector(ImportGraph& g, Value* x) { return with_dims(g, x, {-1}); }

// A Pad would do the same, but inference would not see that the number of rows is fixed.
Value* fill_rows(ImportGraph& g, Value* x, Value* rows) {
  Value* filler = zeros(g, x->dtype(), g.concat({rows, g.sizes(x, 1, rank_of(*x))}, 0));
  return g.op("Slice", {g.concat({x, filler}, 0), g.list({0}), rows, g.list({0})});
}

}  // namespace lathe::tflite
