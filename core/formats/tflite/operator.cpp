#include "formats/tflite/operator.h"

#include <algorithm>

#include "formats/tflite/nodes.h"

namespace lathe::tflite {
namespace {

Ints clamped(Ints numbers) {
  // Past any size, so that sums of a few cannot overflow.
  for (int64_t& number : numbers) number = std::clamp(number, -kMaxSize, kMaxSize);
  return numbers;
}

}  // namespace

Operator::Operator(Translator& translator, Frame& frame, const OperatorInfo& info, const OpRule& rule)
    : translator(translator),
      g(frame.g),
      info(info),
      options(info.options),
      rule(rule),
      frame_(frame),
      first_new_value_(frame.g.graph().arena().value_count()) {}

int64_t Operator::input_index(size_t i) const {
  if (!has_input(i)) fail("it lacks input {}", i);
  return info.inputs[i];
}

int64_t Operator::output_index(size_t i) const {
  if (i >= output_count()) fail("it lacks output {}", i);
  return info.outputs[i];
}

Value* Operator::stored(size_t i) {
  Value* imaginary = input_binding(i).imaginary;
  return is_imaginary_ && imaginary ? imaginary : translator.value_of(frame_, input_index(i));
}

Value* Operator::stored_zero(size_t i) {
  const Quantization& quantization = input_info(i).quantization;
  if (!quantization || quantization.zero_points[0] == 0) return nullptr;
  return like(g, stored(i), static_cast<double>(quantization.zero_points[0]));
}

Value* Operator::as_real(size_t i, Value* moved) {
  const Quantization& quantization = input_info(i).quantization;
  // Wider integers are indices and sizes, whatever scale they have been left with.
  const bool is_quantized = quantization && is_integer(moved->dtype()) && bit_width(moved->dtype()) <= 16;
  return is_quantized ? dequantize(g, moved, quantization) : moved;
}

Value* Operator::dequantized(size_t i) {
  const Quantization& quantization = input_info(i).quantization;
  return quantization && is_integer(stored(i)->dtype()) ? dequantize(g, stored(i), quantization) : stored(i);
}

Value* Operator::channels_first(size_t i) {
  const int64_t rank = rank_of(*stored(i));
  if (rank < 3) fail("input {} is {}, which is no image", i, stored(i)->abstract);
  return transposed(g, real(i), moving_axis(rank, rank - 1, 1));
}

Value* Operator::weights(size_t i) {
  Quantization quantization = input_info(i).quantization;
  if (!quantization || input_info(0).quantization || input_info(i).type != DataType::Uint8) return real(i);
  std::ranges::fill(quantization.zero_points, 0);
  return dequantize(g, symmetric_levels(i), quantization);
}

Value* Operator::symmetric_levels(size_t i) {
  if (stored(i)->dtype() != DataType::Uint8) return stored(i);
  TensorInfo tensor = input_info(i);
  tensor.type = DataType::Int8;
  if (tensor.data.size == 0) return g.cast(stored(i), tensor.type);
  return g.constant(translator.file.constant(tensor), short_name(tensor));
}

Value* Operator::bias(size_t i, size_t data, size_t weights) {
  if (!has_input(i)) return nullptr;
  Value* bias = stored(i);
  if (rank_of(*bias) != 1) bias = g.reshape(bias, Ints{-1});
  if (is_float(bias->dtype())) return bias;
  const Quantization& of_data = input_info(data).quantization;
  Quantization product{input_info(weights).quantization.scales};
  if (!of_data || !product) fail("its bias is {}, but its other inputs are not quantized", bias->abstract);
  for (float& scale : product.scales) scale *= of_data.scales[0];
  product.zero_points.resize(product.scales.size());
  return dequantize(g, bias, product);
}

Values Operator::joined_inputs() {
  bool are_alike = true;
  for (size_t i = 0; i < input_count(); ++i) are_alike &= input_info(i).quantization == output_info().quantization;
  Values inputs;
  for (size_t i = 0; i < input_count(); ++i) inputs.push_back(are_alike ? stored(i) : real(i));
  if (inputs.empty()) fail("it has no inputs");
  return inputs;
}

Value* Operator::indices(size_t i) {
  Value* value = stored(i);
  if (!is_integer(value->dtype())) fail("input {} is {}, but must hold integers", i, value->abstract);
  if (value->is_constant() && value->initializer.count() <= kMaxElements) {
    return g.constant(Tensor::of(value->initializer.dims(), integers(i)), short_name(input_info(i)));
  }
  return g.cast(value, DataType::Int64);
}

Ints Operator::integers(size_t i) {
  const auto numbers = stored(i)->abstract.integers();
  if (!numbers) fail("input {} ({}) must be a few constant integers", i, quote(short_name(input_info(i))));
  return clamped(*numbers);
}

int64_t Operator::integer(size_t i) {
  const Ints numbers = integers(i);
  if (numbers.size() != 1) fail("input {} is {}, but must be one number", i, numbers);
  return numbers[0];
}

int64_t Operator::size(size_t i, int64_t axis) {
  const Value& value = *stored(i);
  axis = axis_of(value, axis);
  if (const Dim inferred = value.abstract.dim(axis); inferred.is_constant()) return inferred.value();
  const Ints& declared = input_info(i).signature;
  if (std::ssize(declared) != rank_of(value) || declared[axis] < 0) {
    fail("axis {} of input {} must have a fixed size", axis, i);
  }
  return declared[axis];
}

Value* Operator::as_stored(size_t i, Value* result) {
  const TensorInfo& tensor = output_info(i);
  const bool is_quantized = tensor.quantization && is_float(result->dtype());
  return is_quantized ? quantize(g, result, tensor.quantization, tensor.type) : result;
}

void Operator::set(Value* result, size_t i) {
  const TensorInfo& tensor = output_info(i);
  result = as_stored(i, result);
  // What follows may need the rank, which the converter knew better than inference does.
  if (!result->shape() && !tensor.shape.empty()) result->abstract.shape = Dims(tensor.shape.size());
  if (result->id() >= first_new_value_) translator.import.rename(*result, short_name(tensor));
  (is_imaginary_ ? output_binding(i).imaginary : output_binding(i).value) = result;
}

// Quantized first, since runtimes fuse an op with the QuantizeLinear right after it.
void Operator::set_channels_last(Value* result) {
  const int64_t rank = rank_of(*result);
  set(g.transpose(as_stored(0, result), moving_axis(rank, 1, rank - 1)));
}

void translate_directly(Operator& op) {
  Values inputs;
  for (size_t i = 0; i < op.input_count(); ++i) inputs.push_back(op.real(i));
  op.set(op.g.op(op.rule.onnx, inputs));
}

}  // namespace lathe::tflite
