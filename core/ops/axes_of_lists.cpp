// The axis behaviours of ops that take a list with an entry for each axis, or for some.
#include <algorithm>

#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "ops/common.h"
#include "ops/parameters.h"
#include "tensor/convert.h"

namespace lathe::axes {
namespace {

// For a list of whole runs over the axes, such as all the amounts before and then all those after.
template <class T>
std::vector<T> permute_runs(const std::vector<T>& list, const Ints& order) {
  std::vector<T> result;
  for (size_t run = 0; run < list.size(); run += order.size()) {
    for (const int64_t axis : order) result.push_back(list[run + static_cast<size_t>(axis)]);
  }
  return result;
}

bool permute_input(const Node& node, uint32_t index, const Ints& order, Relaid& relaid) {
  if (!node.input(index) || node.input(index)->abstract.count() == 0) return true;
  const Tensor& list = node.input(index)->abstract.constant;
  if (!list || list.rank() != 1 || list.count() % std::ssize(order) != 0) return false;
  const Tensor moved = is_float(list.dtype())
                           ? from_doubles(list.dtype(), list.dims(), permute_runs(to_doubles(list), order))
                           : from_integers(list.dtype(), list.dims(), permute_runs(to_integers(list), order));
  relaid.constants.emplace_back(index, moved);
  return true;
}

bool relay_slice(const Node& node, const AxisMap& /*map*/, const Ints& order, Relaid& relaid) {
  const auto slices = slice_axes(node);
  if (!slices) return false;
  Ints axes;
  for (const SliceAxis& slice : *slices) axes.push_back(slice.axis);
  set_list(relaid, "axes", 3, renumbered(axes, order));
  // The axes must have the type of the starts.
  for (auto& [index, tensor] : relaid.constants) tensor = cast(tensor, node.input(1)->dtype());
  return true;
}

bool relay_pad(const Node& node, const AxisMap& /*map*/, const Ints& order, Relaid& relaid) {
  if (node.input(3)) {
    const auto axes = node.input(3)->abstract.integers();
    if (axes) set_list(relaid, "axes", 3, renumbered(*axes, order));
    return axes.has_value();
  }
  const auto pads = attribute_or_input(node, "pads", 1);
  if (pads) set_list(relaid, "pads", 1, permute_runs(*pads, order));
  return pads.has_value();
}

bool relay_per_axis(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  return node.input(1)->abstract.count() == map.label_count && permute_input(node, 1, order, relaid);
}

// Runtimes interpolate well, and some only, along the last axes of a tensor whose first two stay.
bool resizes_last_axes(const Node& node, const Ints& order) {
  const Dims from = permuted(*node.input(0)->shape(), order);
  const Dims to = permuted(*node.output()->shape(), order);
  return from.size() > 2 && from[0] == to[0] && from[1] == to[1];
}

bool relay_resize(const Node& node, const AxisMap& /*map*/, const Ints& order, Relaid& relaid) {
  if (!resizes_last_axes(node, order)) {
    if (node.text("mode") != "nearest" || node.opset < 11 ||
        node.text("coordinate_transformation_mode") == "tf_crop_and_resize")
      return false;
    relaid.is_slower = true;
  }
  if (const auto* axes = node.get<Ints>("axes"); axes && !axes->empty()) {
    relaid.op.set({"axes", renumbered(*axes, order)});
  } else if (const auto* scales = node.get<std::vector<float>>("scales")) {
    relaid.op.set({"scales", permute_runs(*scales, order)});
  } else {
    for (uint32_t i = 1; i < node.inputs().size(); ++i) {
      if (!permute_input(node, i, order, relaid)) return false;
    }
  }
  return true;
}

}  // namespace

const AxisBehaviour kSlice{same_axes, relay_slice};
const AxisBehaviour kPad{same_axes, relay_pad};
const AxisBehaviour kPerAxisInput{same_axes, relay_per_axis};
const AxisBehaviour kResize{same_axes, relay_resize};

}  // namespace lathe::axes
