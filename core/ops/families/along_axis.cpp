// Ops that work on each lane along one axis: the Softmax family, running totals, and searches for the extremes.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/arrange.h"
#include "kernels/lanes.h"
#include "kernels/portable_math.h"
#include "ops/axes.h"
#include "ops/operands.h"
#include "ops/pointwise.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Lane = std::span<double>;

void subtract_largest(Lane lane) {
  const double top = std::accumulate(lane.begin(), lane.end(), lane[0], larger_real);
  for (double& x : lane) x -= top;
}

void softmax(Lane lane) {
  subtract_largest(lane);
  for (double& x : lane) x = math::exp(x);
  const double total = std::accumulate(lane.begin(), lane.end(), 0.0);
  for (double& x : lane) x /= total;
}

void log_softmax(Lane lane) {
  subtract_largest(lane);
  double total = 0;
  for (const double x : lane) total += math::exp(x);
  const double shift = math::log(total);
  for (double& x : lane) x -= shift;
}

void hardmax(Lane lane) {
  const auto first_largest = std::ranges::max_element(lane);
  std::ranges::fill(lane, 0);
  *first_largest = 1;
}

void log_cumulative_sum_exp(Lane lane) {
  for (size_t i = 1; i < lane.size(); ++i) {
    const double high = larger_real(lane[i - 1], lane[i]), low = smaller_real(lane[i - 1], lane[i]);
    lane[i] = std::isinf(high) ? high : high + math::log1p(math::exp(low - high));
  }
}

void map_lanes(Evaluation& call, void (*transform)(Lane)) {
  Tensor x = call.input(0);
  if (x.count() == 0) return call.set_output(0, x);
  int64_t axis = normalize_axis(call.op.integer("axis"), x.rank());
  if (call.op.opset < 13) {
    const int64_t length = count_from(x, axis);
    x = x.reshaped({x.count() / length, length});
    axis = 1;
  }
  const Tensor lanes = to_lanes(x, Ints{axis});
  std::vector<double> values = to_doubles(lanes);
  for (int64_t row = 0; row < lanes.dim(0); ++row) transform(lane_of(values, row, lanes.dim(1)));
  const Tensor result = from_lanes(from_doubles(x.dtype(), lanes.dims(), values), x.dims(), axis);
  call.set_output(0, result.reshaped(call.output_dims(0)));
}

template <class T, class Combine>
void accumulate_lanes(const Operation& op, std::vector<T>& values, int64_t length, T neutral, Combine combine) {
  const bool is_exclusive = op.flag("exclusive"), is_reversed = op.flag("reverse");
  for (int64_t row = 0; row * length < std::ssize(values); ++row) {
    const std::span<T> lane = lane_of(values, row, length);
    T total = neutral;
    for (size_t step = 0; step < lane.size(); ++step) {
      T& x = lane[is_reversed ? lane.size() - 1 - step : step];
      const T before = total;
      total = step == 0 ? x : combine(total, x);
      x = is_exclusive ? before : total;
    }
  }
}

void run_cumulative(Evaluation& call, const BinaryFunction& function, int64_t neutral) {
  const Tensor& x = call.input(0);
  if (call.input(1).count() != 1) fail("the axis must be one number, not {}", call.input(1));
  const int64_t axis = normalize_axis(to_integers(call.input(1))[0], x.rank());
  Tensor lanes = to_lanes(x, Ints{axis});
  if (is_float(x.dtype())) {
    std::vector<double> values = to_doubles(lanes);
    accumulate_lanes(call.op, values, lanes.dim(1), static_cast<double>(neutral), function.reals);
    lanes = from_doubles(x.dtype(), lanes.dims(), values);
  } else {
    Ints values = to_integers(lanes);
    accumulate_lanes(call.op, values, lanes.dim(1), neutral,
                     [&](int64_t a, int64_t b) { return combine_integers(function, x.dtype(), a, b); });
    lanes = from_integers(x.dtype(), lanes.dims(), values);
  }
  call.set_output(0, from_lanes(lanes, x.dims(), axis));
}

void infer_arg_extremum(Inference& call) {
  const Shape& shape = call.input(0).shape;
  const int64_t axis = call.op.integer("axis");
  call.set_shape(0, call.op.flag("keepdims") ? with_size(shape, axis, 1) : without_axis(shape, axis));
}

// As in ONNX Runtime, a NaN neither takes the place of the best element so far nor yields it.
template <class T>
int64_t position_of_extremum(std::span<T> lane, bool wants_largest, bool wants_last) {
  if (lane.empty()) fail("an empty axis has no largest or smallest element");
  size_t best = 0;
  for (size_t i = 1; i < lane.size(); ++i) {
    if ((wants_largest ? lane[i] > lane[best] : lane[i] < lane[best]) || (wants_last && lane[i] == lane[best]))
      best = i;
  }
  return static_cast<int64_t>(best);
}

