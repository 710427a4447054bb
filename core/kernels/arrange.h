// Cutting, joining, padding and indexing tensors of any element type, in memory. Axes are in [0, rank).
#pragma once

#include <span>

#include "tensor/tensor.h"

namespace lathe {

// The number of elements in the axes before `axis`, and in those from `axis` on.
int64_t count_before(const Tensor& tensor, int64_t axis);
int64_t count_from(const Tensor& tensor, int64_t axis);
// `index` in [0, size), where a negative one counts from the back, or an `Error`.
int64_t checked_index(int64_t index, int64_t size);

// A copy that shares nothing, and so may be written to.
Tensor clone(const Tensor& tensor);
// A tensor of `dims` whose every element is the one of `value`.
Tensor filled(const Tensor& value, Ints dims);

// `size` positions of the axis, from `first` on.
Tensor slice_along(const Tensor& tensor, int64_t axis, int64_t first, int64_t size);
// One position of the axis, without the axis.
Tensor element_along(const Tensor& tensor, int64_t axis, int64_t index);
// The positions of the axis that `indices` name. An `Error` if one is out of range.
Tensor take(const Tensor& tensor, int64_t axis, Ints indices);
// A tensor of `dims` made of equally long runs of elements, one from each offset.
Tensor gather_runs(const Tensor& tensor, std::span<const int64_t> offsets, Ints dims);

// The parts side by side in a tensor of `dims`, which the caller has checked. An `Error` if their types differ.
Tensor concatenate(std::span<const Tensor> parts, int64_t axis, Ints dims);
// One or more parts along a new axis. An `Error` if their types or shapes differ.
Tensor stack(std::span<const Tensor> parts, int64_t axis);

// A tensor of `dims` that holds `tensor` shifted by `offsets`, cropped where it sticks out, and `value` elsewhere.
Tensor place(const Tensor& tensor, std::span<const int64_t> offsets, const Tensor& value, Ints dims);

}  // namespace lathe
