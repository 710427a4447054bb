// Conversions between types: casts, quantization, and complex numbers with the transform that makes them.
#include <algorithm>
#include <array>
#include <cmath>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"
#include "tensor/convert.h"

namespace lathe::tflite {
namespace {

void set_complex(Operator& op, Value* real, Value* imaginary) {
  op.set(real);
  op.turn_to_imaginary_part();
  op.set(imaginary);
}

Value* imaginary_part(Operator& op) {
  Value* part = op.input_binding(0).imaginary;
  if (!part) fail("its input is not complex");
  return part;
}

// Takes quantized numbers as they are stored, and of a complex one the real part.
void cast(Operator& op) {
  ImportGraph& g = op.g;
  const DataType type = op.output_info().type;
  if (type == DataType::Undefined || type == DataType::Int4) fail("the type of its result is not supported");
  if (!is_complex(type)) return op.set_cast(op.stored(0));
  const DataType part = type == DataType::Complex64 ? DataType::Float : DataType::Double;
  Value *real = g.cast(op.stored(0), part), *imaginary = op.input_binding(0).imaginary;
  set_complex(op, real, imaginary ? g.cast(imaginary, part) : zeros(g, part, g.op("Shape", {real})));
}

// Large float16 weights stay so behind a Cast. Small ones cost little as float32, and then every pass can use them.
void dequantize(Operator& op) {
  constexpr int64_t kMostWidened = 1024;
  Value* x = op.dequantized(0);
  if (x->is_constant() && is_float(x->dtype()) && x->initializer.count() <= kMostWidened) {
    return op.set(op.g.constant(lathe::cast(x->initializer.loaded(), DataType::Float), short_name(op.output_info())));
  }
  if (!is_float(x->dtype())) fail("its input is {}, and has no scale", x->abstract);
  op.set(op.g.cast(x, DataType::Float));
}

void quantize(Operator& op) {
  if (!op.output_info().quantization) fail("its result has no scale");
  op.set(op.dequantized(0));
}

// Sparse constants are dense by now.
void densify(Operator& op) { op.set(op.stored(0)); }

// The range is shifted so that 0 is one of the levels.
void fake_quant(Operator& op) {
  enum : uint8_t { kLow, kHigh, kBits, kIsNarrow };
  ImportGraph& g = op.g;
  const int64_t bits = op.options.integer(kBits);
  const float low = op.options.number(kLow), high = op.options.number(kHigh);
  if (bits < 2 || bits > 16 || !(low < high) || op.options.flag(kIsNarrow))
    fail("TFLite cannot run it with these options");
  const auto steps = static_cast<float>((1 << bits) - 1);
  const float scale = (high - low) / steps, zero = std::round(std::clamp(-low / scale, 0.0F, steps));
  Value* x = op.real(0);
  Value* least = like(g, x, -zero * scale);
  Value* above = g.op("Sub", {g.op("Clip", {x, least, like(g, x, (steps - zero) * scale)}), least});
  Value* level = g.op("Floor", {g.op("Add", {g.op("Mul", {above, like(g, x, 1 / scale)}), like(g, x, 0.5)})});
  op.set(g.op("Add", {g.op("Mul", {level, like(g, x, scale)}), least}));
}

// Over the last two axes, which are first cut or padded to the given lengths.
void rfft2d(Operator& op) {
  ImportGraph& g = op.g;
  const Ints lengths = op.integers(1);
  if (lengths.size() != 2 || std::ranges::min(lengths) < 1) fail("its lengths are {}", lengths);
  Value* x = op.real(0);
  const int64_t rows = axis_of(*x, -2), rank = rank_of(*x);
  x = g.op("Slice", {x, g.list({0, 0}), g.list(lengths), g.list({rows, rows + 1})});
  Value* missing = g.op("Sub", {g.list(lengths), g.sizes(x, rows, rank)});
  x = g.op("Pad", {x, g.concat({g.list(Ints(rank + rows, 0)), missing}, 0)});
  // ONNX's DFT takes its first axis for a batch, and its last for the two parts.
  Value* y = g.op("DFT", {g.unsqueeze(x, {0, -1})}, {{"axis", rank}, {"onesided", int64_t{1}}});
  if (lengths[0] > 1) y = g.op("DFT", {y}, {{"axis", rank - 1}});
  y = g.squeeze(y, {0});
  set_complex(op, pick(g, y, -1, 0), pick(g, y, -1, 1));
}

void real(Operator& op) { op.set(op.stored(0)); }
void imag(Operator& op) { op.set(imaginary_part(op)); }

void complex_abs(Operator& op) {
  ImportGraph& g = op.g;
  Value *real = op.stored(0), *imaginary = imaginary_part(op);
  op.set(g.op("Sqrt", {g.op("Add", {g.op("Mul", {real, real}), g.op("Mul", {imaginary, imaginary})})}));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"CAST", cast, {}, Complex::Handled},
    {"COMPLEX_ABS", complex_abs, {}, Complex::Handled},
    {"DENSIFY", densify},
    {"DEQUANTIZE", dequantize},
    {"FAKE_QUANT", fake_quant},
    {"IMAG", imag, {}, Complex::Handled},
    {"QUANTIZE", quantize},
    {"REAL", real, {}, Complex::Handled},
    {"RFFT2D", rfft2d},
});

}  // namespace

RuleFamily type_ops() { return {"Types and spectra", kRules}; }

}  // namespace lathe::tflite
