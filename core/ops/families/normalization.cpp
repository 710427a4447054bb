// Normalizations over the channels of images, and along axes.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/moments.h"
#include "kernels/portable_math.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// The shape of the first input, whose channels the second one must match.
Shape with_matching_channels(const Inference& call) {
  Shape shape = call.input(0).shape;
  if (shape && shape->size() > 1 && call.input(1).rank() == 1) {
    (*shape)[1] = call.require_equal((*shape)[1], call.input(1).dim(0), "the channels of the input and of the scale");
  }
  return shape;
}

void scale_and_shift(const Evaluation& call, Doubles& values, int64_t channels, int64_t inner) {
  multiply_per_channel(values, counted_doubles(call.input(1), channels, "the scale"), inner);
  add_per_channel(values, counted_doubles(call.input(2), channels, "the bias"), inner);
}

void infer_batch_normalization(Inference& call) {
  shape_with_axes(call, 0, 1);
  call.set_shape(0, with_matching_channels(call));
  for (size_t i = 1; i < call.outputs.size(); ++i) call.set_shape(i, call.input(3).shape);
}

void run_batch_normalization(Evaluation& call) {
  const Ints& dims = call.input(0).dims();
  // Without `spatial`, which opset 9 removed, each element of an image has statistics of its own.
  const int64_t inner = dims.size() > 1 && call.op.integer("spatial", 1) != 0 ? count_from(dims, 2) : 1;
  const int64_t channels = inner == 1 ? count_from(dims, 1) : dims[1];
  const double epsilon = call.op.number("epsilon"), momentum = call.op.number("momentum");
  const bool is_training = call.op.opset >= 14 ? call.op.flag("training_mode") : call.outputs.size() > 1;
  Moments running{counted_doubles(call.input(3), channels, "the mean"),
                  counted_doubles(call.input(4), channels, "the variance")};
  Doubles y = to_doubles(call.input(0));
  const Moments used = is_training ? moments_of(y, channels, inner) : running;
  standardize(y, used, inner, epsilon);
  scale_and_shift(call, y, channels, inner);
  for (int64_t c = 0; c < channels && is_training; ++c) {
    running.mean[c] = running.mean[c] * momentum + used.mean[c] * (1 - momentum);
    running.variance[c] = running.variance[c] * momentum + used.variance[c] * (1 - momentum);
  }
  call.set_doubles(0, y);
  call.set_doubles(1, running.mean);
  call.set_doubles(2, running.variance);
  call.set_doubles(3, used.mean);
  // What runtimes save for the gradient, though the output is called `saved_var`.
  call.set_doubles(4, used.inverse_deviation(epsilon));
}

// Standardizes each of `groups` groups of channels of each image. The scale and the bias have `parameters` elements.
void normalize_groups(Evaluation& call, int64_t groups, int64_t parameters) {
  const Ints& dims = call.input(0).dims();
  if (dims[1] % groups != 0) fail("{} channels cannot form {} groups", dims[1], groups);
  const int64_t image = count_from(dims, 1);
  Doubles y = to_doubles(call.input(0));
  standardize(y, moments_of(y, dims[0] * groups, image / groups), image / groups, call.op.number("epsilon"));
  scale_and_shift(call, y, parameters, image / parameters);
  call.set_doubles(0, y);
}

void infer_instance_normalization(Inference& call) {
  shape_with_axes(call, 0, 2);
  call.set_shape(0, with_matching_channels(call));
}

void run_instance_normalization(Evaluation& call) {
  normalize_groups(call, call.input(0).dim(1), call.input(0).dim(1));
}

void infer_channelwise(Inference& call) { call.set_shape(0, shape_with_axes(call, 0, 2)); }

// Opset 18 has a scale and a bias for each group, and opset 21 for each channel.
void run_group_normalization(Evaluation& call) {
  const int64_t groups = count_attribute(call.op, "num_groups");
  normalize_groups(call, groups, call.op.opset >= 21 ? call.input(0).dim(1) : groups);
}

