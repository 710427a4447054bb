// Kernels that slide a window over each channel of an image. Images are dense and channels-last: [batch, y, x, c].
#pragma once

#include <cstdint>

#include "kernels/simd/array.h"
#include "kernels/simd/epilogue.h"
#include "support/threads.h"

namespace lathe::simd {

struct WindowAxis {
  Index input = 1;
  Index output = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index pad_begin = 0;
  Index pad_end = 0;

  // Where in the input a tap of the window of an output position lies.
  Index source(Index position, Index tap) const { return (position * stride) + (tap * dilation) - pad_begin; }
  bool holds(Index source) const { return static_cast<size_t>(source) < static_cast<size_t>(input); }
};

struct Window {
  Index batch = 1;
  Index channels = 1;
  WindowAxis y;
  WindowAxis x;
};

// The weights are [y, x, c]. The rows of the epilogue are the pixels of the output.
void convolve_depthwise(const Window& window, const float* input, const float* weights, float* output,
                        const Epilogue& epilogue, ThreadPool& pool);

enum class Pooling : uint8_t { kMax, kAverage, kAverageWithPads };

// A maximum is NaN only where the window holds nothing else.
void pool_windows(const Window& window, Pooling pooling, const float* input, float* output, ThreadPool& pool);

// The second half of a transposed convolution. `taps` is [batch, y.output, x.output, y.kernel, x.kernel, c]; each
// pixel of `image`, which is the input of the window, becomes the sum of the taps that lie on it.
void add_taps(const Window& window, const float* taps, float* image, ThreadPool& pool);

}  // namespace lathe::simd
