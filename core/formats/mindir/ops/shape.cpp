// Ops that rearrange, join, divide or fill whole tensors.
#include <algorithm>
#include <array>
#include <utility>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

Item reshape(const Call& call, const char*) { return call.g.reshape(call.tensor(0), call.vector({1, "shape"})); }

Item flatten(const Call& call, const char*) { return call.g.op("Flatten", {call.tensor(0)}); }

Item flatten_between(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  const int64_t rank = rank_of(*x);
  if (rank == 0) return g.unsqueeze(x, {0});
  const int64_t first = axis_of(*x, call.integer(1, 0)), last = axis_of(*x, call.integer(2, -1));
  Value* merged = g.op("ReduceProd", {g.sizes(x, first, last + 1)});
  return g.reshape(x, g.concat({g.sizes(x, 0, first), merged, g.sizes(x, last + 1, rank)}, 0));
}

Item transpose(const Call& call, const char*) {
  Ints perm = call.integers({1, "perm"});
  for (int64_t& axis : perm) axis += axis < 0 ? std::ssize(perm) : 0;
  return call.g.transpose(call.tensor(0), std::move(perm));
}

Item swap_axes(const Call& call, const char*) {
  Value* x = call.tensor(0);
  Ints perm = count_up(0, rank_of(*x));
  std::iter_swap(perm.begin() + axis_of(*x, call.integer(1)), perm.begin() + axis_of(*x, call.integer(2)));
  return call.g.transpose(x, std::move(perm));
}

Item expand_dims(const Call& call, const char*) {
  return call.g.unsqueeze(call.tensor(0), {call.integer({1, "axis"})});
}

Item squeeze(const Call& call, const char*) {
  const Ints axes = call.integers({1, "axis"}, Ints{});
  return axes.empty() ? call.g.op("Squeeze", {call.tensor(0)}) : call.g.squeeze(call.tensor(0), axes);
}

// Late releases promote the parts to one type.
Values parts_to_join(const Call& call) {
  Values parts = call.tensors(0);
  const DataType type = call.result_type(parts[0]->dtype());
  for (Value*& part : parts) part = call.g.cast(part, type);
  return parts;
}

Item concat(const Call& call, const char*) { return call.g.concat(parts_to_join(call), call.integer({1, "axis"}, 0)); }

Item stack(const Call& call, const char*) {
  const int64_t axis = call.integer({1, "axis"}, 0);
  Values parts = parts_to_join(call);
  for (Value*& part : parts) part = call.g.unsqueeze(part, {axis});
  return call.g.concat(std::move(parts), axis);
}

// Into equal parts, if there are no `sizes`.
Values split_into(ImportGraph& g, Value* x, int64_t axis, int64_t count, Value* sizes = nullptr) {
  if (count < 1 || count > kMostElements) fail("it cannot have {} results", count);
  return g.op_with_outputs(static_cast<size_t>(count), "Split", {x, sizes}, {{"axis", axis}});
}

int64_t fixed_size(const Value& x, int64_t axis) {
  const Dim size = x.abstract.dim(axis);
  if (!size.is_constant()) fail("the number of its results depends on a dynamic size of {}", x.abstract);
  return size.value();
}

Item split(const Call& call, const char*) {
  const int64_t axis = call.integer({1, "axis"}, 0), count = call.integer({2, "output_num"}, 1);
  return Item::tuple_of(split_into(call.g, call.tensor(0), axis, count));
}

Item split_by_sizes(const Call& call, const char*) {
  Value* sizes = call.vector(1);
  return Item::tuple_of(split_into(call.g, call.tensor(0), call.integer(2, 0), fixed_size(*sizes, 0), sizes));
}

Item split_by_size(const Call& call, const char*) {
  Value* x = call.tensor(0);
  const int64_t size = call.integer(1), axis = call.integer(2, 0), total = fixed_size(*x, axis);
  if (size < 1 || total / size > kMostElements) call.refuse(1, "gives too many parts");
  Ints sizes(static_cast<size_t>(total / size), size);
  if (total % size != 0 || sizes.empty()) sizes.push_back(total % size);
  return Item::tuple_of(split_into(call.g, x, axis, std::ssize(sizes), call.g.list(sizes)));
}

