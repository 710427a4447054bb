// Normalizations over the last axes, and ONNX Runtime's fusions of them with what comes before.
#include <algorithm>
#include <array>

#include "kernels/moments.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// One statistic for each lane.
Shape statistics_shape(Shape shape, int64_t axis) {
  if (shape) std::fill(shape->begin() + normalize_axis(axis, std::ssize(*shape)), shape->end(), 1);
  return shape;
}

// Standardizes the lanes of `values` that start at `axis`, then applies the inputs `scale` and, if given, `bias`.
Moments normalize_lanes(const Evaluation& call, Doubles& values, int64_t axis, Center center, size_t scale,
                        std::optional<size_t> bias) {
  const Ints dims = call.output_dims(0);
  const Ints lane(dims.begin() + normalize_axis(axis, std::ssize(dims)), dims.end());
  const int64_t length = element_count(lane);
  if (length == 0) fail("cannot normalize over no elements");
  Moments moments = moments_of(values, std::ssize(values) / length, length, center);
  standardize(values, moments, length, call.op.number("epsilon"));
  const auto parameter = [&](size_t i) {
    const Tensor& tensor = call.input(i);
    return tensor.dims() == lane || tensor.dims() == Ints{length} ? to_doubles(tensor) : spread_doubles(tensor, dims);
  };
  multiply_per_channel(values, parameter(scale), 1);
  if (bias && call.has_input(*bias)) add_per_channel(values, parameter(*bias), 1);
  return moments;
}

void infer_layer_normalization(Inference& call) {
  same_shape_as_input(call);
  for (size_t i = 1; i < call.outputs.size(); ++i) {
    call.set_output(i, Abstract::tensor(call.op.data_type("stash_type", DataType::Float),
                                        statistics_shape(call.input(0).shape, call.op.integer("axis"))));
  }
}

template <Center kCenter>
void run_layer_normalization(Evaluation& call) {
  Doubles y = to_doubles(call.input(0));
  const Moments moments = normalize_lanes(call, y, call.op.integer("axis"), kCenter, 1, 2);
  call.set_doubles(0, y);
  if (kCenter == Center::Mean) call.set_doubles(1, moments.mean);
  call.set_doubles(kCenter == Center::Mean ? 2 : 1, moments.inverse_deviation(call.op.number("epsilon")));
}

void infer_skip_normalization(Inference& call) {
  const Shape& shape = shape_with_axes(call, 0, 2);
  call.set_shape(0, shape);
  for (const size_t i : {1, 2}) call.set_output(i, Abstract::tensor(DataType::Float, statistics_shape(shape, -1)));
  call.set_shape(3, shape);
}

template <Center kCenter>
void run_skip_normalization(Evaluation& call) {
  const Ints& dims = call.input(0).dims();
  // The simplified form has no beta, so its bias comes one input earlier.
  const std::optional<size_t> beta = kCenter == Center::Mean ? std::optional<size_t>(3) : std::nullopt;
  Doubles y = to_doubles(call.input(0));
  add_per_channel(y, spread_doubles(call.input(1), dims), 1);
  add_per_channel(y, doubles_or(call, beta ? 4 : 3, dims.back()), 1);
  call.set_doubles(3, y);
  const Moments moments = normalize_lanes(call, y, -1, kCenter, 2, beta);
  call.set_doubles(0, y);
  call.set_doubles(1, moments.mean);
  call.set_doubles(2, moments.inverse_deviation(call.op.number("epsilon")));
}

enum EmbedInput : uint8_t { kWordIds, kSegmentIds, kWords, kPositions, kSegments, kGamma, kBeta, kMask, kPositionIds };

void infer_embed_normalization(Inference& call) {
  const Dims ids = call.shape_of(kWordIds, 2);
  const Dims dims{ids[0], ids[1], call.shape_of(kWords, 2)[1]};
  call.set_shape(0, dims);
  call.set_shape(1, Dims{ids[0]});
  call.set_shape(2, dims);
}

// Adds a row of `table` for each token. `ids` is repeated if it is that of one sequence.
void add_embeddings(Doubles& sum, int64_t hidden, const Tensor& table, const Doubles& ids) {
  if (table.rank() != 2 || table.dim(1) != hidden) fail("the table {} must have rows of {} elements", table, hidden);
  const Doubles rows = to_doubles(table);
  for (int64_t token = 0; token * hidden < std::ssize(sum); ++token) {
    const auto id = static_cast<int64_t>(ids[token % ids.size()]);
    if (id < 0 || id >= table.dim(0)) fail("index {} is outside {}", id, table);
    for (int64_t i = 0; i < hidden; ++i) sum[token * hidden + i] += rows[id * hidden + i];
  }
}

void run_embed_normalization(Evaluation& call) {
  const Ints &tokens = call.input(kWordIds).dims(), dims = call.output_dims(0);
  const auto ids = [&](size_t input) { return spread_doubles(call.input(input), tokens); };
  Doubles y = zero_doubles(dims), in_order = zero_doubles({y.empty() ? 0 : tokens[1]});
  for (size_t i = 0; i < in_order.size(); ++i) in_order[i] = static_cast<double>(i);
  add_embeddings(y, dims[2], call.input(kWords), ids(kWordIds));
  add_embeddings(y, dims[2], call.input(kPositions), call.has_input(kPositionIds) ? ids(kPositionIds) : in_order);
  if (call.has_input(kSegmentIds)) add_embeddings(y, dims[2], call.input(kSegments), ids(kSegmentIds));
  call.set_doubles(2, y);
  normalize_lanes(call, y, -1, Center::Mean, kGamma, kBeta);
  call.set_doubles(0, y);

  Doubles lengths = zero_doubles({tokens[0]});
  const Doubles mask = call.has_input(kMask) ? ids(kMask) : Doubles();
  for (size_t i = 0; i < mask.size(); ++i) lengths[i / tokens[1]] += mask[i] == 1 ? 1 : 0;
  call.set_doubles(1, lengths);
}

constexpr OpDef layer_normalization(std::string_view name, void (*kernel)(Evaluation&)) {
  return {.name = name,
          .infer = infer_layer_normalization,
          .kernel = kernel,
          .axes = &axes::kFromAxisOn,
          .precision = Precision::Sensitive};
}

constexpr OpDef fusion(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .domain = kMicrosoft, .infer = infer, .kernel = kernel, .precision = Precision::Sensitive};
}

constexpr auto kOps = std::to_array<OpDef>({
    layer_normalization("LayerNormalization", unless_empty<run_layer_normalization<Center::Mean>>),
    layer_normalization("SimplifiedLayerNormalization", unless_empty<run_layer_normalization<Center::Zero>>),
    layer_normalization("RMSNormalization", unless_empty<run_layer_normalization<Center::Zero>>),
    fusion("SkipLayerNormalization", infer_skip_normalization, unless_empty<run_skip_normalization<Center::Mean>>),
    fusion("SkipSimplifiedLayerNormalization", infer_skip_normalization,
           unless_empty<run_skip_normalization<Center::Zero>>),
    fusion("EmbedLayerNormalization", infer_embed_normalization, unless_empty<run_embed_normalization>),
});

}  // namespace

OpFamily layer_normalization_ops() { return kOps; }

}  // namespace lathe
