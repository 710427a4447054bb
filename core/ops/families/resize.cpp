// Resize and Upsample. Sizes and coordinates are computed in float32, as ONNX Runtime does: that decides the ties.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/interpolate.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/kernel_support.h"
#include "ops/sampling.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr size_t kRoi = 1, kSizes = 3;

// Upsample, and Resize at opset 10, have only scales and a mode.
bool is_early(const Operation& op) { return op.opset < 11; }
size_t scales_input(const Operation& op) { return is_early(op) ? 1 : 2; }

Ints resized_axes(const Operation& op, size_t rank) {
  Ints axes = op.integers("axes");
  if (!axes.empty()) return normalize_axes(std::move(axes), static_cast<int64_t>(rank));
  axes.resize(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dim float_to_size(float size) {
  if (!(size >= 0 && size <= static_cast<float>(kMaxSize))) fail("an axis cannot be resized to {} elements", size);
  return static_cast<int64_t>(size);
}

// A symbolic size is followed where float32 is exact. It is assumed that no axis has more than 2^24 elements before
// or after, which makes whole scales and powers of two exact; for other scales, the bounds of the size must prove it.
Dim scaled_size(const Dim& size, double scale) {
  if (!(scale > 0) || std::isinf(scale)) fail("a scale cannot be {}", scale);
  if (size.is_constant()) return float_to_size(static_cast<float>(size.value()) * static_cast<float>(scale));
  constexpr int64_t kExact = int64_t{1} << 24;
  int64_t denominator = 1;
  for (; std::trunc(scale) != scale && denominator < kExact; scale *= 2) denominator *= 2;
  if (std::trunc(scale) != scale || scale > kExact) return {};
  const auto numerator = static_cast<int64_t>(scale);
  const bool is_exact = numerator == 1 || denominator == 1 || always_at_most(size * numerator, kExact);
  return is_exact ? floor_div(size * numerator, denominator) : Dim();
}

enum Policy : uint8_t { kStretch, kNotLarger, kNotSmaller };

size_t policy_of(const Operation& op) {
  return choice_of(op, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
}

// The one scale of all axes where the aspect ratio is kept.
float common_scale(const Operation& op, const Ints& from, const Ints& to) {
  std::vector<float> scales;
  scales.reserve(from.size());
  for (size_t i = 0; i < from.size(); ++i) scales.push_back(static_cast<float>(to[i]) / static_cast<float>(from[i]));
  return policy_of(op) == kNotLarger ? std::ranges::min(scales) : std::ranges::max(scales);
}

Dims sizes_from_sizes(const Inference& call, const Dims& from) {
  Dims to = call.input(kSizes).elements().value_or(Dims(from.size()));
  if (to.size() != from.size()) fail("there are {} sizes for {} axes", to.size(), from.size());
  if (policy_of(call.op) == kStretch) return to;
  const auto from_numbers = to_constants(from), to_numbers = to_constants(to);
  if (!from_numbers || !to_numbers) return Dims(from.size());
  const float scale = common_scale(call.op, *from_numbers, *to_numbers);
  for (size_t i = 0; i < to.size(); ++i) to[i] = float_to_size(std::round(scale * static_cast<float>(from[i].value())));
  return to;
}

Tensor scales_attribute(const Operation& op) {
  const auto* scales = op.get<std::vector<float>>("scales");
  return scales ? Tensor::of({std::ssize(*scales)}, *scales) : Tensor();
}

Dims sizes_from_scales(const Abstract& scales, Dims sizes) {
  if (never_equal(scales.count(), std::ssize(sizes)))
    fail("there are {} scales for {} axes", scales.count(), sizes.size());
  const Doubles numbers = scales.constant ? to_doubles(scales.constant) : Doubles();
  const Dims whole = scales.elements().value_or(Dims(sizes.size()));
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = scales.constant ? scaled_size(sizes[i], numbers[i]) : sizes[i] * whole[i];
  }
  return sizes;
}

void infer_resize(Inference& call) {
  const Tensor attribute = scales_attribute(call.op);
  const bool has_scales = attribute || call.has_input(scales_input(call.op));
  const Abstract scales = attribute ? Abstract::of(attribute) : call.input(scales_input(call.op));
  // An empty tensor stands for an omitted one.
  const Dim scale_count = has_scales ? scales.count() : 0;
  const Dim size_count = call.has_input(kSizes) ? call.input(kSizes).count() : 0;
  if (scale_count == 0 && size_count == 0) fail("either scales or sizes must be given");

  Shape shape = shape_with_axes(call, 0, 1);
  if (const Dim given = scale_count + size_count; !shape && given.is_constant() && !call.op.has("axes")) {
    shape = call.shape_of(0, given.value());
  }
  if (!shape) return;
  const Ints axes = resized_axes(call.op, shape->size());
  Dims sizes = permuted(*shape, axes);
  if (scale_count == 0 || never_equal(size_count, 0)) {
    sizes = sizes_from_sizes(call, sizes);
  } else {
    sizes = sizes_from_scales(scales, std::move(sizes));
  }
  for (size_t i = 0; i < axes.size(); ++i) (*shape)[axes[i]] = sizes[i];
  call.set_shape(0, std::move(shape));
}

enum Mode : uint8_t { kNearest, kLinear, kCubic };
enum Transform : uint8_t { kHalfPixel, kSymmetric, kPytorch, kAlignCorners, kAsymmetric, kForNearest, kCrop };
enum Rounding : uint8_t { kPreferFloor, kPreferCeil, kFloor, kCeil };

struct ResizedAxis {
  int64_t axis = 0, from = 0, to = 0;
  float scale = 1;
  float roi_start = 0, roi_end = 1;
};

std::vector<ResizedAxis> axes_of(const Evaluation& call) {
  const Ints axes = resized_axes(call.op, call.input(0).dims().size());
  const Ints from = permuted(call.input(0).dims(), axes), to = permuted(call.output_dims(0), axes);
  const bool has_sizes = call.has_input(kSizes) && call.input(kSizes).count() > 0;
  const size_t input = scales_input(call.op);
  const Doubles scales =
      has_sizes ? Doubles() : to_doubles(call.has_input(input) ? call.input(input) : scales_attribute(call.op));
  std::vector<ResizedAxis> result;
  for (size_t i = 0; i < axes.size(); ++i) {
    float scale = static_cast<float>(to[i]) / static_cast<float>(from[i]);
    if (!has_sizes) {
      scale = static_cast<float>(scales[i]);
    } else if (policy_of(call.op) != kStretch) {
      scale = common_scale(call.op, from, to_integers(call.input(kSizes)));
    }
    result.push_back({axes[i], from[i], to[i], scale});
  }
  return result;
}

// Resizes one axis at a time.
class Resizer {
 public:
  explicit Resizer(const Operation& op)
      : op_(op),
        mode_(choice_of(op, "mode", {"nearest", "linear", "cubic"})),
        transform_(is_early(op)
                       ? size_t{kAsymmetric}
                       : choice_of(op, "coordinate_transformation_mode",
                                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
        rounding_(choice_of(op, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        fill_(op.number("extrapolation_value", 0)) {}

  bool crops() const { return transform_ == kCrop; }
  bool interpolates() const { return mode_ != kNearest; }

  Tensor resize(const Tensor& x, const ResizedAxis& along) const {
    Ints dims = x.dims();
    dims[along.axis] = along.to;
    Tensor y = crops() ? broadcast_to(scalar_of(x.dtype(), fill_), dims) : Tensor::zeros(x.dtype(), dims);
    const int64_t inner = count_from(dims, along.axis + 1), outer = y.count() / inner / along.to;
    for (int64_t i = 0; i < along.to; ++i) {
      const float at = coordinate(along, static_cast<float>(i));
      if (crops() && !(at >= 0 && at <= static_cast<float>(along.from - 1))) continue;
      if (!interpolates()) {
        copy_strided(Ints{outer, inner}, x, {nearest(along, at) * inner, {along.from * inner, 1}}, y,
                     {i * inner, {along.to * inner, 1}});
        continue;
      }
      const std::vector<Tap> taps = taps_at(along, at);
      const double* source = x.values<double>().data();
      double* target = y.mutable_values<double>().data() + i * inner;
      for (int64_t block = 0; block < outer; ++block, source += along.from * inner) {
        for (int64_t j = 0; j < inner; ++j) {
          double sum = 0;
          for (const Tap& tap : taps) sum += tap.weight * source[tap.index * inner + j];
          target[block * along.to * inner + j] = sum;
        }
      }
    }
    return y;
  }

  ResizeStep step(const ResizedAxis& along) const {
    ResizeStep result{along.axis};
    for (int64_t i = 0; i < along.to; ++i) {
      const float at = coordinate(along, static_cast<float>(i));
      result.taps.push_back(interpolates() ? taps_at(along, at) : std::vector<Tap>{{nearest(along, at), 1}});
    }
    return result;
  }

 private:
  // Where element `x` of the output lies in the input.
  float coordinate(const ResizedAxis& along, float x) const {
    const auto from = static_cast<float>(along.from), to = static_cast<float>(along.to);
    const float centered = (x + 0.5F) / along.scale;
    switch (transform_) {
      case kSymmetric: return from / 2 * (1 - to / (along.scale * from)) + centered - 0.5F;
      case kPytorch: return along.to > 1 ? centered - 0.5F : 0;
      case kAlignCorners: return along.to > 1 ? x * (from - 1) / (to - 1) : 0;
      case kAsymmetric: return x / along.scale;
      case kForNearest: return centered;
      case kCrop:
        if (along.to == 1) return 0.5F * (along.roi_start + along.roi_end) * (from - 1);
        return along.roi_start * (from - 1) + x * (along.roi_end - along.roi_start) * (from - 1) / (to - 1);
      default: return centered - 0.5F;
    }
  }

  int64_t nearest(const ResizedAxis& along, double at) const {
    const size_t rounding = !is_early(op_) ? rounding_ : size_t{along.scale < 1 ? kCeil : kFloor};
    const std::array rounded{std::ceil(at - 0.5), at + 0.5, at, std::ceil(at)};
    return std::clamp<int64_t>(floor_index(rounded[rounding]), 0, along.from - 1);
  }

  std::vector<Tap> taps_at(const ResizedAxis& along, double at) const {
    // Antialiasing widens the filter by as much as the axis shrinks.
    const double narrowing = op_.flag("antialias") ? std::min(along.scale, 1.0F) : 1;
    const double radius = (mode_ == kCubic ? 2 : 1) / narrowing, a = op_.number("cubic_coeff_a", -0.75F);
    const bool excludes_outside = op_.flag("exclude_outside");
    std::vector<Tap> taps;
    double total = 0;
    for (int64_t i = floor_index(at - radius) + 1; i <= floor_index(at + radius); ++i) {
      const double distance = (static_cast<double>(i) - at) * narrowing;
      const double weight = mode_ == kCubic ? cubic_weight(distance, a) : linear_weight(distance);
      const int64_t inside = std::clamp<int64_t>(i, 0, along.from - 1);
      if (weight == 0 || (excludes_outside && inside != i)) continue;
      taps.push_back({inside, weight});
      total += weight;
    }
    for (Tap& tap : taps) tap.weight /= total;
    return taps;
  }

  const Operation& op_;
  size_t mode_, transform_, rounding_;
  double fill_;
};

void set_regions(std::vector<ResizedAxis>& axes, const Evaluation& call) {
  const Doubles roi = counted_doubles(call.input(kRoi), 2 * std::ssize(axes), "roi");
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].roi_start = static_cast<float>(roi[i]);
    axes[i].roi_end = static_cast<float>(roi[axes.size() + i]);
  }
}

// ONNX Runtime truncates the result of plain linear interpolation, and rounds and saturates the others.
void round_integers(std::span<double> values, const Operation& op, DataType type) {
  if (!is_integer(type) || (op.text("mode") == "linear" && !op.flag("antialias"))) return;
  const double half = std::ldexp(1.0, *bit_width(type) - 1), lowest = is_signed_integer(type) ? -half : 0;
  for (double& value : values) value = std::clamp(std::round(value), lowest, lowest + 2 * half - 1);
}

std::vector<ResizedAxis> changing_axes(const Evaluation& call, const Resizer& resizer) {
  // ONNX Runtime copies whenever the shape stays, whatever the scales.
  if (!resizer.crops() && call.input(0).dims() == call.output_dims(0)) return {};
  std::vector<ResizedAxis> axes = axes_of(call);
  if (resizer.crops()) set_regions(axes, call);
  // When it antialiases, ONNX Runtime also leaves alone each axis whose size stays.
  const bool ignores_scale = call.op.flag("antialias");
  std::erase_if(axes, [&](const ResizedAxis& a) {
    return a.from == a.to && (a.scale == 1 || ignores_scale) && a.roi_start == 0 && a.roi_end == 1;
  });
  // Shrinking first keeps every step within the size of the input or of the output.
  std::ranges::stable_partition(axes, [](const ResizedAxis& along) { return along.to < along.from; });
  return axes;
}

void run_resize(Evaluation& call) {
  const Tensor& x = call.input(0);
  if (x.count() == 0) fail("cannot resize {} to {}", x, call.output_dims(0));
  const Resizer resizer(call.op);
  const std::vector<ResizedAxis> axes = changing_axes(call, resizer);
  if (axes.empty()) return call.set_output(0, x);
  Tensor y = resizer.interpolates() ? cast(x, DataType::Double) : x;
  for (const ResizedAxis& along : axes) y = resizer.resize(y, along);
  if (!resizer.interpolates()) return call.set_output(0, std::move(y));
  round_integers(y.mutable_values<double>(), call.op, x.dtype());
  call.set_doubles(0, y.values<double>());
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Resize", .infer = infer_resize, .kernel = unless_empty<run_resize>, .axes = &axes::kResize},
    {.name = "Upsample", .infer = infer_resize, .kernel = unless_empty<run_resize>, .axes = &axes::kResize},
});

}  // namespace

std::optional<std::vector<ResizeStep>> resize_steps(const Evaluation& call) {
  const Resizer resizer(call.op);
  if (resizer.crops()) return std::nullopt;
  std::vector<ResizeStep> steps;
  for (const ResizedAxis& along : changing_axes(call, resizer)) steps.push_back(resizer.step(along));
  return steps;
}

OpFamily resize_ops() { return kOps; }

}  // namespace lathe
