// The behaviours of ops that keep the rank and work on every axis alike, or along one.
#include "ops/axes.h"

#include <algorithm>
#include <numeric>

#include "ops/axis_parts.h"
#include "ops/common.h"

namespace lathe {
namespace axes {

Ints labels_up_to(int64_t count) {
  Ints labels(static_cast<size_t>(count));
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

std::optional<AxisMap> same_axes(const Node& node) {
  const Ints labels = labels_up_to(rank_of(node.input(0)));
  AxisMap map{std::ssize(labels), {{false, 0, labels}}};
  for (uint32_t i = 0; i < node.outputs().size(); ++i) {
    if (!node.output(i)) continue;
    if (rank_of(node.output(i)) != map.label_count) return std::nullopt;
    map.ports.push_back({true, i, labels});
  }
  return map;
}

Ints renumbered(const Ints& axes, const Ints& order) {
  const Ints places = inverse(order);
  Ints result;
  for (const int64_t axis : axes) result.push_back(places[normalize_axis(axis, std::ssize(order))]);
  return result;
}

void set_list(Relaid& relaid, std::string_view name, uint32_t index, const Ints& values) {
  if (relaid.op.schema->attribute(name)) {
    relaid.op.set({std::string(name), values});
  } else {
    relaid.constants.emplace_back(index, Tensor::list(values));
  }
}

namespace {

std::optional<AxisMap> broadcast_axes(const Node& node) {
  const Ints labels = labels_up_to(rank_of(node.output()));
  AxisMap map{std::ssize(labels), {{true, 0, labels}}, true};
  for (uint32_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    // A single element lines up with any layout.
    if (!input || (input->shape() && input->abstract.count() == 1)) continue;
    if (!input->shape() || rank_of(input) > map.label_count) return std::nullopt;
    map.ports.push_back({false, i, Ints(labels.end() - rank_of(input), labels.end())});
  }
  return node.outputs().size() == 1 ? std::optional(map) : std::nullopt;
}

std::optional<AxisMap> all_same_axes(const Node& node) {
  auto map = same_axes(node);
  for (uint32_t i = 1; map && i < node.inputs().size(); ++i) {
    if (node.input(i)->abstract.rank() != map->label_count) return std::nullopt;
    map->ports.push_back({false, i, map->ports[0].labels});
  }
  return map;
}

bool unchanged(const Node& /*node*/, const AxisMap& /*map*/, const Ints& /*order*/, Relaid& /*relaid*/) { return true; }

bool relay_axis(const Node& node, const AxisMap& /*map*/, const Ints& order, Relaid& relaid) {
  relaid.op.set({"axis", renumbered({node.integer("axis", 0)}, order)[0]});
  return true;
}

bool relay_last_axis(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  const int64_t last = map.label_count - 1;
  relaid.is_slower = normalize_axis(node.integer("axis"), map.label_count) == last && order.back() != last;
  return relay_axis(node, map, order, relaid);
}

// ONNX Runtime 1.24 divides by the number of rows, which is the product of the dimensions before `axis`.
bool relay_top_k(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  const int64_t axis = normalize_axis(node.integer("axis"), map.label_count);
  const auto may_empty_rows = [&](int64_t label) {
    return label > axis && !never_equal(node.input(0)->abstract.dim(label), 0);
  };
  return std::none_of(order.begin(), std::ranges::find(order, axis), may_empty_rows) &&
         relay_axis(node, map, order, relaid);
}

bool relay_axis_input(const Node& node, const AxisMap& /*map*/, const Ints& order, Relaid& relaid) {
  const auto axis = node.input(1)->abstract.integers();
  if (!axis || axis->size() != 1) return false;
  relaid.constants.emplace_back(1, Tensor::scalar(renumbered(*axis, order)[0]));
  return true;
}

// Scales and biases have the shape of the block, so it must stay as it is.
bool relay_block(const Node& node, const AxisMap& map, const Ints& order, Relaid& /*relaid*/) {
  const int64_t first = normalize_axis(node.integer("axis"), map.label_count);
  const auto fits_block = [&](const Value* input) {
    return !input || (input->shape() && rank_of(input) <= map.label_count - first);
  };
  return std::all_of(node.inputs().begin() + 1, node.inputs().end(), fits_block) &&
         std::equal(order.begin() + first, order.end(), map.ports[0].labels.begin() + first);
}

bool relay_quantized(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  const Abstract& scale = node.input(1)->abstract;
  if (node.flag("block_size")) return false;
  return scale.count() == 1 ||
         (scale.rank() == 1 && node.schema->attribute("axis") && relay_axis(node, map, order, relaid));
}

const AxisBehaviour kElementwise{broadcast_axes, unchanged};

}  // namespace

const AxisBehaviour kAlongAxis{same_axes, relay_axis};
const AxisBehaviour kAllAlongAxis{all_same_axes, relay_axis};
const AxisBehaviour kAlongLastAxis{same_axes, relay_last_axis};
const AxisBehaviour kTopK{same_axes, relay_top_k};
const AxisBehaviour kAlongAxisInput{same_axes, relay_axis_input};
const AxisBehaviour kFromAxisOn{same_axes, relay_block};
const AxisBehaviour kQuantized{same_axes, relay_quantized};

}  // namespace axes

Ints inverse(const Ints& perm) {
  Ints result(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) result[static_cast<size_t>(perm[i])] = static_cast<int64_t>(i);
  return result;
}

Ints port_perm(const AxisMap::Port& port, const Ints& order) {
  Ints perm;
  perm.reserve(port.labels.size());
  for (const int64_t label : order) {
    for (size_t axis = 0; axis < port.labels.size(); ++axis) {
      if (port.labels[axis] == label) perm.push_back(static_cast<int64_t>(axis));
    }
  }
  return perm;
}

const AxisBehaviour* axis_behaviour(const Node& node) {
  if (!node.def) return nullptr;
  return node.def->elementwise ? &axes::kElementwise : node.def->axes;
}

}  // namespace lathe