Item unstack(const Call& call, const char*) {
  Value* x = call.tensor(0);
  const int64_t axis = call.integer({1, "axis"}, 0);
  Values parts = split_into(call.g, x, axis, call.has("num") ? call.integer("num") : fixed_size(*x, axis));
  for (Value*& part : parts) part = call.g.squeeze(part, {axis});
  return Item::tuple_of(parts);
}

// The shorter of the shape and the multiples gets leading ones.
Item tile(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value *x = call.tensor(0), *multiples = call.vector({1, "multiples"});
  const int64_t more = fixed_size(*multiples, 0) - rank_of(*x);
  if (more > kMaxRank) call.refuse(1, "is too long");
  if (more < 0) multiples = g.concat({g.list(Ints(static_cast<size_t>(-more), 1)), multiples}, 0);
  return g.op("Tile", {g.unsqueeze(x, count_up(0, more)), multiples});
}

// A size of -1 keeps that of the input, as 1 does in ONNX.
Item broadcast_to(const Call& call, const char*) {
  Value* sizes = call.vector({1, "shape"});
  const auto known = sizes->abstract.elements();
  const bool are_sizes = known && std::ranges::all_of(*known, [](const Dim& size) { return always_at_most(0, size); });
  return call.g.op("Expand", {call.tensor(0), are_sizes ? sizes : call.g.op("Abs", {sizes})});
}

Item between_depth_and_space(const Call& call, const char* onnx) {
  if (call.is_channels_last()) call.refuse("format", "must be NCHW");
  return call.g.op(onnx, {call.tensor(0)}, {{"blocksize", call.integer("block_size")}});
}

Item tensor_shape(const Call& call, const char*) {
  return call.g.cast(call.g.op("Shape", {call.tensor(0)}), call.result_type(DataType::Int64));
}

template <int kNumber>
Item filled(const Call& call, const char*) {
  return call.g.op("Expand", {call.g.scalar(call.data_type(1, DataType::Float), kNumber), call.vector(0)});
}

template <int kNumber>
Item filled_like(const Call& call, const char*) {
  Value* x = call.tensor(0);
  return call.g.op("Expand", {call.g.scalar(call.data_type(1, x->dtype()), kNumber), call.g.op("Shape", {x})});
}

Item fill(const Call& call, const char*) { return call.g.op("Expand", {call.tensor(1), call.vector(0)}); }

Item range(const Call& call, const char*) {
  const DataType type = call.result_type(common_type(call.item(1), call.item(2)));
  return call.g.op("Range", {call.scalar(0, type), call.scalar(1, type), call.scalar(2, type)});
}

constexpr auto kOps = std::to_array<Op>({
    {"Reshape View", reshape},
    {"Flatten", flatten},
    {"FlattenExt", flatten_between},
    {"Transpose TransposeView", transpose},
    {"TransposeExt TransposeExtView", swap_axes},
    {"ExpandDims ExpandDimsView", expand_dims},
    {"Squeeze", squeeze},
    {"Concat", concat},
    {"Stack StackExt Pack", stack},
    {"Unstack Unpack", unstack},
    {"Split", split},
    {"SplitWithSize SplitWithSizeView", split_by_sizes},
    {"SplitTensor SplitTensorView", split_by_size},
    {"Tile", tile},
    {"BroadcastTo BroadcastToView DynamicBroadcastTo", broadcast_to},
    {"DepthToSpace", between_depth_and_space, "DepthToSpace"},
    {"SpaceToDepth", between_depth_and_space, "SpaceToDepth"},
    {"TensorShape DynamicShape", tensor_shape},
    {"Zeros", filled<0>},
    {"Ones", filled<1>},
    {"ZerosLike ZerosLikeExt", filled_like<0>},
    {"OnesLike OnesLikeExt", filled_like<1>},
    {"FillV2", fill},
    {"Range Arange", range},
});

}  // namespace

Ops shape_ops() { return kOps; }

}  // namespace lathe::mindir
