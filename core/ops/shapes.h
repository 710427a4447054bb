// Shape logic that several families of data-moving ops share.
#pragma once

#include <span>

#include "ops/op.h"

namespace lathe {

// As many unknown dimensions as `value` has axes.
Shape same_rank(const Abstract& value);
// `shape` with `size` at `axis`, which may count from the back.
Shape with_size(Shape shape, int64_t axis, const Dim& size);
// `shape` with a new axis of `size`. A negative `axis` counts from the back of the result.
Shape with_new_axis(Shape shape, int64_t axis, const Dim& size);
// `shape` without `axis`, which may count from the back.
Shape without_axis(Shape shape, int64_t axis);

// The shape of the parts side by side. Notes that they must agree on the other axes.
Shape concatenated_shape(const Inference& call, std::span<const Abstract* const> parts, int64_t axis);

// A size that only running reveals, and that is at most `limit`.
Dim fresh_size_up_to(const Inference& call, const Dim& limit);

}  // namespace lathe
