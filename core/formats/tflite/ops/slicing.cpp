// Ops that cut, pad or reverse axes.
#include <algorithm>
#include <array>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"
#include "ops/axes.h"

namespace lathe::tflite {
namespace {

// ---- Slices ----

void slice(Operator& op) {
  ImportGraph& g = op.g;
  Value *starts = op.indices(1), *sizes = op.indices(2);
  // A size of -1 runs to the end.
  if (op.stored(2)->is_constant()) {
    Ints numbers = op.integers(2);
    std::ranges::replace(numbers, -1, kMaxSize);
    sizes = g.list(numbers);
  } else {
    Value* rest = g.op("Sub", {g.op("Shape", {op.stored(0)}), starts});
    sizes = g.op("Where", {g.op("Equal", {sizes, like(g, sizes, -1)}), rest, sizes});
  }
  op.set(g.op("Slice", {op.stored(0), starts, g.op("Add", {starts, sizes})}));
}

void strided_slice(Operator& op) {
  enum : uint8_t { kBegin, kEnd, kEllipsis, kNewAxis, kShrink, kEndIsOffset };
  ImportGraph& g = op.g;
  const FlatTable& options = op.options;
  const SliceMasks masks{options.integer(kBegin), options.integer(kEnd), options.integer(kEllipsis),
                         options.integer(kNewAxis), options.integer(kShrink)};
  const Ints strides = op.integers(3);
  Value *begin = op.indices(1), *end = op.indices(2);
  if (options.flag(kEndIsOffset)) end = g.op("Add", {begin, end});
  // Unlike TensorFlow, TFLite heeds the begin mask on an axis that it drops.
  if (const int64_t from_edge = masks.begin & masks.shrink; from_edge != 0 && std::ssize(strides) < kMaxRank) {
    Ints factors;
    for (size_t entry = 0; entry < strides.size(); ++entry) factors.push_back(1 - (from_edge >> entry & 1));
    begin = g.op("Mul", {begin, g.list(factors)});
  }
  op.set(lathe::strided_slice(g, op.stored(0), begin, end, strides, masks));
}

void set_parts(Operator& op, Value* x, int64_t axis, Value* sizes) {
  const Values parts = op.g.op_with_outputs(op.output_count(), "Split", {x, sizes}, {{"axis", axis}});
  for (size_t i = 0; i < parts.size(); ++i) op.set(parts[i], i);
}

void split(Operator& op) { set_parts(op, op.stored(1), op.integer(0), nullptr); }

// One size may be -1, for what the others leave.
void split_v(Operator& op) {
  ImportGraph& g = op.g;
  Value *x = op.stored(0), *sizes = op.indices(1);
  const int64_t axis = axis_of(*x, op.integer(2));
  if (!sizes->is_constant() || std::ranges::contains(op.integers(1), -1)) {
    Value* given = g.op("Max", {sizes, like(g, sizes, 0)});
    Value* rest = g.op("Sub", {g.sizes(x, axis, axis + 1), g.op("ReduceSum", {given})});
    sizes = g.op("Add", {given, g.op("Mul", {rest, g.op("Sub", {given, sizes})})});
  }
  set_parts(op, x, axis, sizes);
}

void unpack(Operator& op) {
  const int64_t axis = op.options.integer(1);
  const Values parts = op.g.op_with_outputs(op.output_count(), "Split", {op.stored(0)}, {{"axis", axis}});
  for (size_t i = 0; i < parts.size(); ++i) op.set(op.g.squeeze(parts[i], {axis}), i);
}

// ---- Reversal ----

Value* backwards(ImportGraph& g, Value* x, int64_t axis, int64_t start = -1, int64_t end = kToStart) {
  return g.op("Slice", {x, g.list({start}), g.list({end}), g.list({axis}), g.list({-1})});
}

void reverse(Operator& op) {
  Value* x = op.stored(0);
  for (const int64_t axis : op.integers(1)) x = backwards(op.g, x, axis);
  op.set(x);
}

// ONNX's op wants the batch and the sequence on the first two axes.
void reverse_sequence(Operator& op) {
  ImportGraph& g = op.g;
  Value* x = op.stored(0);
  const int64_t time = axis_of(*x, op.options.integer(0)), batch = axis_of(*x, op.options.integer(1));
  if (time == batch) fail("the batch and the sequence are both on axis {}", time);
  Ints perm = count_up(0, rank_of(*x));
  std::ranges::stable_partition(perm, [&](int64_t axis) { return axis == time || axis == batch; });
  const Ints back = inverse(perm);
  Value* y = g.op("ReverseSequence", {g.transpose(x, perm), op.indices(1)},
                  {{"time_axis", back[time]}, {"batch_axis", back[batch]}});
  op.set(g.transpose(y, back));
}

// ---- Padding ----

// TFLite has a pair for each axis, and ONNX all amounts before, then all after.
Value* pads_of(Operator& op) {
  Value* pairs = op.indices(1);
  return op.g.concat({pick(op.g, pairs, 1, 0), pick(op.g, pairs, 1, 1)}, 0);
}

void pad(Operator& op) {
  Value* fill = op.has_input(2) ? as_scalar(op.g, op.stored(2)) : op.stored_zero(0);
  op.set(op.g.op("Pad", {op.stored(0), pads_of(op), fill}));
}

void mirror_pad(Operator& op) {
  ImportGraph& g = op.g;
  Value* x = op.stored(0);
  if (const bool repeats_edge = op.options.flag(0); !repeats_edge) {
    return op.set(g.op("Pad", {x, pads_of(op)}, {{"mode", std::string("reflect")}}));
  }
  const Ints amounts = op.integers(1);
  if (std::ssize(amounts) != 2 * rank_of(*x)) fail("{} cannot be padded by {}", x->abstract, amounts);
  for (int64_t axis = 0; axis < rank_of(*x); ++axis) {
    const int64_t before = amounts[2 * axis], after = amounts[2 * axis + 1];
    Values parts{x};
    if (before > 0) parts.insert(parts.begin(), backwards(g, x, axis, before - 1));
    if (after > 0) parts.push_back(backwards(g, x, axis, -1, -1 - after));
    if (parts.size() > 1) x = g.concat(parts, axis);
  }
  op.set(x);
}

// The starts are clamped, so that the update lies within the tensor.
void dynamic_update_slice(Operator& op) {
  ImportGraph& g = op.g;
  Value *x = op.stored(0), *update = op.stored(1);
  Value* update_sizes = g.op("Shape", {update});
  Value* room = g.op("Sub", {g.op("Shape", {x}), update_sizes});
  Value* before = g.op("Min", {g.op("Max", {op.indices(2), g.list({0})}), room});
  Value* pads = g.concat({before, g.op("Sub", {room, before})}, 0);
  Value* covered = g.op("Pad", {g.op("Expand", {g.scalar(DataType::Uint8, 1), update_sizes}), pads});
  Value* y = choose(g, g.cast(covered, DataType::Bool), g.op("Pad", {update, pads}), x);
  op.set(g.reshape(y, g.op("Shape", {x})));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"DYNAMIC_UPDATE_SLICE", dynamic_update_slice},
    {"MIRROR_PAD", mirror_pad, {}, Complex::ByParts},
    {"PAD", pad},
    {"PADV2", pad},
    {"REVERSE_SEQUENCE", reverse_sequence},
    {"REVERSE_V2", reverse, {}, Complex::ByParts},
    {"SLICE", slice, {}, Complex::ByParts},
    {"SPLIT", split, {}, Complex::ByParts},
    {"SPLIT_V", split_v, {}, Complex::ByParts},
    {"STRIDED_SLICE", strided_slice, {}, Complex::ByParts},
    {"UNPACK", unpack, {}, Complex::ByParts},
});

}  // namespace

RuleFamily slicing_ops() { return {"Slices and padding", kRules}; }

}  // namespace lathe::tflite
