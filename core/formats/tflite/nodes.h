// Groups of nodes that the translations of several ops need.
#pragma once

#include "formats/import/idioms.h"
#include "formats/tflite/model_file.h"

namespace lathe::tflite {

Value* dequantize(ImportGraph& g, Value* stored, const Quantization& quantization);
Value* quantize(ImportGraph& g, Value* real, const Quantization& quantization, DataType type);

// A Transpose that goes before the DequantizeLinear or Cast that made `x`, and into the constant behind that. Small
// weights so stay small, and next to the op that runtimes fuse them with.
Value* transposed(ImportGraph& g, Value* x, const Ints& perm);
// Counted from the front, in order, and each once.
Ints distinct_axes(const Value& x, Ints axes);

inline Value* clip(ImportGraph& g, Value* x, double low, double high) {
  return g.op("Clip", {x, like(g, x, low), like(g, x, high)});
}
inline Value* zeros(ImportGraph& g, DataType type, Value* sizes) { return g.op("Expand", {g.scalar(type, 0), sizes}); }

// The codes of fused activations.
enum Activation : uint8_t { kNoActivation, kRelu, kReluAroundZero, kRelu6, kTanh };
Value* activation_of(ImportGraph& g, Value* x, int code);

// These keep a constant a constant.
Value* as_scalar(ImportGraph& g, Value* x);
Value* as_vector(ImportGraph& g, Value* x);
// `x`, with rows of zeros after its own, so that it has `rows` of them. That is an int64 vector of one element.
Value* fill_rows(ImportGraph& g, Value* x, Value* rows);

}  // namespace lathe::tflite
