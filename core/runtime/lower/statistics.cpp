// Tuned paths of reductions, softmax and normalizations.
#include <array>

#include "ops/common.h"
#include "ops/parameters.h"
#include "runtime/lower/lowering.h"

namespace lathe::plan {
namespace {

using simd::Reduction;

Indices axes_from(Index first, Index rank) {
  Indices axes = row_major(rank);
  axes.erase(axes.begin(), axes.begin() + first);
  return axes;
}

View sum(Lowering& op, const View& x, const Indices& axes) { return reduce(op.program, Reduction::kSum, x, axes); }
View average(Lowering& op, const View& x, const Indices& axes) { return mean(op.program, x, axes); }
View largest(Lowering& op, const View& x, const Indices& axes) { return reduce(op.program, Reduction::kMax, x, axes); }
View smallest(Lowering& op, const View& x, const Indices& axes) { return reduce(op.program, Reduction::kMin, x, axes); }
View sum_of_squares(Lowering& op, const View& x, const Indices& axes) {
  return sum(op, op.map(Code::kMul, {x, x}), axes);
}
View sum_of_sizes(Lowering& op, const View& x, const Indices& axes) { return sum(op, op.map(Code::kAbs, {x}), axes); }
View norm(Lowering& op, const View& x, const Indices& axes) {
  return op.map(Code::kSqrt, {sum_of_squares(op, x, axes)});
}

template <View (*kReduce)(Lowering&, const View&, const Indices&)>
void reduction(Lowering& op) {
  const std::optional<Ints> given = attribute_or_input(op.call, "axes", 1);
  if (!given) return;
  const View x = op.input(0);
  const Indices axes = to_indices(reduced_axes(op.node, *given, x.rank()));
  op.set(reshape(op.program, kReduce(op, x, axes), op.output_dims()));
}

void global_average(Lowering& op) { op.set(average(op, op.input(0), axes_from(2, op.input(0).rank()))); }

View log_softmax(Program& program, const View& x, Index axis) {
  const View shifted = program.map(Code::kSub, {x, reduce(program, Reduction::kMax, x, {axis})});
  const View total = reduce(program, Reduction::kSum, program.map(Code::kExp, {shifted}), {axis});
  return program.map(Code::kSub, {shifted, program.map(Code::kLog, {total})});
}

// The axes from `first` on, as one.
View flatten_from(Lowering& op, const View& x, Index first) {
  Indices dims(x.dims.begin(), x.dims.begin() + first);
  dims.push_back(x.count() / simd::product_of(dims));
  return reshape(op.program, x, dims);
}

template <View (*kFunction)(Program&, const View&, Index)>
void along_lanes(Lowering& op) {
  const View x = op.node.opset < 13 ? flatten_from(op, op.input(0), op.axis()) : op.input(0);
  op.set(reshape(op.program, kFunction(op.program, x, op.axis()), op.output_dims()));
}

View inverse_deviation(Lowering& op, const View& variance) {
  return op.map(Code::kDiv,
                {View::scalar(1), op.map(Code::kSqrt, {op.affine(variance, 1, op.node.number("epsilon"))})});
}

View per_channel(Lowering& op, size_t input, const Indices& dims) {
  require(dims.size() > 1 && op.dims(input) == Indices{dims[1]});
  return op.along(input, dims, 1);
}

void batch_normalization(Lowering& op) {
  if (op.outputs.size() > 1 || op.node.flag("training_mode") || op.node.integer("spatial", 1) == 0) return;
  const View x = op.input(0);
  const View factor =
      op.map(Code::kMul, {per_channel(op, 1, x.dims), inverse_deviation(op, per_channel(op, 4, x.dims))});
  const View centered = op.map(Code::kSub, {x, per_channel(op, 3, x.dims)});
  op.set(op.map(Code::kAdd, {op.map(Code::kMul, {centered, factor}), per_channel(op, 2, x.dims)}));
}

// Each mean goes over the pixels first, and then over the channels of a group, which suits either layout.
void normalize_groups(Lowering& op, Index groups, bool has_parameters_for_groups) {
  const View x = op.input(0);
  require(groups > 0 && x.dims[1] % groups == 0);
  const auto group_mean = [&](const View& values) {
    const View of_channels = average(op, values, axes_from(2, x.rank()));
    const View split = of_channels.split(1, groups);
    return reshape(op.program, average(op, split, {2}).broadcast(split.dims), of_channels.dims);
  };
  const auto parameter = [&](size_t i) {
    if (!has_parameters_for_groups) return per_channel(op, i, x.dims);
    require(op.dims(i) == Indices{groups});
    Indices dims(x.rank() - 1, 1);
    dims[0] = x.dims[1];
    return reshape(op.program, op.input(i).with_axis(1).broadcast({groups, dims[0] / groups}), dims);
  };
  const View centered = op.map(Code::kSub, {x, group_mean(x)});
  const View variance = group_mean(op.map(Code::kMul, {centered, centered}));
  const View factor = op.map(Code::kMul, {inverse_deviation(op, variance), parameter(1)});
  op.set(op.map(Code::kMulAdd, {centered, factor, parameter(2)}));
}

void group_normalization(Lowering& op) {
  normalize_groups(op, to_indices({op.node.integer("num_groups")})[0], op.node.opset < 21);
}

// `scale` and `bias` are positions of inputs.
View normalize_from(Lowering& op, const View& x, Index axis, bool centers, size_t scale, std::optional<size_t> bias) {
  const Indices lane(x.dims.begin() + axis, x.dims.end());
  const View rows = flatten_from(op, x, axis);
  const Order order = with_innermost(rows.order(), axis);
  const View result = View::allocate(rows.dims, order);
  std::vector<View> inputs{op.program.arrange(rows, order), op.program.dense(op.spread(scale, lane))};
  if (bias && op.has_input(*bias)) inputs.push_back(op.program.dense(op.spread(*bias, lane)));
  const simd::Normalization form{rows.dims.back(), op.node.number("epsilon"), centers};
  op.program.add(inputs, result, [inputs, result, form, &pool = op.program.pool()] {
    simd::Normalization how = form;
    how.scale = inputs[1].data();
    how.bias = inputs.size() > 2 ? inputs[2].data() : nullptr;
    simd::normalize_rows(how, inputs[0].data(), result.data(), result.buffer->size / how.columns, pool);
  });
  return reshape(op.program, result, x.dims);
}

template <bool kCenters>
void layer_normalization(Lowering& op) {
  op.set(normalize_from(op, op.input(0), op.axis(), kCenters, 1, 2));
}

// The simplified form has no beta, so its bias comes one input earlier.
template <bool kCenters>
void skip_normalization(Lowering& op) {
  const Indices dims = op.dims(0);
  const size_t bias = kCenters ? 4 : 3;
  View total = op.map(Code::kAdd, {op.input(0), op.spread(1, dims)});
  if (op.has_input(bias)) total = op.map(Code::kAdd, {total, op.spread(bias, {dims.back()})});
  op.set(normalize_from(op, total, total.rank() - 1, kCenters, 2, kCenters ? std::optional<size_t>(3) : std::nullopt));
  if (op.outputs.size() > 3) op.outputs[3] = total;
}

constexpr auto kPaths = std::to_array<TunedOp>({
    {"ReduceSum", reduction<sum>},
    {"ReduceMean", reduction<average>},
    {"ReduceMax", reduction<largest>},
    {"ReduceMin", reduction<smallest>},
    {"ReduceSumSquare", reduction<sum_of_squares>},
    {"ReduceL1", reduction<sum_of_sizes>},
    {"ReduceL2", reduction<norm>},
    {"GlobalAveragePool", global_average},
    {"Softmax", along_lanes<softmax>},
    {"LogSoftmax", along_lanes<log_softmax>},
    {"BatchNormalization", batch_normalization},
    {"InstanceNormalization", [](Lowering& op) { normalize_groups(op, op.dims(0)[1], false); }},
    {"GroupNormalization", group_normalization},
    {"LayerNormalization", layer_normalization<true>},
    {"RMSNormalization", layer_normalization<false>},
    {"SimplifiedLayerNormalization", layer_normalization<false>},
    {"SkipLayerNormalization", skip_normalization<true>, Takes::Reals, kMicrosoft},
    {"SkipSimplifiedLayerNormalization", skip_normalization<false>, Takes::Reals, kMicrosoft},
});

}  // namespace

TunedOps statistics_paths() { return kPaths; }

}  // namespace lathe::plan
