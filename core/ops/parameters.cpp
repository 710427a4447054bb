#include "ops/parameters.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "ops/common.h"
#include "ops/scratch.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Exporters write "to the end" as the largest int32 or int64. ONNX Runtime reads them so in either direction.
bool is_open_end(const Dim& end) {
  return end == std::numeric_limits<int32_t>::max() || end == std::numeric_limits<int64_t>::max();
}

// The index counted from the front. One that is far outside is moved to just outside, so that no sum overflows.
Dim from_front(const Dim& index, const Dim& size) {
  const Bounds range = index.bounds();
  if (range.low >= kMaxSize) return size;
  if (range.high < -kMaxSize) return -1;
  if (range.low >= 0) return index;
  if (range.high < 0) return index + size;
  const Dim is_negative = minimum(maximum(-index, 0), 1);
  return index + size * is_negative;
}

SliceRange forward_range(const SliceAxis& slice, const Dim& size, const Dim& step) {
  const Dim start = from_front(slice.start, size);
  const Dim end = is_open_end(slice.end) ? size : from_front(slice.end, size);
  // This is `min(end, size) - max(start, 0)` as one minimum, from which the cases that cannot arise drop out.
  Dim span = minimum(end - start, size - start);
  if (start.bounds().low < 0) span = minimum(span, minimum(end, size));
  return {maximum(start, 0), ceil_div(span == size ? size : maximum(span, 0), step), step};
}

SliceRange backward_range(const SliceAxis& slice, const Dim& size, const Dim& step) {
  const Dim first = minimum(maximum(from_front(slice.start, size), 0), size - 1);
  const Dim end = is_open_end(slice.end) ? -1 : maximum(from_front(slice.end, size), -1);
  return {first, ceil_div(maximum(first - end, 0), -step), step};
}

Dims equal_parts(const Operands& split, const Dim& size) {
  const auto count = static_cast<int64_t>(split.output_count);
  if (!split.op.has("num_outputs")) {
    if (size.is_constant() && size.value() % count != 0) fail("cannot split {} into {} equal parts", size, count);
    return Dims(split.output_count, floor_div(size, count));
  }
  if (split.op.integer("num_outputs") != count) fail("num_outputs must be {}, the number of outputs", count);
  Dims sizes(split.output_count, ceil_div(size, count));
  sizes.back() = size - sizes.back() * (count - 1);
  return sizes;
}

// In [0, rank) and ascending. ONNX Runtime lets an axis be repeated.
Ints distinct_axes(Ints axes, int64_t rank) {
  for (int64_t& axis : axes) axis = normalize_axis(axis, rank);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

}  // namespace

