// One operator of the file, as the function that translates it sees it.
//
// A quantized op is its float form between DequantizeLinear and QuantizeLinear nodes: `real` adds the former and `set`
// the latter. An op that only moves elements takes them as they are `stored`.
#pragma once

#include "formats/tflite/nodes.h"
#include "formats/tflite/translator.h"
#include "support/error.h"

namespace lathe::tflite {

class Operator {
 public:
  Operator(Translator& translator, Frame& frame, const OperatorInfo& info, const OpRule& rule);

  size_t input_count() const { return info.inputs.size(); }
  size_t output_count() const { return info.outputs.size(); }
  bool has_input(size_t i) const { return i < input_count() && info.inputs[i] != kOmitted; }
  // All that take an index throw an `Error` if there is no such input or output.
  const TensorInfo& input_info(size_t i) const { return frame_.subgraph.tensors[input_index(i)]; }
  const TensorInfo& output_info(size_t i = 0) const { return frame_.subgraph.tensors[output_index(i)]; }
  Binding& input_binding(size_t i) { return frame_.bindings[input_index(i)]; }
  Binding& output_binding(size_t i = 0) { return frame_.bindings[output_index(i)]; }

  Value* stored(size_t i);
  // The stored scalar that stands for 0. Null if that is 0 itself.
  Value* stored_zero(size_t i);
  Value* real(size_t i) { return as_real(i, stored(i)); }
  // The same for a value that was made from input `i` by moving its elements.
  Value* as_real(size_t i, Value* moved);
  // `real`, also for the wide integers that it takes for indices.
  Value* dequantized(size_t i);
  // `real`, with the last axis second.
  Value* channels_first(size_t i);
  // `real`, for weights, which may be quantized where the data are not.
  Value* weights(size_t i);
  // `stored`, for the quantized weights of a float op. Those have no zero point, and are int8 even if declared uint8.
  Value* symmetric_levels(size_t i);
  // Null if it is omitted. An integer one has the scale of the products of the inputs `data` and `weights`.
  Value* bias(size_t i, size_t data, size_t weights);
  // The inputs as they are stored if the output is quantized like each of them, or else as real numbers.
  Values joined_inputs();

  // As int64.
  Value* indices(size_t i);
  // These throw an `Error` unless the input is a constant.
  Ints integers(size_t i);
  int64_t integer(size_t i);
  // The size of an axis that cannot change, such as a number of channels.
  int64_t size(size_t i, int64_t axis);

  // Applies the fused activation that this field of the options names.
  Value* activate(Value* x, int field) { return activation_of(g, x, options.byte(field)); }

  // Quantizes a float result, if the output is quantized.
  void set(Value* result, size_t i = 0);
  // The same, with the second axis moved to the end.
  void set_channels_last(Value* result);
  // For a result whose type the file chooses.
  void set_cast(Value* result, size_t i = 0) { set(g.cast(result, output_info(i).type), i); }
  // From now on, complex inputs and outputs stand for their imaginary parts.
  void turn_to_imaginary_part() { is_imaginary_ = true; }

  Translator& translator;
  ImportGraph& g;
  const OperatorInfo& info;
  const FlatTable& options;
  const OpRule& rule;

 private:
  int64_t input_index(size_t i) const;
  int64_t output_index(size_t i) const;
  Value* as_stored(size_t i, Value* result);

  Frame& frame_;
  size_t first_new_value_;
  bool is_imaginary_ = false;
};

// The ONNX op that the rule names, on the real inputs.
void translate_directly(Operator& op);

}  // namespace lathe::tflite
