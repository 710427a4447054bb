// The parameters of the ops that cut and pad, at any opset. Rules, kernels and passes all read them here: each
// function takes an `Inference`, an `Evaluation` or a `Node`. Axes come back in [0, rank). The result is nothing if
// too little is known (a rank, the axes), and parameters that cannot run are an `Error`.
#pragma once

#include <optional>
#include <vector>

#include "ops/operands.h"

namespace lathe {

// As the node gives them: neither counted from the front nor clamped.
struct SliceAxis {
  int64_t axis = 0;
  Dim start;
  Dim end;
  Dim step = 1;
};

// The elements at `first`, `first + step` and so on. `first` means nothing if `count` is 0.
struct SliceRange {
  Dim first;
  Dim count;
  Dim step;
};

// In the node's order.
std::optional<std::vector<SliceAxis>> slice_axes(const Operands& slice);
// What the slice takes from an axis of `size`.
SliceRange slice_range(const SliceAxis& slice, const Dim& size);

// For every axis of the input: all the amounts before, then all those after. A negative one crops.
std::optional<Dims> pad_amounts(const Operands& pad);
// The scalar that mode "constant" pads with. No tensor if it is not known.
Tensor pad_value(const Operands& pad);
// For each position of the padded axis, the one that it copies. Cropping comes first, as in ONNX Runtime.
Ints padded_positions(std::string_view mode, int64_t size, int64_t before, int64_t after);

// The size of each output along the axis, some perhaps unknown.
Dims split_sizes(const Operands& split);

// The axes of the input that go, ascending.
std::optional<Ints> squeezed_axes(const Operands& squeeze);
// The axes of the output that are new, ascending.
std::optional<Ints> unsqueezed_axes(const Operands& unsqueeze);

// The axes of a Reduce op, ascending. As in ONNX Runtime, an axis may be repeated, and a scalar be given any.
Ints reduced_axes(const Operation& op, Ints axes, int64_t rank);

// The axes from `first` up to `last` of an input of that rank, whose sizes a Shape gives.
struct AxisRange {
  int64_t first = 0;
  int64_t last = 0;
};
AxisRange shape_axes(const Operation& shape, int64_t rank);

// The first `count` axes if `axes` is empty, else `axes` in [0, rank). An `Error` unless there are `count`.
Ints axes_or_leading(Ints axes, size_t count, int64_t rank);

}  // namespace lathe
