// The Reduce ops, which turn each lane along some axes into one element.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/lanes.h"
#include "kernels/portable_math.h"
#include "ops/axes.h"
#include "ops/evaluate.h"
#include "ops/parameters.h"
#include "ops/pointwise.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::optional<Ints> given_axes(const Inference& call) {
  return call.has_input(1) && call.input(1).count() == 0 ? Ints() : attribute_or_input(call, "axes", 1);
}

Shape shape_for_unknown_axes(const Inference& call, Dims dims) {
  if (call.op.flag("keepdims")) {
    std::ranges::replace_if(dims, [](const Dim& dim) { return dim != 1; }, Dim());
    return dims;
  }
  // Of several axes, some might be the same.
  return call.input(1).count() == 1 && !dims.empty() ? Shape(Dims(dims.size() - 1)) : std::nullopt;
}

Shape reduced_shape(const Inference& call) {
  const Abstract& x = call.input(0);
  const auto given = given_axes(call);
  const bool keeps_dims = call.op.flag("keepdims");
  if (!x.shape) {
    const bool is_scalar = given && given->empty() && !keeps_dims && !call.op.flag("noop_with_empty_axes");
    return is_scalar ? Shape(Dims()) : std::nullopt;
  }
  if (!given) return shape_for_unknown_axes(call, *x.shape);
  const Ints axes = reduced_axes(call.op, *given, *x.rank());
  Dims dims;
  for (int64_t axis = 0; axis < *x.rank(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) {
      dims.push_back(x.dim(axis));
    } else if (keeps_dims) {
      dims.emplace_back(1);
    }
  }
  return dims;
}

void infer_reduce(Inference& call) { call.set_shape(0, reduced_shape(call)); }

// Follows symbolic contents too. Not through floats, whose partial results might be rounded.
template <Dim (*kCombine)(const Dim&, const Dim&)>
void infer_and_follow(Inference& call) {
  infer_reduce(call);
  const Abstract& x = call.input(0);
  if (!x.symbolic || is_float(x.dtype)) return;
  const auto given = given_axes(call);
  const auto dims = x.static_shape();
  if (!given || !dims) return;
  Ints positions(x.symbolic->size());
  std::iota(positions.begin(), positions.end(), 0);
  const Tensor lanes = to_lanes(Tensor::of(*dims, positions), reduced_axes(call.op, *given, std::ssize(*dims)));
  positions = to_integers(lanes);
  Dims results;
  for (int64_t row = 0; row < lanes.dim(0); ++row) {
    const auto lane = lane_of(positions, row, lanes.dim(1));
    Dim result = (*x.symbolic)[static_cast<size_t>(lane[0])];
    for (const int64_t position : lane.subspan(1))
      result = kCombine(result, (*x.symbolic)[static_cast<size_t>(position)]);
    results.push_back(std::move(result));
  }
  call.outputs[0].set_elements(std::move(results));
}

using Lane = std::span<const double>;
using RealReduction = double (*)(Lane);

double sum(Lane lane) { return std::accumulate(lane.begin(), lane.end(), 0.0); }
double mean(Lane lane) { return lane.empty() ? 0 : sum(lane) / static_cast<double>(lane.size()); }
double product_of(Lane lane) { return std::accumulate(lane.begin(), lane.end(), 1.0, std::multiplies()); }
double smallest(Lane lane) { return std::accumulate(lane.begin(), lane.end(), kInfinity, smaller_real); }
double largest(Lane lane) { return std::accumulate(lane.begin(), lane.end(), -kInfinity, larger_real); }
double sum_of_squares(Lane lane) { return std::inner_product(lane.begin(), lane.end(), lane.begin(), 0.0); }
double euclidean_norm(Lane lane) { return std::sqrt(sum_of_squares(lane)); }
double log_sum(Lane lane) { return math::log(sum(lane)); }

double sum_of_magnitudes(Lane lane) {
  return std::accumulate(lane.begin(), lane.end(), 0.0, [](double total, double x) { return total + std::abs(x); });
}

double log_sum_exp(Lane lane) {
  const double top = largest(lane);
  if (!std::isfinite(top)) return top;
  double total = 0;
  for (const double x : lane) total += math::exp(x - top);
  return top + math::log(total);
}

Tensor input_lanes(const Evaluation& call) {
  const Tensor& x = call.input(0);
  return to_lanes(x, reduced_axes(call.op, attribute_or_input(call, "axes", 1), x.rank()));
}

