// Ops that combine the elements along axes.
#include <array>
#include <utility>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

// Input 1 may list an axis twice, or none.
Value* reduce(Operator& op, std::string_view op_type, Value* x) {
  Ints axes = op.integers(1);
  if (axes.empty() || x->abstract.rank() == 0) return x;
  axes = distinct_axes(*x, std::move(axes));
  const Attribute keeps{"keepdims", int64_t{op.options.flag(0)}};
  return op_type == "ReduceSum" ? op.g.op(op_type, {x, op.g.list(axes)}, {keeps})
                                : op.g.op(op_type, {x}, {{"axes", axes}, keeps});
}

void plain_reduction(Operator& op) { op.set(reduce(op, op.rule.onnx, op.real(0))); }

// By counting, which is also right for no elements at all.
Value* any(Operator& op, Value* x) {
  return op.g.cast(reduce(op, "ReduceSum", op.g.cast(x, DataType::Int32)), DataType::Bool);
}

void reduce_any(Operator& op) { op.set(any(op, op.stored(0))); }
void reduce_all(Operator& op) { op.set(op.g.op("Not", {any(op, op.g.op("Not", {op.stored(0)}))})); }

void arg_extremum(Operator& op) {
  Value* x = op.real(0);
  if (x->dtype() == DataType::Bool) x = op.g.cast(x, DataType::Int32);
  op.set_cast(op.g.op(op.rule.onnx, {x}, {{"axis", op.integer(1)}, {"keepdims", int64_t{0}}}));
}

void cumsum(Operator& op) {
  op.set(op.g.op("CumSum", {op.real(0), as_scalar(op.g, op.indices(1))},
                 {{"exclusive", int64_t{op.options.flag(0)}}, {"reverse", int64_t{op.options.flag(1)}}}));
}

void top_k(Operator& op) {
  const Values results = op.g.op_with_outputs(2, "TopK", {op.real(0), as_vector(op.g, op.indices(1))});
  op.set(results[0]);
  op.set_cast(results[1], 1);
}

// Rows with a negative id are dropped: they go to one more segment, which is then cut off.
void reduce_segments(Operator& op, Value* count) {
  ImportGraph& g = op.g;
  Value *x = op.real(0), *ids = op.indices(1);
  Value* row = g.sizes(x, rank_of(*ids), rank_of(*x));
  Value* sizes = g.concat({g.op("Add", {count, g.list({1})}), row}, 0);
  Value* neutral = g.op("Expand", {like(g, x, op.rule.onnx == "mul" ? 1 : 0), sizes});
  Value* places = g.unsqueeze(g.op("Max", {ids, like(g, ids, -1)}), {-1});
  Value* all = g.op("ScatterND", {neutral, places, x}, {{"reduction", std::string(op.rule.onnx)}});
  op.set(g.slice(all, 0, 0, -1));
}

// The converter multiplies an einsum's dynamic sizes with this op. Inference follows them only through plain products.
void unsorted_segments(Operator& op) {
  ImportGraph& g = op.g;
  Value *x = op.real(0), *count = as_vector(g, op.indices(2));
  const auto ids = op.stored(1)->abstract.integers();
  const auto segments = count->abstract.number();
  const bool are_sizes = is_integer(x->dtype()) && x->abstract.rank() == 1 && ids && std::ssize(*ids) <= kMaxRank;
  if (op.rule.onnx != "mul" || !are_sizes || !(segments >= 1 && segments <= kMaxRank))
    return reduce_segments(op, count);
  Values products(static_cast<size_t>(*segments), as_vector(g, like(g, x, 1)));
  for (int64_t i = 0; i < std::ssize(*ids); ++i) {
    const int64_t id = (*ids)[i];
    if (id >= std::ssize(products)) fail("it has no segment {}", id);
    if (id >= 0) products[id] = g.op("Mul", {products[id], g.slice(x, 0, i, i + 1)});
  }
  op.set(g.concat(products, 0));
}

void sorted_segments(Operator& op) {
  ImportGraph& g = op.g;
  Value* last = g.slice(g.concat({g.list({-1}), op.indices(1)}, 0), 0, -1, kToEnd);
  reduce_segments(op, g.op("Add", {last, g.list({1})}));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"ARG_MAX", arg_extremum, "ArgMax"},
    {"ARG_MIN", arg_extremum, "ArgMin"},
    {"CUMSUM", cumsum},
    {"MEAN", plain_reduction, "ReduceMean"},
    {"REDUCE_ALL", reduce_all},
    {"REDUCE_ANY", reduce_any},
    {"REDUCE_MAX", plain_reduction, "ReduceMax"},
    {"REDUCE_MIN", plain_reduction, "ReduceMin"},
    {"REDUCE_PROD", plain_reduction, "ReduceProd"},
    {"SEGMENT_SUM", sorted_segments, "add"},
    {"SUM", plain_reduction, "ReduceSum"},
    {"TOPK_V2", top_k},
    {"UNSORTED_SEGMENT_PROD", unsorted_segments, "mul"},
    {"UNSORTED_SEGMENT_SUM", unsorted_segments, "add"},
});

}  // namespace

RuleFamily reduction_ops() { return {"Reductions", kRules}; }

}  // namespace lathe::tflite
