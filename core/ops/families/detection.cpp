// Ops on the boxes of object detectors. Geometry is computed in float32, as runtimes do: that decides the ties.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/interpolate.h"
#include "ops/kernel_support.h"
#include "ops/sampling.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

const double* image_at(const Doubles& x, const Ints& dims, int64_t index) {
  if (index < 0 || index >= dims[0]) fail("there is no image {} in a batch of {}", index, dims[0]);
  return x.data() + index * count_from(dims, 1);
}

void infer_roi_align(Inference& call) {
  const Dims x = call.shape_of(0, 4), rois = call.shape_of(1, 2);
  call.require_equal(rois[1], 4, "the length of a box and 4");
  call.set_shape(0, Dims{call.require_equal(rois[0], call.shape_of(2, 1)[0], "the numbers of boxes and of indices"),
                         x[1], count_attribute(call.op, "output_height"), count_attribute(call.op, "output_width")});
}

// The standard's max mode takes the largest weighted neighbour, not the largest interpolated value.
double largest_term(const Stencil& stencil, const double* image) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const Tap& tap : stencil.taps()) largest = std::max(largest, tap.weight * image[tap.index]);
  return largest;
}

void run_roi_align(Evaluation& call) {
  const Ints &x_dims = call.input(0).dims(), y_dims = call.output_dims(0), images = to_integers(call.input(2));
  const Doubles x = to_doubles(call.input(0)), boxes = to_doubles(call.input(1));
  if (x.empty()) fail("cannot take boxes from {}", call.input(0));
  const bool averages = choice_of(call.op, "mode", {"avg", "max"}) == 0;
  const int64_t x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  Doubles y = zero_doubles(y_dims);
  Stencil stencil;
  for (int64_t box = 0; box < y_dims[0]; ++box) {
    const double* image = image_at(x, x_dims, images[box]);
    const Bins rows(call.op, boxes[4 * box + 1], boxes[4 * box + 3], y_dims[2], x_dims[2]);
    const Bins columns(call.op, boxes[4 * box], boxes[4 * box + 2], y_dims[3], x_dims[3]);
    const int64_t samples = rows.samples() * columns.samples();
    for (int64_t i = 0; i < y_plane * samples; ++i) {
      const int64_t bin = i / samples, sample = i % samples;
      stencil.reset();
      stencil.extend(rows.taps(bin / y_dims[3], sample / columns.samples()), x_dims[2]);
      stencil.extend(columns.taps(bin % y_dims[3], sample % columns.samples()), x_dims[3]);
      for (int64_t c = 0; c < y_dims[1]; ++c) {
        double& out = y[(box * y_dims[1] + c) * y_plane + bin];
        if (averages) {
          out += stencil.sample(image + c * x_plane) / static_cast<double>(samples);
        } else {
          const double term = largest_term(stencil, image + c * x_plane);
          out = sample == 0 ? term : std::max(out, term);
        }
      }
    }
  }
  call.set_doubles(0, y);
}

void infer_max_roi_pool(Inference& call) {
  const Dims x = call.shape_of(0, 4), rois = call.shape_of(1, 2);
  call.require_equal(rois[1], 5, "the length of a box and 5");
  const Ints pooled = call.op.integers("pooled_shape");
  if (pooled.size() != 2 || pooled[0] < 1 || pooled[1] < 1) fail("pooled_shape cannot be {}", pooled);
  call.set_shape(0, Dims{rois[0], x[1], pooled[0], pooled[1]});
}

// The elements that one of `bins` parts of a box covers along an axis, as begin and end.
std::array<int64_t, 2> bin_range(double low, double high, float scale, int64_t bin, int64_t bins, int64_t size) {
  const float start = std::round(static_cast<float>(low) * scale), end = std::round(static_cast<float>(high) * scale);
  const float width = std::max(end - start + 1, 1.0F) / static_cast<float>(bins);
  const auto inside = [&](float offset) { return std::clamp<int64_t>(floor_index(start + offset), 0, size); };
  return {inside(std::floor(static_cast<float>(bin) * width)), inside(std::ceil(static_cast<float>(bin + 1) * width))};
}

