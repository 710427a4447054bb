// The axis behaviours of ops that change the rank.
#include <algorithm>

#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "ops/common.h"
#include "ops/parameters.h"
#include "ops/reshape_target.h"

namespace lathe::axes {
namespace {

Ints without(Ints labels, const Ints& dropped) {
  std::erase_if(labels, [&](int64_t label) { return std::ranges::contains(dropped, label); });
  return labels;
}

AxisMap one_to_one(int64_t label_count, Ints input, Ints output) {
  return {label_count, {{false, 0, std::move(input)}, {true, 0, std::move(output)}}};
}

// The output lacks `axes` of the input, unless it has the same rank.
std::optional<AxisMap> dropping(const Node& node, const std::optional<Ints>& axes) {
  const int64_t rank = rank_of(node.input(0));
  if (!axes) return std::nullopt;
  if (rank_of(node.output()) == rank) return same_axes(node);
  const Ints labels = labels_up_to(rank);
  return one_to_one(rank, labels, without(labels, reduced_axes(node, *axes, rank)));
}

bool set_axes(Relaid& relaid, const Ints& axes, const Ints& order) {
  Ints moved = renumbered(axes, order);
  std::ranges::sort(moved);
  if (!moved.empty()) set_list(relaid, "axes", 1, moved);
  return true;
}

std::optional<AxisMap> unsqueezed(const Node& node) {
  const auto axes = unsqueezed_axes(node);
  const Ints labels = labels_up_to(rank_of(node.output()));
  return axes ? std::optional(one_to_one(std::ssize(labels), without(labels, *axes), labels)) : std::nullopt;
}

// The axes of the indices stand together where the gathered axis was.
std::optional<AxisMap> gathered(const Node& node) {
  const Ints labels = labels_up_to(rank_of(node.input(0)));
  const int64_t axis = normalize_axis(node.integer("axis"), std::ssize(labels));
  Ints output = without(labels, {axis});
  output.insert(output.begin() + axis, static_cast<size_t>(rank_of(node.output())) - output.size(), axis);
  return one_to_one(std::ssize(labels), labels, output);
}

// A label for each run of axes that is split or merged, and one for each axis of size 1 that comes or goes.
std::optional<AxisMap> regrouped(const Node& node) {
  const Dims& from = *node.input(0)->shape();
  const Dims& to = *node.output()->shape();
  Ints input;
  Ints output;
  int64_t label = 0;
  for (; input.size() < from.size() || output.size() < to.size(); ++label) {
    const bool one_in = input.size() < from.size() && from[input.size()] == 1;
    const bool one_out = output.size() < to.size() && to[output.size()] == 1;
    if (one_in) input.push_back(label);
    if (one_out) output.push_back(label);
    if (one_in || one_out) continue;
    Dim taken = 1;
    Dim given = 1;
    do {
      const bool is_behind = taken == 1 || (!(given == 1) && exact_div(given, taken).is_known()) ||
                             (!(given == 1) && !exact_div(taken, given).is_known() && always_at_most(taken, given));
      Ints& side = is_behind ? input : output;
      const Dims& sizes = is_behind ? from : to;
      if (side.size() == sizes.size()) return std::nullopt;
      Dim& covered = is_behind ? taken : given;
      covered = covered * sizes[side.size()];
      side.push_back(label);
    } while (!(taken == given));
  }
  return one_to_one(label, input, output);
}

bool relay_reshape(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  const auto target = constant_target(permuted(*node.input(0)->shape(), port_perm(map.ports[0], order)),
                                      permuted(*node.output()->shape(), port_perm(map.ports[1], order)));
  if (!target) return false;
  relaid.op = {.op_type = "Reshape"};
  relaid.constants.emplace_back(1, Tensor::list(*target));
  return true;
}

std::optional<AxisMap> input_only(const Node& node) {
  const int64_t rank = rank_of(node.input(0));
  return AxisMap{rank, {{false, 0, labels_up_to(rank)}}};
}

bool relay_shape(const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
  const AxisRange range = shape_axes(node, map.label_count);
  const Ints places = inverse(order);
  relaid.picks = Ints(places.begin() + range.first, places.begin() + range.last);
  relaid.op.attributes.clear();
  return true;
}

}  // namespace

const AxisBehaviour kReduce{[](const Node& node) { return dropping(node, attribute_or_input(node, "axes", 1)); },
                            [](const Node& node, const AxisMap&, const Ints& order, Relaid& relaid) {
                              return set_axes(relaid, *attribute_or_input(node, "axes", 1), order);
                            }};
const AxisBehaviour kArgReduce{[](const Node& node) { return dropping(node, Ints{node.integer("axis")}); },
                               [](const Node& node, const AxisMap& map, const Ints& order, Relaid& relaid) {
                                 return kAlongAxis.relay(node, map, order, relaid);
                               }};
const AxisBehaviour kSqueeze{[](const Node& node) { return dropping(node, squeezed_axes(node)); },
                             [](const Node& node, const AxisMap&, const Ints& order, Relaid& relaid) {
                               return set_axes(relaid, *squeezed_axes(node), order);
                             }};
const AxisBehaviour kUnsqueeze{unsqueezed, [](const Node& node, const AxisMap&, const Ints& order, Relaid& relaid) {
                                 return set_axes(relaid, *unsqueezed_axes(node), order);
                               }};
const AxisBehaviour kGather{gathered, kArgReduce.relay};
const AxisBehaviour kReshape{regrouped, relay_reshape};
const AxisBehaviour kShape{input_only, relay_shape};

}  // namespace lathe::axes
