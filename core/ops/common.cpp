#include "ops/common.h"

#include <algorithm>
#include <numeric>

#include "ir/graph.h"
#include "tensor/convert.h"

namespace lathe {

int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail("there is no axis {} among {} axes", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints normalize_axes(Ints axes, int64_t rank) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    *axis = normalize_axis(*axis, rank);
    if (std::find(axes.begin(), axis, *axis) != axis) fail("axis {} is given twice", *axis);
  }
  return axes;
}

std::optional<Ints> attribute_or_input(const Inference& call, std::string_view name, size_t index) {
  return call.has_input(index) ? call.input(index).integers() : call.op.integers(name);
}

Ints attribute_or_input(const Evaluation& call, std::string_view name, size_t index) {
  return call.has_input(index) ? to_integers(call.input(index)) : call.op.integers(name);
}

std::optional<Ints> attribute_or_input(const Node& node, std::string_view name, size_t index) {
  return node.input(index) ? node.input(index)->abstract.integers() : node.integers(name);
}

Ints transpose_perm(const Operation& op, int64_t rank) {
  Ints reversed(static_cast<size_t>(rank));
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Ints* perm = op.get<Ints>("perm");
  if (!perm) return reversed;
  if (perm->size() != reversed.size() || !std::ranges::is_permutation(*perm, reversed)) {
    fail("{} is no permutation of {} axes", *perm, rank);
  }
  return *perm;
}

void same_shape_as_input(Inference& call) { call.set_shape(0, call.input(0).shape); }

void broadcast_inputs(Inference& call) {
  Shape shape = call.input(0).shape;
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (call.has_input(i)) shape = broadcast(shape, call.input(i).shape);
  }
  call.set_shape(0, std::move(shape));
}

}  // namespace lathe
