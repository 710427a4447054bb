// The geometry of a window that slides over the spatial axes of a convolution or a pool.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "abstract/dim.h"
#include "ir/operation.h"

namespace lathe {

struct WindowAxis {
  // From the first tap to the last.
  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  // Where a tap of the window at `position` falls in the unpadded input. It may be outside.
  int64_t source(int64_t position, int64_t tap) const { return position * stride + tap * dilation - pad_begin; }

  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;  // Of a transposed convolution.
};

// VALID is `Explicit` with pads of zero.
enum class Padding : uint8_t { Explicit, SameUpper, SameLower };

struct Window {
  // The number of taps.
  int64_t taps() const;

  // The output size of a convolution along a spatial axis, given the input's.
  Dim convolved_size(size_t axis, const Dim& size) const;
  // Of a pool. As in ONNX Runtime, a window that overhangs the whole input by less than a stride still gives one
  // element. A symbolic input is taken not to be shorter than that, which would leave nothing to go on with.
  // Unknown for SAME padding with dilation, where ONNX Runtime and the specification disagree.
  Dim pooled_size(size_t axis, const Dim& size) const;
  // Of a transposed convolution without `output_shape`.
  Dim transposed_size(size_t axis, const Dim& size) const;

  // The same window with explicit pads, for an input of these spatial sizes. As in ONNX Runtime, SAME gives negative
  // pads where a stride longer than the kernel leaves the end of the input unread.
  Window resolved(std::span<const int64_t> input) const;

  std::vector<WindowAxis> axes;
  Padding padding = Padding::Explicit;  // Unless explicit, the pads of `axes` are zero.
  bool ceil_mode = false;
  bool is_pool = false;
};

// Reads and checks the attributes. `kernel` is the spatial shape of the weights, for an op without `kernel_shape`.
Window window_of(const Operation& op, std::span<const int64_t> kernel = {});

// The window of a ConvTranspose with explicit pads, given the spatial sizes of its weights, input and output. Its
// positions are the input's elements, and its sources the output's.
Window transposed_window(const Operation& op, std::span<const int64_t> kernel, std::span<const int64_t> input,
                         std::span<const int64_t> output);

// The sizes after the batch and the channels.
inline std::span<const int64_t> spatial(const Ints& dims) { return std::span(dims).subspan(2); }

}  // namespace lathe
