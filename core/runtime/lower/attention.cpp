// Tuned paths of the ops that are made of batched matrix products: Einsum and Attention.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "ops/einsum.h"
#include "ops/heads.h"
#include "runtime/lower/lowering.h"
#include "runtime/plan/products.h"

namespace lathe::plan {
namespace {

// The axes with these labels, group after group. Each group becomes one axis.
View merge_axes(Lowering& op, const View& x, const Ints& labels, const std::vector<Ints>& groups) {
  Order axes;
  Indices dims;
  for (const Ints& group : groups) {
    Index& size = dims.emplace_back(1);
    for (const int64_t label : group)
      size *= x.dims[axes.emplace_back(std::ranges::find(labels, label) - labels.begin())];
  }
  return reshape(op.program, x.permuted(axes), dims);
}

// Of two operands, without diagonals or broadcasts, where each label is in at least two of the three terms.
void einsum(Lowering& op) {
  if (op.call.inputs.size() != 2) return;
  const EinsumEquation equation = parse_einsum(op.node.text("equation"), Ints{op.input(0).rank(), op.input(1).rank()});
  const Ints& left = equation.inputs[0];
  const Ints& right = equation.inputs[1];
  std::map<int64_t, Index> sizes;
  for (size_t i = 0; i < 2; ++i) {
    for (size_t axis = 0; axis < equation.inputs[i].size(); ++axis) {
      const Index size = op.input(i).dims[axis];
      if (sizes.try_emplace(equation.inputs[i][axis], size).first->second != size) return;
    }
  }
  Ints batch;
  Ints rows;
  Ints columns;
  Ints summed;
  for (const auto& [label, size] : sizes) {
    const auto in_left = std::ranges::count(left, label);
    const auto in_right = std::ranges::count(right, label);
    const auto is_kept = std::ranges::count(equation.output, label);
    if (in_left > 1 || in_right > 1 || in_left + in_right + is_kept < 2) return;
    (is_kept == 0 ? summed : in_right == 0 ? rows : in_left == 0 ? columns : batch).push_back(label);
  }
  const View packed = pack(op.program, merge_axes(op, op.input(1), right, {batch, summed, columns}), 1);
  const View product = multiply(op.program, merge_axes(op, op.input(0), left, {batch, rows, summed}), packed);

  Ints labels;
  Indices dims;
  for (const Ints& group : {batch, rows, columns}) labels.insert(labels.end(), group.begin(), group.end());
  for (const int64_t label : labels) dims.push_back(sizes[label]);
  std::vector<Ints> singly;
  for (const int64_t label : equation.output) singly.push_back({label});
  op.set(merge_axes(op, *product.reshaped(dims), labels, singly));
}

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

// As [batch, heads, tokens, size], after what the input `past` holds.
View heads_of(Lowering& op, size_t input, std::string_view count, std::optional<size_t> past = {}) {
  View x = op.input(input);
  if (x.rank() == 3) {
    const Index heads = to_indices({op.node.integer(count)})[0];
    require(heads > 0 && x.dims[2] % heads == 0);
    x = x.split(2, heads).permuted({0, 2, 1, 3});
  }
  require(x.rank() == 4);
  if (!past || !op.has_input(*past) || op.call.input(*past).count() == 0) return x;
  const View before = op.input(*past);
  require(before.rank() == 4 && before.dims == Indices{x.dims[0], x.dims[1], before.dims[2], x.dims[3]});
  return concat(op.program, {before, x}, 2);
}

View hide_future(Lowering& op, const View& bias, const Indices& dims, Index past) {
  simd::Array is_seen(dims[2] * dims[3]);
  for (Index query = 0; query < dims[2]; ++query) {
    std::fill_n(is_seen.data() + (query * dims[3]), std::min(dims[3], past + query + 1), 1);
  }
  const View hidden = View::scalar(-std::numeric_limits<float>::infinity());
  return op.map(Code::kSelect, {View::constant(std::move(is_seen), {dims[2], dims[3]}), bias, hidden});
}

// What is added to scores of these dims.
View attention_bias(Lowering& op, const Indices& dims, Index past) {
  View bias = View::scalar(0);
  if (op.has_input(kMask)) {
    require(op.spread(kMask, dims).rank() == 4 && op.input(kMask).rank() > 0 && op.dims(kMask).back() == dims[3]);
    const View masked = View::scalar(-std::numeric_limits<float>::infinity());
    bias = op.dtype(kMask) == DataType::Bool ? op.map(Code::kSelect, {op.input(kMask), bias, masked}) : op.input(kMask);
  }
  return op.node.flag("is_causal") ? hide_future(op, bias, dims, past) : bias;
}

void attention(Lowering& op) {
  if (op.has_input(kKeyCounts) || op.node.output(3) || op.node.number("softcap") != 0) return;
  if (op.node.integer("left_window_size", -1) != -1 || op.node.integer("right_window_size", -1) != -1) return;
  const View q = heads_of(op, kQuery, "q_num_heads");
  const View k = heads_of(op, kKey, "kv_num_heads", kPastKey);
  const View v = heads_of(op, kValue, "kv_num_heads", kPastValue);
  const Index groups = k.dims[1];
  require(q.dims[1] % groups == 0 && k.dims == Indices{q.dims[0], groups, k.dims[2], q.dims[3]} &&
          v.dims == Indices{q.dims[0], groups, k.dims[2], v.dims[3]});
  const Indices dims{q.dims[0], q.dims[1], q.dims[2], k.dims[2]};
  const View bias = attention_bias(op, dims, k.dims[2] - op.dims(kKey).end()[-2]);
  const float scale = op.node.number("scale", 1 / std::sqrt(static_cast<float>(q.dims[3])));
  require(scale > 0);

  // The heads of a group share their keys and values, by broadcasting.
  const auto product = [&](const View& a, const View& b) {
    const View sums = multiply(op.program, a.split(1, groups), pack(op.program, b.with_axis(2), 3));
    return *sums.reshaped({dims[0], dims[1], dims[2], b.dims[3]});
  };
  const View scores = op.map(Code::kAdd, {op.affine(product(q, k.permuted({0, 1, 3, 2})), scale), bias});
  View weights = softmax(op.program, scores, 3);
  if (op.has_input(kMask)) {
    // Masked keys have no weight anyway, except in a fully masked row, whose result must be zeros.
    const View limit = View::scalar(static_cast<float>(get_masking_bias(op.node, op.dtype(kQuery))));
    weights = op.map(Code::kSelect, {op.map(Code::kLessOrEqual, {bias, limit}), View::scalar(0), weights});
  }
  const View y = product(weights, v);
  op.set(op.dims(kQuery).size() == 3 ? reshape(op.program, y.permuted({0, 2, 1, 3}), op.output_dims()) : y);
  if (op.outputs.size() > 1) op.outputs[1] = k;
  if (op.outputs.size() > 2) op.outputs[2] = v;
}

constexpr auto kPaths = std::to_array<TunedOp>({{"Einsum", einsum}, {"Attention", attention}});

}  // namespace

TunedOps attention_paths() { return kPaths; }

}  // namespace lathe::plan
