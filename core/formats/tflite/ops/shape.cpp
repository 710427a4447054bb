// Ops that read a shape, change it, or make a tensor of one.
#include <algorithm>
#include <array>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

void reshape(Operator& op) {
  const bool has_sizes = op.has_input(1) && op.stored(1)->abstract.rank().value_or(1) == 1;
  if (has_sizes) return op.set(op.g.reshape(op.stored(0), op.indices(1)));
  // Early files have the sizes among the options, where [0] stands for a scalar.
  const Ints sizes = op.options.integers(0);
  op.set(op.g.reshape(op.stored(0), sizes == Ints{0} ? Ints() : sizes));
}

void squeeze(Operator& op) {
  Value* x = op.stored(0);
  const Ints axes = distinct_axes(*x, op.options.integers(0));
  op.set(axes.empty() ? op.g.op("Squeeze", {x}) : op.g.squeeze(x, axes));
}

void expand_dims(Operator& op) { op.set(op.g.unsqueeze(op.stored(0), {op.integer(1)})); }

void transpose(Operator& op) {
  Value* x = op.stored(0);
  Ints perm = op.integers(1);
  for (int64_t& axis : perm) axis = axis_of(*x, axis);
  if (!std::ranges::is_permutation(perm, count_up(0, rank_of(*x)))) fail("{} is no order of {}", perm, x->abstract);
  op.set(transposed(op.g, x, perm));
}

void concatenation(Operator& op) {
  enum : uint8_t { kAxis, kActivation };
  if (op.options.flag(kActivation)) fail("TFLite runs no fused activation after this op");
  op.set(op.g.concat(op.joined_inputs(), op.options.integer(kAxis)));
}

void pack(Operator& op) {
  const int64_t axis = op.options.integer(1);
  Values parts = op.joined_inputs();
  for (Value*& part : parts) part = op.g.unsqueeze(part, {axis});
  op.set(op.g.concat(parts, axis));
}

void with_sizes(Operator& op) { op.set(op.g.op(op.rule.onnx, {op.stored(0), op.indices(1)})); }

void shape(Operator& op) { op.set_cast(op.g.op("Shape", {op.stored(0)})); }
void rank(Operator& op) { op.set_cast(op.g.op("Size", {op.g.op("Shape", {op.stored(0)})})); }
void fill(Operator& op) { op.set(op.g.op("Expand", {op.stored(1), op.indices(0)})); }

void zeros_like(Operator& op) {
  Value* x = op.stored(0);
  op.set(zeros(op.g, x->dtype(), op.g.op("Shape", {x})));
}

void range(Operator& op) {
  ImportGraph& g = op.g;
  op.set(g.op("Range", {as_scalar(g, op.real(0)), as_scalar(g, op.real(1)), as_scalar(g, op.real(2))}));
}

void broadcast_args(Operator& op) {
  ImportGraph& g = op.g;
  const int64_t length = std::max(op.size(0, 0), op.size(1, 0));
  const auto lengthened = [&](size_t i) {
    return g.op("Pad", {op.indices(i), g.list({length - op.size(i, 0), 0}), g.scalar(DataType::Int64, 1)});
  };
  Value *a = lengthened(0), *b = lengthened(1);
  op.set_cast(g.op("Where", {g.op("Equal", {a, like(g, a, 1)}), b, a}));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"BROADCAST_ARGS", broadcast_args},
    {"BROADCAST_TO", with_sizes, "Expand", Complex::ByParts},
    {"CONCATENATION", concatenation, {}, Complex::ByParts},
    {"EXPAND_DIMS", expand_dims, {}, Complex::ByParts},
    {"FILL", fill},
    {"PACK", pack, {}, Complex::ByParts},
    {"RANGE", range},
    {"RANK", rank, {}, Complex::Handled},
    {"RESHAPE", reshape, {}, Complex::ByParts},
    {"SHAPE", shape, {}, Complex::Handled},
    {"SQUEEZE", squeeze, {}, Complex::ByParts},
    {"TILE", with_sizes, "Tile", Complex::ByParts},
    {"TRANSPOSE", transpose, {}, Complex::ByParts},
    {"ZEROS_LIKE", zeros_like},
});

}  // namespace

RuleFamily shape_ops() { return {"Shapes", kRules}; }

}  // namespace lathe::tflite