void run_max_roi_pool(Evaluation& call) {
  const Ints &x_dims = call.input(0).dims(), y_dims = call.output_dims(0);
  const Doubles x = to_doubles(call.input(0)), boxes = to_doubles(call.input(1));
  const float scale = call.op.number("spatial_scale");
  const int64_t x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  Doubles y = zero_doubles(y_dims);
  for (int64_t i = 0; i < y_dims[0] * y_plane; ++i) {
    const int64_t index = i / y_plane, bin = i % y_plane;
    const double* box = &boxes[5 * index];
    const double* image = image_at(x, x_dims, floor_index(box[0]));
    const auto [top, bottom] = bin_range(box[2], box[4], scale, bin / y_dims[3], y_dims[2], x_dims[2]);
    const auto [left, right] = bin_range(box[1], box[3], scale, bin % y_dims[3], y_dims[3], x_dims[3]);
    for (int64_t c = 0; c < y_dims[1] && top < bottom && left < right; ++c) {
      double largest = -std::numeric_limits<double>::infinity();
      for (int64_t row = top; row < bottom; ++row) {
        const double* values = image + c * x_plane + row * x_dims[3];
        for (int64_t column = left; column < right; ++column) largest = std::max(largest, values[column]);
      }
      y[(index * y_dims[1] + c) * y_plane + bin] = largest;
    }
  }
  call.set_doubles(0, y);
}

void infer_non_max_suppression(Inference& call) {
  const Dims boxes = call.shape_of(0, 3), scores = call.shape_of(1, 3);
  const Dim batch = call.require_equal(boxes[0], scores[0], "the batches of the boxes and of the scores");
  const Dim count = call.require_equal(boxes[1], scores[2], "the numbers of boxes and of scores");
  call.require_equal(boxes[2], 4, "the length of a box and 4");
  call.set_shape(0, Dims{fresh_size_up_to(call, batch * scores[1] * count), 3});
}

struct Box {
  Box(const float* numbers, bool is_centered) {
    for (size_t i = 0; i < 2; ++i) {
      const float a = numbers[i], b = numbers[i + 2];
      low[i] = is_centered ? a - b / 2 : std::min(a, b);
      high[i] = is_centered ? a + b / 2 : std::max(a, b);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  // The intersection over the union.
  float overlap(const Box& other) const {
    float shared = 1;
    for (size_t i = 0; i < 2; ++i) {
      shared *= std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
    }
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  std::array<float, 2> low{}, high{};
};

// The boxes that pass the threshold, best first. NaN comes last.
Ints ranked_boxes(std::span<const float> scores, std::optional<double> threshold) {
  Ints order;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (!threshold || scores[i] > *threshold) order.push_back(i);
  }
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    return scores[a] > scores[b] || (std::isnan(scores[b]) && !std::isnan(scores[a]));
  });
  return order;
}

void run_non_max_suppression(Evaluation& call) {
  const auto boxes = call.input(0).values<float>(), scores = call.input(1).values<float>();
  const int64_t classes = call.input(1).dim(1), count = call.input(1).dim(2);
  const double limit = doubles_or(call, 2, 1)[0], max_overlap = doubles_or(call, 3, 1)[0];
  const auto threshold = call.has_input(4) ? std::optional(doubles_or(call, 4, 1)[0]) : std::nullopt;
  if (!(max_overlap >= 0 && max_overlap <= 1)) fail("iou_threshold is {}, but must be from 0 to 1", max_overlap);
  const bool is_centered = call.op.flag("center_point_box");
  Ints selected;
  for (int64_t row = 0; row * count < std::ssize(scores); ++row) {
    std::vector<Box> kept;
    for (const int64_t index : ranked_boxes(scores.subspan(row * count, count), threshold)) {
      if (static_cast<double>(kept.size()) >= limit) break;
      const Box box(&boxes[4 * (row / classes * count + index)], is_centered);
      if (std::ranges::any_of(kept, [&](const Box& better) { return box.overlap(better) > max_overlap; })) continue;
      kept.push_back(box);
      selected.insert(selected.end(), {row / classes, row % classes, index});
    }
  }
  call.set_output(0, Tensor::of({std::ssize(selected) / 3, 3}, selected));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "RoiAlign",
     .infer = infer_roi_align,
     .kernel = unless_empty<run_roi_align>,
     .precision = Precision::Sensitive},
    {.name = "MaxRoiPool",
     .infer = infer_max_roi_pool,
     .kernel = unless_empty<run_max_roi_pool>,
     .precision = Precision::Sensitive},
    {.name = "NonMaxSuppression",
     .infer = infer_non_max_suppression,
     .kernel = run_non_max_suppression,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily detection_ops() { return kOps; }

}  // namespace lathe
