// 3 x 3 convolutions with a stride of 1 by Winograd's F(4 x 4, 3 x 3), which takes a quarter of the multiplications.
//
// Each tile of 6 x 6 pixels is transformed, multiplied by the transformed filters in 36 matrix products, and turned
// into 4 x 4 pixels of the output. The points of interpolation are 0, +-sqrt(1/2), +-sqrt(2) and infinity, which lose
// less precision than the usual whole numbers.
#pragma once

#include "kernels/simd/product.h"
#include "kernels/simd/window.h"

namespace lathe::simd {

class Winograd {
 public:
  static constexpr Index kPoints = 36;

  // Whether the image has enough tiles and channels to make up for filters that are four times as large.
  static bool pays(const Window& window, Index filters);
  // From [9, count] to [36, count].
  static void transform_filters(const float* taps, float* points, Index count);

  Winograd(const Window& window, Index filters, int threads);

  Index scratch_size() const { return kPoints * (input_plane_ + output_plane_); }

  // `packed` holds a matrix [channels, filters] for each point. The transforms would spread an infinity or a NaN over
  // its tile, so the result is false, and the output is useless, if any sum is not finite.
  bool run(const float* input, const float* packed, float* scratch, float* output, const Epilogue& epilogue,
           ThreadPool& pool) const;

 private:
  Window window_;
  Index filters_;
  Index band_;  // The tiles that go through the three stages together.
  Index input_plane_;
  Index output_plane_;
  Product product_;
};

}  // namespace lathe::simd
