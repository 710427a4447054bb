// Ops that take or place elements by index.
#include <array>
#include <set>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

void gather(Operator& op) {
  enum : uint8_t { kAxis, kBatchAxes };
  op.set(lathe::gather(op.g, op.stored(0), op.indices(1), op.options.integer(kAxis), op.options.integer(kBatchAxes)));
}

void gather_nd(Operator& op) { op.set(op.g.op("GatherND", {op.stored(0), op.indices(1)})); }

// A quantized table gives floats. Only the rows that are taken are converted.
void embedding_lookup(Operator& op) {
  ImportGraph& g = op.g;
  Value* ids = op.indices(0);
  const Quantization& quantization = op.input_info(1).quantization;
  if (!quantization || !is_float(op.output_info().type)) return op.set(g.op("Gather", {op.stored(1), ids}));
  if (quantization.axis != 0) fail("its table has scales along axis {}", quantization.axis);
  Value* rows = g.op("Gather", {op.symmetric_levels(1), ids});
  if (quantization.scales.size() == 1) return op.set(dequantize(g, rows, {quantization.scales, {0}}));
  Value* scales = g.constant(Tensor::of({std::ssize(quantization.scales)}, quantization.scales), "scales");
  Value* row_scales = g.unsqueeze(g.op("Gather", {scales, ids}), count_up(rank_of(*ids), rank_of(*rows)));
  op.set(g.op("Mul", {g.cast(rows, DataType::Float), row_scales}));
}

void one_hot(Operator& op) {
  ImportGraph& g = op.g;
  Value *on = as_scalar(g, op.stored(2)), *off = as_scalar(g, op.stored(3));
  op.set(lathe::one_hot(g, op.indices(0), as_scalar(g, op.indices(1)), on, off, op.options.integer(0)));
}

// For constant indices. Each row of them is one place.
bool are_distinct(const Value& places) {
  const auto numbers = places.abstract.integers();
  if (!numbers || numbers->empty() || places.abstract.rank() < 1) return false;
  const int64_t width = places.abstract.constant.dims().back();
  std::set<Ints> rows;
  for (auto row = numbers->begin(); row != numbers->end(); row += width) {
    if (!rows.emplace(row, row + width).second) return false;
  }
  return true;
}

// Updates of one place are added, which ONNX can do only since opset 16.
void scatter_nd(Operator& op) {
  ImportGraph& g = op.g;
  Value *places = op.indices(0), *updates = op.stored(1);
  const Attributes adding{{"reduction", std::string("add")}};
  op.set(g.op("ScatterND", {zeros(g, updates->dtype(), op.indices(2)), places, updates},
              are_distinct(*places) ? Attributes() : adding));
}

void sparse_to_dense(Operator& op) {
  ImportGraph& g = op.g;
  Value* places = op.indices(0);
  if (rank_of(*places) < 2) places = g.reshape(places, Ints{-1, 1});
  Value* values = g.op("Expand", {op.stored(2), g.sizes(places, 0, 1)});
  op.set(g.op("ScatterND", {g.op("Expand", {op.stored(3), op.indices(1)}), places, values}));
}

void where(Operator& op) { op.set_cast(op.g.transpose(op.g.op("NonZero", {op.stored(0)}), {1, 0})); }

void unique(Operator& op) {
  // ONNX Runtime lacks the op for most integer types.
  Value* x = is_integer(op.stored(0)->dtype()) ? op.g.cast(op.stored(0), DataType::Int64) : op.stored(0);
  const Values results = op.g.op_with_outputs(3, "Unique", {x}, {{"sorted", int64_t{0}}});
  op.set_cast(results[0]);
  op.set_cast(results[2], 1);
}

Value* numbers_below(ImportGraph& g, Value* limit) {
  return g.op("Range", {like(g, limit, 0), as_scalar(g, limit), like(g, limit, 1)});
}

// Each count is a vector of one element.
Value* is_on_diagonal(ImportGraph& g, Value* rows, Value* columns) {
  return g.op("Equal", {g.unsqueeze(numbers_below(g, rows), {1}), numbers_below(g, columns)});
}

void matrix_diag(Operator& op) {
  ImportGraph& g = op.g;
  Value* x = op.stored(0);
  Value* length = g.sizes(x, axis_of(*x, -1), rank_of(*x));
  op.set(choose(g, is_on_diagonal(g, length, length), g.unsqueeze(x, {-1}), like(g, x, 0)));
}

void matrix_set_diag(Operator& op) {
  ImportGraph& g = op.g;
  Value* x = op.stored(0);
  const int64_t last = axis_of(*x, -1);
  Value* mask = is_on_diagonal(g, g.sizes(x, axis_of(*x, -2), last), g.sizes(x, last, last + 1));
  // The diagonal is as long as the shorter axis, and is repeated along the other.
  Value* diagonal = g.unsqueeze(op.stored(1), {op.size(0, -2) <= op.size(0, -1) ? -1 : -2});
  op.set(choose(g, mask, diagonal, x));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"EMBEDDING_LOOKUP", embedding_lookup},
    {"GATHER", gather, {}, Complex::ByParts},
    {"GATHER_ND", gather_nd, {}, Complex::ByParts},
    {"MATRIX_DIAG", matrix_diag},
    {"MATRIX_SET_DIAG", matrix_set_diag},
    {"ONE_HOT", one_hot},
    {"SCATTER_ND", scatter_nd},
    {"SPARSE_TO_DENSE", sparse_to_dense},
    {"UNIQUE", unique},
    {"WHERE", where},
});

}  // namespace

RuleFamily indexing_ops() { return {"Indexing", kRules}; }

}  // namespace lathe::tflite
