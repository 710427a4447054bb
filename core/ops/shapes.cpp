#include "ops/shapes.h"

#include <algorithm>

#include "ops/common.h"

namespace lathe {

Shape same_rank(const Abstract& value) { return value.shape ? Shape(Dims(value.shape->size())) : std::nullopt; }

Shape with_size(Shape shape, int64_t axis, const Dim& size) {
  if (shape) (*shape)[normalize_axis(axis, std::ssize(*shape))] = size;
  return shape;
}

Shape with_new_axis(Shape shape, int64_t axis, const Dim& size) {
  if (shape) shape->insert(shape->begin() + normalize_axis(axis, std::ssize(*shape) + 1), size);
  return shape;
}

Shape without_axis(Shape shape, int64_t axis) {
  if (shape) shape->erase(shape->begin() + normalize_axis(axis, std::ssize(*shape)));
  return shape;
}

Shape concatenated_shape(const Inference& call, std::span<const Abstract* const> parts, int64_t axis) {
  // ONNX Runtime lets an empty part have any shape, and loops that start from one rely on it.
  const auto is_empty = [](const Abstract* part) { return part->shape && std::ranges::contains(*part->shape, Dim(0)); };
  auto model = std::ranges::find_if(parts, [&](const Abstract* part) { return part->shape && !is_empty(part); });
  if (model == parts.end()) {
    if (!std::ranges::all_of(parts, is_empty)) return std::nullopt;
    model = parts.begin();
  }
  const int64_t rank = *(*model)->rank();
  axis = normalize_axis(axis, rank);
  // A part that may have no length, such as a key-value cache, need not agree with the others when it has none.
  const auto has_length = [&](const Abstract* part) {
    return part->rank() == rank && !is_empty(part) && part->dim(axis).bounds().low > 0;
  };
  const auto reference = std::ranges::find_if(parts, has_length);
  Dims shape = *(reference == parts.end() ? *model : *reference)->shape;
  Dim total = 0;
  for (const Abstract* part : parts) {
    if (is_empty(part) && (part->rank() != rank || part->dim(axis) == 0)) continue;
    if (part->rank().value_or(rank) != rank) fail("cannot join {} and {}, whose ranks differ", **model, *part);
    total = total + part->dim(axis);
    for (int64_t i = 0; i < rank; ++i) {
      const Dim dim = part->dim(i);
      if (i == axis || dim == shape[i]) continue;
      if (has_length(part) || never_equal(shape[i], dim)) {
        shape[i] = call.require_equal(shape[i], dim, "the sizes of another axis");
      } else if (reference == parts.end()) {
        shape[i] = Dim();
      }
    }
  }
  shape[axis] = total;
  return shape;
}

Dim fresh_size_up_to(const Inference& call, const Dim& limit) {
  const int64_t most = std::min(limit.bounds().high, kMaxSize);
  return most <= 0 ? 0 : call.host.fresh_size({0, most});
}

}  // namespace lathe