Ints axes_or_leading(Ints axes, size_t count, int64_t rank) {
  if (axes.empty()) {
    axes.resize(count);
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (axes.size() != count) fail("{} axes are given, but parameters for {}", axes.size(), count);
  return normalize_axes(std::move(axes), rank);
}

std::optional<std::vector<SliceAxis>> slice_axes(const Operands& slice) {
  const auto rank = slice.input(0).rank();
  const auto given = slice.numbers("axes", 3);
  if (!rank || !given) return std::nullopt;
  const auto starts = slice.list("starts", 1);
  const auto ends = slice.list("ends", 2);
  if (given->empty() && !starts && !ends) return std::nullopt;
  const size_t count = starts ? starts->size() : ends ? ends->size() : given->size();
  const Dims steps = slice.list("steps", 4).value_or(Dims(count));
  if ((ends && ends->size() != count) || (!steps.empty() && steps.size() != count)) {
    fail("starts, ends and steps differ in length");
  }
  std::vector<SliceAxis> result;
  for (const int64_t axis : axes_or_leading(*given, count, *rank)) {
    const size_t i = result.size();
    result.push_back({axis, starts ? (*starts)[i] : Dim(), ends ? (*ends)[i] : Dim(), steps.empty() ? 1 : steps[i]});
    if (result.back().step == 0) fail("a step cannot be 0");
  }
  return result;
}

SliceRange slice_range(const SliceAxis& slice, const Dim& size) {
  const Dim step = slice.step.is_constant() ? std::clamp(slice.step.value(), -kMaxSize, kMaxSize) : slice.step;
  if (size == 0) return {0, 0, step};
  if (step.bounds().low >= 0) return forward_range(slice, size, step);
  return step.bounds().high <= 0 ? backward_range(slice, size, step) : SliceRange{.step = step};
}

std::optional<Dims> pad_amounts(const Operands& pad) {
  const auto rank = pad.input(0).rank();
  const auto given = pad.numbers("axes", 3);
  if (!rank || !given) return std::nullopt;
  const size_t count = pad.has_input(3) ? given->size() : static_cast<size_t>(*rank);
  const Ints axes = axes_or_leading(*given, count, *rank);
  const Dims pads = pad.list("pads", 1).value_or(Dims(2 * count));
  if (pads.size() != 2 * count) fail("{} axes need {} pads, not {}", count, 2 * count, pads.size());
  Dims amounts(static_cast<size_t>(2 * *rank), 0);
  for (size_t i = 0; i < count; ++i) {
    amounts[axes[i]] = pads[i];
    amounts[axes[i] + *rank] = pads[i + count];
  }
  return amounts;
}

Tensor pad_value(const Operands& pad) {
  if (pad.has_input(2) && pad.input(2).count() != 0) {
    const Tensor& value = pad.input(2).constant;
    if (value && value.count() != 1) fail("the value to pad with is {}, not a scalar", value);
    return value ? value.reshaped({}) : Tensor();
  }
  const DataType dtype = pad.input(0).dtype;
  if (dtype == DataType::Undefined) return {};
  return pad.op.has("value") ? scalar_of(dtype, pad.op.number("value")) : Tensor::zeros(dtype, {});
}

Dims split_sizes(const Operands& split) {
  const Dim size = split.input(0).dim(split.op.integer("axis"));
  Dims sizes = split.list("split", 1).value_or(Dims(split.output_count));
  if (sizes.empty()) return equal_parts(split, size);
  if (sizes.size() != split.output_count) fail("{} sizes are given for {} outputs", sizes.size(), split.output_count);
  if (std::ranges::count(sizes, false, &Dim::is_known) == 1) {
    Dim& missing = *std::ranges::find(sizes, false, &Dim::is_known);
    missing = 0;
    missing = size - std::accumulate(sizes.begin(), sizes.end(), Dim(0));
  }
  return sizes;
}

std::optional<Ints> squeezed_axes(const Operands& squeeze) {
  const Shape& shape = squeeze.input(0).shape;
  auto axes = squeeze.numbers("axes", 1);
  if (!shape || !axes) return std::nullopt;
  if (axes->empty()) {
    for (size_t axis = 0; axis < shape->size(); ++axis) {
      const auto is_one = decide_equal((*shape)[axis], 1);
      if (!is_one) return std::nullopt;
      if (*is_one) axes->push_back(static_cast<int64_t>(axis));
    }
  }
  return distinct_axes(*std::move(axes), std::ssize(*shape));
}

std::optional<Ints> unsqueezed_axes(const Operands& unsqueeze) {
  const auto rank = unsqueeze.input(0).rank();
  const auto given = unsqueeze.numbers("axes", 1);
  if (!rank || !given) return std::nullopt;
  if (std::ssize(*given) > kMaxRank) fail("a result would have more than {} axes", kMaxRank);
  Ints axes = normalize_axes(*given, *rank + std::ssize(*given));
  std::ranges::sort(axes);
  return axes;
}

AxisRange shape_axes(const Operation& shape, int64_t rank) {
  const auto clamped = [rank](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t first = clamped(shape.integer("start", 0));
  return {first, std::max(first, clamped(shape.integer("end", rank)))};
}

Ints padded_positions(std::string_view mode, int64_t size, int64_t before, int64_t after) {
  const int64_t first = -std::clamp<int64_t>(before, -size, 0);
  const int64_t kept = size - first + std::clamp<int64_t>(after, -size, 0);
  if (kept <= 0) fail("an axis without elements cannot be padded in mode {}", quote(mode));
  const bool is_edge = mode == "edge";
  const int64_t period = mode == "wrap" ? kept : std::max<int64_t>(2 * kept - 2, 1);
  Ints positions(vector_length<int64_t>(size + before + after));
  int64_t offset = -std::max<int64_t>(before, 0);
  for (int64_t& position : positions) {
    const int64_t phase = is_edge ? std::clamp<int64_t>(offset, 0, kept - 1) : (offset % period + period) % period;
    position = first + (phase < kept ? phase : period - phase);
    ++offset;
  }
  return positions;
}

Ints reduced_axes(const Operation& op, Ints axes, int64_t rank) {
  if (rank == 0 || (axes.empty() && !op.flag("noop_with_empty_axes"))) {
    axes.resize(static_cast<size_t>(rank));
    std::iota(axes.begin(), axes.end(), 0);
  }
  return distinct_axes(std::move(axes), rank);
}

}  // namespace lathe
