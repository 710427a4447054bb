#include "passes/shapes/reshapes.h"

#include <algorithm>

#include "ops/operands.h"
#include "ops/reshape_target.h"

namespace lathe {
namespace {

constexpr int kAllowZeroOpset = 14;

Value* flatten_to(Value& x, const Dims& to, Rewriter& rw) {
  if (!x.shape() || to.size() != 2) return nullptr;
  const std::span<const Dim> from = *x.shape();
  for (size_t axis = 1; axis < from.size(); ++axis) {
    if (product(from.first(axis)) == to[0] && product(from.subspan(axis)) == to[1]) {
      return &rw.make("Flatten", {&x}, {{"axis", static_cast<int64_t>(axis)}});
    }
  }
  return nullptr;
}

// Whether each element of the target that may be 0 copies the same size from both shapes.
bool copies_alike(const Dims& target, const Shape& a, const Shape& b) {
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (never_equal(target[axis], 0)) continue;
    if (!a || !b || axis >= std::min(a->size(), b->size()) || (*a)[axis] != (*b)[axis]) return false;
  }
  return true;
}

// The axes of `wide` without which it is `narrow`, if there are such and all have size 1.
std::optional<Ints> extra_unit_axes(const Dims& narrow, const Dims& wide) {
  Ints axes;
  size_t matched = 0;
  for (size_t axis = 0; axis < wide.size(); ++axis) {
    if (matched < narrow.size() && narrow[matched] == wide[axis]) {
      ++matched;
    } else if (wide[axis] == 1) {
      axes.push_back(static_cast<int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  return matched == narrow.size() ? std::optional(axes) : std::nullopt;
}

}  // namespace

Value* reshape_to(Value& x, const Dims& to, Rewriter& rw) {
  if (const Shape& from = x.shape()) {
    if (*from == to) return &x;
    if (const auto axes = extra_unit_axes(*from, to)) return &rw.make_with_list("Unsqueeze", {&x}, "axes", *axes);
    if (const auto axes = extra_unit_axes(to, *from)) return &rw.make_with_list("Squeeze", {&x}, "axes", *axes);
  }
  if (const auto target = constant_target(x.shape(), to)) return &rw.make_with_list("Reshape", {&x}, "shape", *target);
  return flatten_to(x, to, rw);
}

Value* reshape_like(Value& x, const Node& reshape, Rewriter& rw) {
  const Shape& to = reshape.output()->shape();
  if (Value* reshaped = to ? reshape_to(x, *to, rw) : nullptr) return reshaped;
  if (!reshape.is("Reshape") || !reshape.input(1)) return nullptr;
  const Values inputs{&x, reshape.input(1)};
  const auto target = integer_list(inputs[1]->abstract);
  if (reshape.flag("allowzero") || (target && copies_alike(*target, x.shape(), reshape.input(0)->shape()))) {
    return rw.remake(reshape, inputs).output();
  }
  if (!to || target != to || rw.opset() < kAllowZeroOpset) return nullptr;
  return rw.remake(reshape, inputs, {{"allowzero", int64_t{1}}}).output();
}

std::optional<std::vector<AxisGroup>> group_axes(const Dims& from, const Dims& to) {
  std::vector<AxisGroup> groups;
  int64_t next_from = 0;
  int64_t next_to = 0;
  while (next_from < std::ssize(from) || next_to < std::ssize(to)) {
    AxisGroup& group = groups.emplace_back();
    Dim from_size = 1;
    Dim to_size = 1;
    do {
      const bool to_is_behind = from_size != to_size && exact_div(from_size, to_size).is_known();
      const bool to_has_unit = group.from.empty() && next_to < std::ssize(to) && to[next_to] == 1;
      if (next_from < std::ssize(from) && !to_is_behind && !to_has_unit) {
        from_size = from_size * from[next_from];
        group.from.push_back(next_from++);
      } else if (next_to < std::ssize(to)) {
        to_size = to_size * to[next_to];
        group.to.push_back(next_to++);
      } else {
        return std::nullopt;
      }
    } while (from_size != to_size);
  }
  return groups;
}

}  // namespace lathe