void reduce_reals(Evaluation& call, RealReduction reduce) {
  const Tensor lanes = input_lanes(call);
  std::vector<double> values = to_doubles(lanes);
  Tensor wide = Tensor::allocate(DataType::Double, call.output_dims(0));
  int64_t row = 0;
  for (double& result : wide.mutable_values<double>()) result = reduce(lane_of(values, row++, lanes.dim(1)));
  call.set_doubles(0, wide.values<double>());
}

// Folds each row of `lanes`. One without elements gives `neutral`.
Tensor fold_integers(const Evaluation& call, const Tensor& lanes, const BinaryFunction& function, int64_t neutral) {
  Ints values = to_integers(lanes);
  Tensor wide = Tensor::allocate(DataType::Int64, call.output_dims(0));
  int64_t row = 0;
  for (int64_t& result : wide.mutable_values<int64_t>()) {
    result = neutral;
    for (const int64_t x : lane_of(values, row++, lanes.dim(1)))
      result = combine_integers(function, lanes.dtype(), result, x);
  }
  return cast(wide, lanes.dtype());
}

int64_t highest_integer(DataType type) {
  if (type == DataType::Bool) return 1;
  return static_cast<int64_t>(~uint64_t{0} >> (64 - *bit_width(type) + (is_signed_integer(type) ? 1 : 0)));
}

// Reductions of integers that doubles would round.
using IntegerReduction = Tensor (*)(const Evaluation& call, const Tensor& lanes);

Tensor integer_sum(const Evaluation& call, const Tensor& lanes) { return fold_integers(call, lanes, kAddition, 0); }

Tensor integer_product(const Evaluation& call, const Tensor& lanes) {
  return fold_integers(call, lanes, kMultiplication, 1);
}

Tensor smallest_integer(const Evaluation& call, const Tensor& lanes) {
  return fold_integers(call, lanes, kMinimum, highest_integer(lanes.dtype()));
}

Tensor largest_integer(const Evaluation& call, const Tensor& lanes) {
  return fold_integers(call, lanes, kMaximum, is_signed_integer(lanes.dtype()) ? ~highest_integer(lanes.dtype()) : 0);
}

Tensor integer_magnitudes(const Evaluation& call, const Tensor& lanes) {
  return integer_sum(call, apply("Abs", {lanes}));
}

Tensor integer_squares(const Evaluation& call, const Tensor& lanes) {
  return integer_sum(call, apply("Mul", {lanes, lanes}));
}

Tensor integer_mean(const Evaluation& call, const Tensor& lanes) {
  const Tensor wide = is_signed_integer(lanes.dtype()) ? cast(lanes, DataType::Int64) : cast(lanes, DataType::Uint64);
  const Tensor count = cast(Tensor::scalar(std::max<int64_t>(lanes.dim(1), 1)), wide.dtype());
  return cast(apply("Div", {integer_sum(call, wide), count}), lanes.dtype());
}

void run_reduce(Evaluation& call, RealReduction of_reals, IntegerReduction of_integers) {
  if (is_float(call.input(0).dtype()) || !of_integers) return reduce_reals(call, of_reals);
  call.set_output(0, of_integers(call, input_lanes(call)));
}

template <RealReduction kOfReals, IntegerReduction kOfIntegers = nullptr>
constexpr OpDef reduce_op(std::string_view name, void (*infer)(Inference&) = infer_reduce,
                          Precision precision = Precision::Sensitive) {
  return {.name = name,
          .infer = infer,
          .kernel = [](Evaluation& call) { run_reduce(call, kOfReals, kOfIntegers); },
          .axes = &axes::kReduce,
          .precision = precision};
}

constexpr auto kOps = std::to_array<OpDef>({
    reduce_op<sum, integer_sum>("ReduceSum", infer_and_follow<(operator+)>),
    reduce_op<product_of, integer_product>("ReduceProd", infer_and_follow<(operator*)>),
    reduce_op<smallest, smallest_integer>("ReduceMin", infer_and_follow<minimum>, Precision::Follows),
    reduce_op<largest, largest_integer>("ReduceMax", infer_and_follow<maximum>, Precision::Follows),
    reduce_op<mean, integer_mean>("ReduceMean"),
    reduce_op<sum_of_magnitudes, integer_magnitudes>("ReduceL1"),
    reduce_op<sum_of_squares, integer_squares>("ReduceSumSquare"),
    reduce_op<euclidean_norm>("ReduceL2"),
    reduce_op<log_sum>("ReduceLogSum"),
    reduce_op<log_sum_exp>("ReduceLogSumExp"),
});

}  // namespace

OpFamily reduce_ops() { return kOps; }

}  // namespace lathe
