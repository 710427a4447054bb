// Where Resize and RoiAlign read their images, for their plain kernels and for the executor's tuned paths.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/interpolate.h"
#include "ops/kernel_support.h"

namespace lathe {

struct ResizeStep {
  int64_t axis = 0;
  std::vector<std::vector<Tap>> taps;  // For each new position.
};

// A Resize as one step for each axis that changes, or nothing if it crops. Of the image, only the shape is read.
std::optional<std::vector<ResizeStep>> resize_steps(const Evaluation& call);

// One axis of a box, cut into bins that are each sampled at regular points.
class Bins {
 public:
  Bins(const Operation& op, double low, double high, int64_t bins, int64_t size) : size_(size) {
    const bool half_pixel =
        op.opset >= 16 && choice_of(op, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
    const float scale = op.number("spatial_scale"), offset = half_pixel ? 0.5F : 0;
    start_ = static_cast<float>(low) * scale - offset;
    const float length = static_cast<float>(high) * scale - offset - start_;
    width_ = (half_pixel ? length : std::max(length, 1.0F)) / static_cast<float>(bins);
    const int64_t ratio = op.integer("sampling_ratio");
    samples_ = ratio > 0 ? ratio : std::max<int64_t>(floor_index(std::ceil(width_)), 0);
    if (samples_ > kMaxSamples) fail("a bin would need more than {} samples along an axis", kMaxSamples);
  }

  int64_t samples() const { return samples_; }

  // A point up to one element outside the image reads its edge, and one further out reads zero.
  std::array<Tap, 2> taps(int64_t bin, int64_t sample) const {
    const double at = start_ + static_cast<float>(bin) * width_ +
                      (static_cast<float>(sample) + 0.5F) * width_ / static_cast<float>(samples_);
    if (!(at >= -1 && at <= static_cast<double>(size_))) return {};
    std::array<Tap, 2> result = linear_taps(std::clamp(at, 0.0, static_cast<double>(size_ - 1)));
    result[1].index = std::min(result[1].index, size_ - 1);
    return result;
  }

 private:
  static constexpr int64_t kMaxSamples = 1 << 12;

  float start_, width_;
  int64_t samples_, size_;
};

}  // namespace lathe
