// Ops that combine the elements along some axes.
#include <array>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"
#include "support/format.h"

namespace lathe::mindir {
namespace {

Attribute keeping(bool keeps_axes) { return {"keepdims", int64_t{keeps_axes}}; }

// No axes mean all of them, as in ONNX.
Value* reduced(ImportGraph& g, std::string_view onnx, Value* x, const Ints& axes, bool keeps_axes) {
  if (x->abstract.rank() == 0) return x;
  if (axes.empty()) return g.op(onnx, {x}, {keeping(keeps_axes)});
  if (onnx == "ReduceSum") return g.op(onnx, {x, g.list(axes)}, {keeping(keeps_axes)});
  return g.op(onnx, {x}, {{"axes", axes}, keeping(keeps_axes)});
}

Value* reduced(const Call& call, const char* onnx, Value* x) {
  return reduced(call.g, onnx, x, call.integers({1, "axis"}, Ints{}), call.flag({2, "keep_dims"}));
}

Item reduce(const Call& call, const char* onnx) {
  const DataType type = call.result_type(call.item(0).dtype());
  return call.g.cast(reduced(call, onnx, call.tensor(0, type == DataType::Bool ? DataType::Int32 : type)), type);
}

Item sum(const Call& call, const char* onnx) {
  const bool skips = call.flag({3, "skip_mode"}) && call.integers({1, "axis"}, Ints{}).empty();
  return skips ? call.tensor(0) : reduce(call, onnx);
}

// The result's type is an input, after the axes and the flag.
Item reduce_as(const Call& call, const char* onnx) {
  const DataType type = call.data_type(3, call.result_type(call.item(0).dtype()));
  return reduced(call, onnx, call.tensor(0, type));
}

// By a sum, which is right for an empty tensor too.
Value* is_any_true(const Call& call, Value* x) {
  return call.g.cast(reduced(call, "ReduceSum", call.g.cast(x, DataType::Int64)), DataType::Bool);
}

Item any(const Call& call, const char*) { return is_any_true(call, call.tensor(0, DataType::Bool)); }

Item all(const Call& call, const char*) {
  return call.g.op("Not", {is_any_true(call, call.g.op("Not", {call.tensor(0, DataType::Bool)}))});
}

Item index_of_extreme(const Call& call, const char* onnx) {
  Value* index = call.g.op(onnx, {call.tensor(0)}, {{"axis", call.integer({1, "axis"}, -1)}, keeping(false)});
  return call.g.cast(index, call.result_type(call.data_type({2, "output_type"}, DataType::Int32)));
}

// Without an axis, the index is into the flattened tensor.
Item index_as_in_pytorch(const Call& call, const char* onnx) {
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  if (call.has(1)) return g.op(onnx, {x}, {{"axis", call.integer(1)}, keeping(call.flag(2))});
  Value* index = g.op(onnx, {g.reshape(x, Ints{-1})}, {keeping(false)});
  return call.flag(2) ? g.unsqueeze(index, count_up(0, rank_of(*x))) : index;
}

Item index_and_extreme(const Call& call, const char* onnx) {
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  const int64_t axis = call.integer({1, "axis"}, 0);
  const bool keeps_axis = call.flag({2, "keep_dims"});
  Value* index = g.op(lathe::format("Arg{}", onnx), {x}, {{"axis", axis}, keeping(keeps_axis)});
  Value* extreme = reduced(g, lathe::format("Reduce{}", onnx), x, {axis}, keeps_axis);
  return Item::tuple_of({g.cast(index, call.result_type(DataType::Int32)), extreme});
}

Item top_k(const Call& call, const char*) {
  const Values found = call.g.op_with_outputs(2, "TopK", {call.tensor(0), call.vector(1)});
  return Item::tuple_of({found[0], call.g.cast(found[1], call.result_type(DataType::Int32, 1))});
}

Item cumulative_sum(const Call& call, const char*) {
  return call.g.op("CumSum", {call.tensor(0), call.scalar({1, "axis"}, DataType::Int64)},
                   {{"exclusive", call.integer({2, "exclusive"}, 0)}, {"reverse", call.integer({3, "reverse"}, 0)}});
}

constexpr auto kOps = std::to_array<Op>({
    {"ReduceSum", sum, "ReduceSum"},
    {"ReduceMean", reduce, "ReduceMean"},
    {"ReduceMax Max", reduce, "ReduceMax"},
    {"ReduceMin Min", reduce, "ReduceMin"},
    {"ReduceProd", reduce, "ReduceProd"},
    {"SumExt", reduce_as, "ReduceSum"},
    {"MeanExt", reduce_as, "ReduceMean"},
    {"ReduceAny", any},
    {"ReduceAll", all},
    {"Argmax", index_of_extreme, "ArgMax"},
    {"Argmin", index_of_extreme, "ArgMin"},
    {"ArgMaxExt", index_as_in_pytorch, "ArgMax"},
    {"ArgMinExt", index_as_in_pytorch, "ArgMin"},
    {"ArgMaxWithValue", index_and_extreme, "Max"},
    {"ArgMinWithValue", index_and_extreme, "Min"},
    {"TopK", top_k},
    {"CumSum", cumulative_sum},
});

}  // namespace

Ops reduction_ops() { return kOps; }

}  // namespace lathe::mindir
