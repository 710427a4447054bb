#include "formats/import/idioms.h"

#include <algorithm>
#include <numbers>
#include <optional>
#include <utility>

#include "support/error.h"

namespace lathe {
namespace {

// Where a slice starts or ends on one axis: at an entry of a vector, or else at an edge.
struct Bound {
  int64_t entry;
  std::optional<int64_t> edge;
};

Value* bounds_vector(ImportGraph& g, Value* given, const std::vector<Bound>& bounds) {
  if (given->is_constant()) {
    const Ints known = given->abstract.integers().value_or(Ints{});
    Ints chosen;
    for (const auto& [entry, edge] : bounds) {
      if (entry >= std::ssize(known)) fail("the slice has fewer bounds than strides");
      chosen.push_back(edge.value_or(known[static_cast<size_t>(entry)]));
    }
    return g.list(chosen);
  }
  Values parts;
  for (const auto& [entry, edge] : bounds)
    parts.push_back(edge ? g.list({*edge}) : g.slice(given, 0, entry, entry + 1));
  return g.concat(std::move(parts), 0);
}

// Going backwards from before the first element takes nothing, where ONNX would start at that element.
Value* slice_as_numpy(ImportGraph& g, Value* x, Value* starts, Value* ends, const Ints& axes, const Ints& steps) {
  const Dims known = starts->abstract.elements().value_or(Dims(steps.size()));
  if (known.size() < steps.size()) fail("the slice has fewer bounds than strides");
  Ints least_starts;
  for (size_t i = 0; i < steps.size(); ++i) {
    least_starts.push_back(steps[i] > 0 || always_at_most(-1, known[i]) ? kToStart : 0);
  }
  if (std::ranges::contains(least_starts, 0)) {
    Value* from_front =
        g.op("Add", {g.op("Min", {starts, g.list({0})}), g.op("Gather", {g.op("Shape", {x}), g.list(axes)})});
    ends = g.op("Where", {g.op("Less", {from_front, g.list(least_starts)}), g.list({0}), ends});
  }
  return g.op("Slice", {x, starts, ends, g.list(axes), g.list(steps)});
}

void append(Ints& to, const Ints& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace

Ints count_up(int64_t first, int64_t last) {
  Ints numbers;
  for (int64_t number = first; number < last; ++number) numbers.push_back(number);
  return numbers;
}

Ints moving_axis(int64_t rank, int64_t from, int64_t to) {
  Ints perm = count_up(0, rank);
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return perm;
}

Value* pick(ImportGraph& g, Value* x, int64_t axis, int64_t index) {
  return g.op("Gather", {x, g.constant(Tensor::scalar(index))}, {{"axis", axis}});
}

Value* choose(ImportGraph& g, Value* condition, Value* if_true, Value* if_false) {
  const DataType type = if_true->dtype();
  const bool is_narrow = type == DataType::Bool || type == DataType::Int8 || type == DataType::Int16;
  const DataType wide = is_narrow ? DataType::Int32 : type;
  return g.cast(g.op("Where", {condition, g.cast(if_true, wide), g.cast(if_false, wide)}), type);
}

int64_t pin_size(ImportGraph& g, Value*& x, int64_t axis) {
  const Dim size = x->abstract.dim(axis);
  if (!size.is_constant()) fail("axis {} of {} must have a fixed size", axis, x->abstract);
  Ints target(static_cast<size_t>(rank_of(*x)), 0);
  target[axis_of(*x, axis)] = size.value();
  x = g.op("Reshape", {x, g.list(target)});
  return size.value();
}

Value* floor_divide(ImportGraph& g, Value* a, Value* b) {
  if (is_float(a->dtype())) return g.op("Floor", {g.op("Div", {a, b})});
  const auto is_size = [](const Value* value) {
    const auto elements = value->abstract.elements();
    return elements && std::ranges::all_of(*elements, [](const Dim& element) { return always_at_most(0, element); });
  };
  if (is_size(a) && is_size(b)) return g.op("Div", {a, b});
  return g.op("Div", {g.op("Sub", {a, g.op("Mod", {a, b})}), b});
}

Value* floor_remainder(ImportGraph& g, Value* a, Value* b) {
  if (!is_float(a->dtype())) return g.op("Mod", {a, b});
  Value* rest = g.op("Mod", {a, b}, {{"fmod", int64_t{1}}});
  Value* signs_differ = g.op("Less", {g.op("Mul", {rest, g.op("Sign", {b})}), like(g, a, 0)});
  return g.op("Where", {signs_differ, g.op("Add", {rest, b}), rest});
}

Value* gelu(ImportGraph& g, Value* x, bool with_tanh) {
  constexpr double kCubic = 0.044715, kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Value* curve = nullptr;
  if (with_tanh) {
    Value* term = g.op("Mul", {like(g, x, kCubic), g.op("Pow", {x, like(g, x, 3)})});
    curve = g.op("Tanh", {g.op("Mul", {g.op("Add", {x, term}), like(g, x, kSlope)})});
  } else {
    curve = g.op("Erf", {g.op("Div", {x, like(g, x, std::numbers::sqrt2)})});
  }
  Value* gate = g.op("Add", {curve, like(g, x, 1)});
  return g.op("Mul", {g.op("Mul", {x, like(g, x, 0.5)}), gate});
}

Value* strided_slice(ImportGraph& g, Value* x, Value* begin, Value* end, const Ints& strides, const SliceMasks& masks) {
  const int64_t count = std::ssize(strides);
  if (count >= kMaxRank) fail("the slice has {} strides", count);
  std::vector<Bound> starts, ends;
  Ints axes, steps, new_axes;
  std::vector<std::pair<int64_t, int64_t>> shrunk;  // An axis of `x`, and the entry that has its index.
  int64_t axis = 0, result_axis = 0;
  for (int64_t entry = 0; entry < count; ++entry) {
    const auto is_set = [entry](int64_t mask) { return (mask >> entry & 1) != 0; };
    const int64_t stride = strides[static_cast<size_t>(entry)];
    if (is_set(masks.ellipsis)) {
      int64_t spanned = rank_of(*x) - axis;
      for (int64_t later = entry + 1; later < count; ++later) spanned -= 1 - (masks.new_axis >> later & 1);
      if (spanned < 0) fail("the slice has more entries than {} has axes", x->abstract);
      axis += spanned;
      result_axis += spanned;
    } else if (is_set(masks.new_axis)) {
      new_axes.push_back(result_axis++);
    } else if (is_set(masks.shrink)) {
      shrunk.emplace_back(axis++, entry);
    } else {
      if (stride != 1 || !is_set(masks.begin) || !is_set(masks.end)) {
        starts.push_back({entry});
        ends.push_back({entry});
        if (is_set(masks.begin)) starts.back().edge = stride > 0 ? 0 : -1;
        if (is_set(masks.end)) ends.back().edge = stride > 0 ? kToEnd : kToStart;
        axes.push_back(axis);
        steps.push_back(stride);
      }
      ++axis;
      ++result_axis;
    }
  }
  if (!axes.empty()) {
    x = slice_as_numpy(g, x, bounds_vector(g, begin, starts), bounds_vector(g, end, ends), axes, steps);
  }
  for (size_t i = shrunk.size(); i-- > 0;) {
    x = g.op("Gather", {x, pick(g, begin, 0, shrunk[i].second)}, {{"axis", shrunk[i].first}});
  }
  return g.unsqueeze(x, new_axes);
}

Value* gather(ImportGraph& g, Value* x, Value* indices, int64_t axis, int64_t batch_axes) {
  if (batch_axes == 0) return g.op("Gather", {x, indices}, {{"axis", axis}});
  axis = axis_of(*x, axis);
  if (batch_axes < 0) batch_axes += rank_of(*indices);
  if (batch_axes < 0 || batch_axes > std::min(axis, rank_of(*indices))) {
    fail("{} batch axes do not suit the axis {} and the indices {}", batch_axes, axis, indices->abstract);
  }
  // GatherND indexes the axis that follows the batch, so the axes between the two go behind it and then come back.
  const Ints forth = moving_axis(rank_of(*x), axis, batch_axes);
  Value* rows = g.unsqueeze(g.cast(indices, DataType::Int64), {-1});
  Value* found = g.op("GatherND", {g.transpose(x, forth), rows}, {{"batch_dims", batch_axes}});
  const int64_t indexed = rank_of(*indices), between = axis - batch_axes;
  Ints back = count_up(0, batch_axes);
  append(back, count_up(indexed, indexed + between));
  append(back, count_up(batch_axes, indexed));
  append(back, count_up(indexed + between, rank_of(*found)));
  return g.transpose(found, back);
}

Value* one_hot(ImportGraph& g, Value* indices, Value* depth, Value* on, Value* off, int64_t axis) {
  Value* wanted = g.unsqueeze(g.cast(indices, DataType::Int64), {axis});
  const int64_t later_axes = axis == -1 ? 0 : rank_of(*wanted) - 1 - axis_of(*wanted, axis);
  Value* places = g.op("Range", {like(g, wanted, 0), g.cast(depth, DataType::Int64), like(g, wanted, 1)});
  return choose(g, g.op("Equal", {wanted, g.unsqueeze(places, count_up(1, 1 + later_axes))}), on, off);
}

}  // namespace lathe
