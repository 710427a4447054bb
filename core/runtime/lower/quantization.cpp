// Tuned paths of linear quantization to small integers, and of its inverse.
#include <array>

#include "ops/common.h"
#include "runtime/lower/lowering.h"

namespace lathe::plan {
namespace {

View scale_or_zero(Lowering& op, size_t input) {
  if (!op.has_input(input)) return View::scalar(0);
  if (op.input(input).count() == 1) return *op.input(input).reshaped({});
  require(op.node.integer("block_size", 0) == 0);
  const Indices dims = op.dims(0);
  return op.along(input, dims, static_cast<Index>(normalize_axis(op.node.integer("axis", 1), std::ssize(dims))));
}

void quantize(Lowering& op) {
  const DataType type = op.output_dtype();
  if (!is_integer(type) || !fits_view(type) || op.node.data_type("precision", DataType::Float) != DataType::Float)
    return;
  op.set(to_levels(op, op.map(Code::kDiv, {op.input(0), scale_or_zero(op, 1)}), scale_or_zero(op, 2)));
}

void dequantize(Lowering& op) {
  if (!is_integer(op.dtype(0)) || !fits_view(op.dtype(0))) return;
  op.set(op.map(Code::kMul, {op.map(Code::kSub, {op.input(0), scale_or_zero(op, 2)}), scale_or_zero(op, 1)}));
}

void quantize_dynamically(Lowering& op) {
  const View x = op.input(0);
  const View dense = op.program.arrange(x, x.order());
  const View range = View::allocate({2});
  op.program.add({dense}, range,
                 [dense, range, count = x.count()] { simd::find_range(dense.data(), count, range.data()); });
  const View low = range.at(0, 0);
  const View high = range.at(0, 1);
  const View step = op.map(Code::kDiv, {op.map(Code::kSub, {high, low}), View::scalar(255)});
  const View scale = op.map(Code::kSelect, {op.map(Code::kEqual, {high, low}), View::scalar(1), step});
  const View zero = to_levels(op, op.map(Code::kDiv, {op.affine(low, -1), scale}), View::scalar(0));
  op.outputs = {to_levels(op, op.map(Code::kDiv, {x, scale}), zero), scale, zero};
}

constexpr auto kPaths = std::to_array<TunedOp>({
    {"QuantizeLinear", quantize, Takes::Arrays},
    {"DequantizeLinear", dequantize},
    {"DynamicQuantizeLinear", quantize_dynamically, Takes::Arrays},
});

}  // namespace

View to_levels(Lowering& op, const View& x, const View& zero) {
  const auto count = static_cast<float>(1 << *bit_width(op.output_dtype()));
  const float low = is_signed_integer(op.output_dtype()) ? -count / 2 : 0;
  const float high = low + count - 1;
  if (const std::optional<float> shift = zero.number()) {
    return op.affine(op.map(Code::kRoundClamp, {x}, {.low = low - *shift, .high = high - *shift}), 1, *shift);
  }
  return op.map(Code::kRoundClamp, {op.map(Code::kAdd, {op.map(Code::kRound, {x}), zero})}, {.low = low, .high = high});
}

TunedOps quantization_paths() { return kPaths; }

}  // namespace lathe::plan