// Applies `change(values, lanes, length)` to the first input with `axes` moved to the back, where they form lanes.
template <class Change>
void map_over_axes(Evaluation& call, const Ints& axes, Change change) {
  const Tensor& x = call.input(0);
  Ints perm;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!std::ranges::contains(axes, axis)) perm.push_back(axis);
  }
  perm.insert(perm.end(), axes.begin(), axes.end());
  const Tensor moved = transpose(x, perm);
  const int64_t length = count_from(moved.dims(), x.rank() - std::ssize(axes));
  Doubles values = to_doubles(moved);
  change(values, x.count() / length, length);
  call.set_output(0, transpose(from_doubles(x.dtype(), moved.dims(), values), inverse(perm)));
}

void run_lp_normalization(Evaluation& call) {
  const int64_t p = call.op.integer("p");
  if (p != 1 && p != 2) fail("p is {}, but must be 1 or 2", p);
  const Ints axes{normalize_axis(call.op.integer("axis"), call.input(0).rank())};
  map_over_axes(call, axes, [&](Doubles& values, int64_t lanes, int64_t length) {
    for (int64_t i = 0; i < lanes; ++i) {
      const std::span lane = std::span(values).subspan(i * length, length);
      const double norm = lp_norm(lane, p);
      for (double& x : lane) x = norm == 0 ? 0 : x / norm;
    }
  });
}

// The experimental form, before opset 9, has `across_channels` and `normalize_variance` in place of `axes`.
void run_mean_variance_normalization(Evaluation& call) {
  const int64_t rank = call.input(0).rank();
  Ints axes = call.op.integers("axes", call.op.flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3});
  if (axes.empty()) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  // The standard adds it to the deviation, not to the variance.
  const double epsilon = call.op.number("epsilon", 1e-9F);
  const bool divides = call.op.integer("normalize_variance", 1) != 0;
  map_over_axes(call, normalize_axes(axes, rank), [&](Doubles& values, int64_t lanes, int64_t length) {
    const Moments moments = moments_of(values, lanes, length);
    for (int64_t i = 0; i < lanes * length; ++i) {
      values[i] -= moments.mean[i / length];
      if (divides) values[i] /= std::sqrt(moments.variance[i / length]) + epsilon;
    }
  });
}

void run_lrn(Evaluation& call) {
  const int64_t size = count_attribute(call.op, "size");
  const double alpha = call.op.number("alpha") / static_cast<double>(size);
  const double beta = call.op.number("beta"), bias = call.op.number("bias");
  map_over_axes(call, {1}, [&](Doubles& values, int64_t lanes, int64_t channels) {
    const Doubles x = values;
    for (int64_t i = 0; i < lanes * channels; ++i) {
      const int64_t c = i % channels;
      double squares = 0;
      for (int64_t j = i - std::min(c, (size - 1) / 2); j <= i + std::min(channels - 1 - c, size / 2); ++j) {
        squares += x[j] * x[j];
      }
      values[i] /= math::pow(bias + alpha * squares, beta);
    }
  });
}

constexpr OpDef normalization(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .infer = infer, .kernel = kernel, .precision = Precision::Sensitive};
}

constexpr auto kOps = std::to_array<OpDef>({
    normalization("BatchNormalization", infer_batch_normalization, unless_empty<run_batch_normalization>),
    normalization("InstanceNormalization", infer_instance_normalization, unless_empty<run_instance_normalization>),
    normalization("GroupNormalization", infer_channelwise, unless_empty<run_group_normalization>),
    normalization("LpNormalization", same_shape_as_input, unless_empty<run_lp_normalization>),
    normalization("MeanVarianceNormalization", same_shape_as_input, unless_empty<run_mean_variance_normalization>),
    normalization("LRN", infer_channelwise, unless_empty<run_lrn>),
});

}  // namespace

OpFamily normalization_ops() { return kOps; }

}  // namespace lathe
