// The window of a convolution or a pool, and its padding.
#pragma once

#include "formats/tflite/operator.h"

namespace lathe::tflite {

// Each list has a number for each spatial axis.
struct Window {
  // Throws an `Error` unless all are positive.
  void check() const;
  size_t rank() const { return kernel.size(); }
  int64_t extent(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

  bool is_same = false;  // Padded so that the result has the input's size divided by the stride.
  Ints kernel;
  Ints strides;
  Ints dilations;
};

// Whether the first field of the options, which is the padding in all that have one, says SAME.
inline bool pads_to_same(const Operator& op) { return op.options.byte(0) == 0; }

// The attributes of a Conv or a pool on `x`, whose channels come first. If they cannot say the padding, `x` is
// replaced.
Attributes window_attributes(ImportGraph& g, Value*& x, const Window& window, bool is_pool);

// How much SAME pads each spatial axis on both sides together, given their sizes as an int64 vector.
Value* total_padding(ImportGraph& g, Value* sizes, const Window& window);

// The options of MediaPipe's ops are C structs. Gives their first `count` int32 fields.
Ints struct_fields(Operator& op, size_t count);
// In such a struct, the padding that is SAME.
inline constexpr int64_t kSameInStruct = 1;

}  // namespace lathe::tflite