void run_arg_extremum(Evaluation& call, bool wants_largest) {
  const Tensor& x = call.input(0);
  const Tensor lanes = to_lanes(x, Ints{normalize_axis(call.op.integer("axis"), x.rank())});
  const bool wants_last = call.op.flag("select_last_index");
  const auto search = [&](auto values) {
    int64_t row = 0;
    for (int64_t& position : call.allocate(0).mutable_values<int64_t>()) {
      position = position_of_extremum(lane_of(values, row++, lanes.dim(1)), wants_largest, wants_last);
    }
  };
  is_float(x.dtype()) ? search(to_doubles(lanes)) : search(ordering_keys(lanes));
}

Dim top_count(const Inference& call) {
  if (call.op.opset < 10) return call.op.integer("k");
  if (never_equal(call.input(1).count(), 1)) fail("k must be one number, not {}", call.input(1));
  return only_element(call.input(1));
}

void infer_top_k(Inference& call) {
  const Abstract& x = call.input(0);
  const int64_t axis = call.op.integer("axis");
  const Dim k = top_count(call), size = x.dim(axis);
  if (decide_less_equal(k, size) == false) fail("cannot take the top {} of {} elements", k, size);
  call.set_shape(0, with_size(x.shape, axis, k.is_known() ? k : fresh_size_up_to(call, size)));
  call.set_shape(1, call.outputs[0].shape);
}

void run_top_k(Evaluation& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = normalize_axis(call.op.integer("axis"), x.rank());
  const Ints dims = call.output_dims(0);
  const Tensor lanes = to_lanes(x, Ints{axis});
  const int64_t k = dims[static_cast<size_t>(axis)], length = lanes.dim(1);
  const bool wants_largest = call.op.integer("largest", 1) != 0;

  const Ints top_dims{lanes.dim(0), k};
  Ints keys = ordering_keys(lanes), positions, offsets;
  std::vector<std::pair<int64_t, int64_t>> ranked;
  for (int64_t row = 0; row * length < lanes.count(); ++row) {
    // Among equal elements the earlier comes first.
    ranked.clear();
    for (const int64_t key : lane_of(keys, row, length)) ranked.emplace_back(wants_largest ? ~key : key, ranked.size());
    std::partial_sort(ranked.begin(), ranked.begin() + k, ranked.end());
    for (const auto& [key, position] : std::span(ranked).first(static_cast<size_t>(k))) {
      offsets.push_back(row * length + position);
      positions.push_back(position);
    }
  }
  call.set_output(0, from_lanes(gather_runs(lanes, offsets, top_dims), dims, axis));
  call.set_output(1, from_lanes(Tensor::of(top_dims, positions), dims, axis));
}

// Before opset 13 a lane spans every axis from `axis` on, so that form has a record of its own.
template <void (*kTransform)(Lane)>
constexpr OpDef softmax_op(std::string_view name, int since, Precision precision = Precision::Sensitive) {
  return {.name = name,
          .since = since,
          .infer = same_shape_as_input,
          .kernel = [](Evaluation& call) { map_lanes(call, kTransform); },
          .axes = since >= 13 ? &axes::kAlongLastAxis : nullptr,
          .precision = precision};
}

constexpr auto kOps = std::to_array<OpDef>({
    softmax_op<softmax>("Softmax", 1),
    softmax_op<softmax>("Softmax", 13),
    softmax_op<log_softmax>("LogSoftmax", 1),
    softmax_op<log_softmax>("LogSoftmax", 13),
    softmax_op<hardmax>("Hardmax", 1, Precision::Follows),
    softmax_op<hardmax>("Hardmax", 13, Precision::Follows),
    {.name = "CumSum",
     .infer = same_shape_as_input,
     .kernel = [](Evaluation& call) { run_cumulative(call, kAddition, 0); },
     .axes = &axes::kAlongAxisInput,
     .precision = Precision::Sensitive},
    {.name = "CumProd",
     .infer = same_shape_as_input,
     .kernel = [](Evaluation& call) { run_cumulative(call, kMultiplication, 1); },
     .axes = &axes::kAlongAxisInput,
     .precision = Precision::Sensitive},
    {.name = "LogCumSumExp",
     .infer = same_shape_as_input,
     .kernel = [](Evaluation& call) { map_lanes(call, log_cumulative_sum_exp); },
     .axes = &axes::kAlongAxis,
     .precision = Precision::Sensitive},
    {.name = "ArgMax",
     .infer = infer_arg_extremum,
     .kernel = [](Evaluation& call) { run_arg_extremum(call, true); },
     .axes = &axes::kArgReduce},
    {.name = "ArgMin",
     .infer = infer_arg_extremum,
     .kernel = [](Evaluation& call) { run_arg_extremum(call, false); },
     .axes = &axes::kArgReduce},
    {.name = "TopK", .infer = infer_top_k, .kernel = run_top_k, .axes = &axes::kTopK},
});

}  // namespace

OpFamily along_axis_ops() { return kOps; }

}  // namespace lathe
