// Ops that take some elements of a tensor, or put others around them.
#include <array>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"

namespace lathe::mindir {
namespace {

Item slice_with_masks(const Call& call, const char*) {
  const SliceMasks masks{.begin = call.integer({4, "begin_mask"}, 0),
                         .end = call.integer({5, "end_mask"}, 0),
                         .ellipsis = call.integer({6, "ellipsis_mask"}, 0),
                         .new_axis = call.integer({7, "new_axis_mask"}, 0),
                         .shrink = call.integer({8, "shrink_axis_mask"}, 0)};
  Value *x = call.tensor(0), *begin = call.vector({1, "begin"}), *end = call.vector({2, "end"});
  return strided_slice(call.g, x, begin, end, call.integers({3, "strides"}), masks);
}

// A size of -1 runs to the end.
Item slice_by_sizes(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value *x = call.tensor(0), *begin = call.vector({1, "begin"}), *sizes = call.vector({2, "size"});
  Value* is_open = g.op("Less", {sizes, like(g, sizes, 0)});
  return g.op("Slice", {x, begin, g.op("Where", {is_open, g.list({kToEnd}), g.op("Add", {begin, sizes})})});
}

// In two steps, because the start may count from the back.
Item narrow(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* axis = call.vector(1);
  Value* rest = g.op("Slice", {call.tensor(0), call.vector(2), g.list({kToEnd}), axis});
  return g.op("Slice", {rest, g.list({0}), call.vector(3), axis});
}

Item reverse(const Call& call, const char*) {
  ImportGraph& g = call.g;
  const Ints axes = call.integers({1, "axis"});
  if (axes.empty()) return call.tensor(0);
  Value* backward = g.list(Ints(axes.size(), -1));
  return g.op("Slice", {call.tensor(0), backward, g.list(Ints(axes.size(), kToStart)), g.list(axes), backward});
}

Value* indices(const Call& call, int position) {
  const bool suits = call.item(position).dtype() == DataType::Int32;
  return call.tensor(position, suits ? DataType::Int32 : DataType::Int64);
}

Item gather_along(const Call& call, const char*) {
  Value* x = call.tensor(0);
  return gather(call.g, x, indices(call, 1), call.integer({2, "axis"}, 0), call.integer({3, "batch_dims"}, 0));
}

Item gather_elements(const Call& call, const char*) {
  return call.g.op("GatherElements", {call.tensor(0), indices(call, 2)}, {{"axis", call.integer({1, "dim"})}});
}

Item by_coordinates(const Call& call, const char* onnx) {
  return call.g.op(onnx, {call.tensor(0), call.tensor(1, DataType::Int64), call.optional_tensor(2)});
}

Item one_hot_along(const Call& call, const char*) {
  const DataType type = call.result_type(call.item(2).dtype());
  const Values inputs{call.tensor(0), call.scalar(1, DataType::Int64), call.scalar(2, type), call.scalar(3, type)};
  return one_hot(call.g, inputs[0], inputs[1], inputs[2], inputs[3], call.integer({4, "axis"}, -1));
}

template <int64_t kUpper>
Item triangle(const Call& call, const char*) {
  Value* x = call.tensor(0);
  return call.g.op("Trilu", {x, call.g.constant(Tensor::scalar(call.integer({1, "diagonal"}, 0)))},
                   {{"upper", kUpper}});
}

// `places` says which of the `amounts` goes before each axis, and then which after each. One past them is 0.
Value* padded(const Call& call, Value* amounts, const Ints& places, const std::string& mode) {
  ImportGraph& g = call.g;
  if (mode != "constant" && mode != "reflect" && mode != "edge")
    call.refuse("mode", "must be constant, reflect or edge");
  Value* x = call.tensor(0);
  Value* pads = g.op("Gather", {g.concat({amounts, g.list({0})}, 0), g.list(places)});
  Value* filling = mode == "constant" && call.has(2) ? call.scalar(2, x->dtype()) : nullptr;
  return g.op("Pad", {x, pads, filling}, {{"mode", mode}});
}

// A pair of amounts for each axis.
Item pad(const Call& call, const char*) {
  const int64_t rank = rank_of(*call.tensor(0));
  Value* amounts = call.vector({1, "paddings"});
  if (amounts->abstract.dim(0) != 2 * rank) call.refuse("paddings", "must have a pair for each axis");
  Ints places;
  for (const int64_t side : {0, 1}) {
    for (int64_t axis = 0; axis < rank; ++axis) places.push_back(2 * axis + side);
  }
  return padded(call, amounts, places, call.text("mode", "constant"));
}

// Amounts from the last axis backward: in pairs, or else first all that go before.
Item pad_from_last_axis(const Call& call, const char*) {
  const int64_t rank = rank_of(*call.tensor(0));
  Value* amounts = call.vector(1);
  const Dim length = amounts->abstract.dim(0);
  if (!length.is_constant() || length.value() % 2 != 0 || length.value() > 2 * rank) {
    call.refuse("paddings", "must have a pair for each of the last axes");
  }
  const int64_t pairs = length.value() / 2;
  const bool in_pairs = call.flag("paddings_contiguous", true);
  Ints places;
  for (const int64_t side : {0, 1}) {
    for (int64_t pair = rank - 1; pair >= 0; --pair) {
      places.push_back(pair >= pairs ? 2 * pairs : in_pairs ? 2 * pair + side : side * pairs + pair);
    }
  }
  return padded(call, amounts, places, call.text("mode", "constant"));
}

constexpr auto kOps = std::to_array<Op>({
    {"StridedSlice", slice_with_masks},
    {"Slice", slice_by_sizes},
    {"Narrow NarrowView", narrow},
    {"ReverseV2", reverse},
    {"Gather GatherV2 SparseGatherV2", gather_along},
    {"GatherD", gather_elements},
    {"GatherNd", by_coordinates, "GatherND"},
    {"TensorScatterUpdate", by_coordinates, "ScatterND"},
    {"OneHot", one_hot_along},
    {"Triu", triangle<1>},
    {"Tril TrilExt", triangle<0>},
    {"Pad MirrorPad", pad},
    {"PadV3 ConstantPadND", pad_from_last_axis},
});

}  // namespace

Ops indexing_ops() { return kOps; }

}  // namespace lathe::mindir
