// Groups of ONNX nodes for what other frameworks have as one op, with NumPy's or TensorFlow's meaning.
#pragma once

#include <limits>

#include "formats/import/graph.h"

namespace lathe {

// For Slice: past the last element, and before the first.
inline constexpr int64_t kToEnd = std::numeric_limits<int64_t>::max(), kToStart = std::numeric_limits<int64_t>::min();

Ints count_up(int64_t first, int64_t last);
// The permutation that takes one axis to another place.
Ints moving_axis(int64_t rank, int64_t from, int64_t to);

// A scalar of the type of `x`.
inline Value* like(ImportGraph& g, const Value* x, double number) { return g.scalar(x->dtype(), number); }
// With a constant index, which drops the axis.
Value* pick(ImportGraph& g, Value* x, int64_t axis, int64_t index);
// Where, also for the types that runtimes lack it for.
Value* choose(ImportGraph& g, Value* condition, Value* if_true, Value* if_false);

// The size that an axis has now. `x` becomes a value that refuses any other, as `--input-shape` could give it.
int64_t pin_size(ImportGraph& g, Value*& x, int64_t axis);

// As in Python, the quotient rounds down and the remainder has the sign of the divisor.
Value* floor_divide(ImportGraph& g, Value* a, Value* b);
Value* floor_remainder(ImportGraph& g, Value* a, Value* b);

// Written out as the rule `fuse-gelu` knows it.
Value* gelu(ImportGraph& g, Value* x, bool with_tanh);

// Bit k of each is about entry k of the slice.
struct SliceMasks {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t ellipsis = 0;
  int64_t new_axis = 0;
  int64_t shrink = 0;
};

// `begin` and `end` are int64 vectors.
Value* strided_slice(ImportGraph& g, Value* x, Value* begin, Value* end, const Ints& strides, const SliceMasks& masks);
// The first `batch_axes` axes of `x` and of `indices` go together.
Value* gather(ImportGraph& g, Value* x, Value* indices, int64_t axis, int64_t batch_axes);
// An index outside the scalar `depth`, a negative one too, gives only `off`.
Value* one_hot(ImportGraph& g, Value* indices, Value* depth, Value* on, Value* off, int64_t axis);

}  // namespace lathe
