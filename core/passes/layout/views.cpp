#include "passes/layout/views.h"

#include <algorithm>

#include "analysis/effects.h"
#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "ops/common.h"
#include "rewrite/rewriter.h"

namespace lathe {

std::optional<Ints> permutation_of(const Node& transpose) {
  if (const auto rank = transpose.output()->abstract.rank()) return transpose_perm(transpose, *rank);
  if (const auto* perm = transpose.get<Ints>("perm")) return transpose_perm(transpose, std::ssize(*perm));
  return std::nullopt;
}

bool is_movable_transpose(const Node& node) {
  return node.is("Transpose") && !is_kept(node) && node.input(0)->shape() && node.output()->shape();
}

View view_of(Value& value, const Graph& graph) {
  View view{&value, axes::labels_up_to(*value.abstract.rank())};
  for (const Node* node = value.producer(); node && &node->graph() == &graph && is_movable_transpose(*node);
       node = view.base->producer()) {
    view = {node->input(0), permuted(*permutation_of(*node), view.perm)};
  }
  return view;
}

ViewFamily family_of(Value& base, const Graph& graph) {
  ViewFamily family{{{&base, axes::labels_up_to(*base.abstract.rank())}}};
  for (size_t i = 0; i < family.members.size(); ++i) {
    for (const Use& use : family.members[i].value->uses()) {
      if (&use.node->graph() == &graph && is_movable_transpose(*use.node)) {
        family.members.push_back({use.node->output(), permuted(family.members[i].perm, *permutation_of(*use.node))});
      } else {
        family.readers.push_back({use, i});
      }
    }
  }
  return family;
}

bool same_element_order(const Dims& base, const Ints& a, const Ints& b) {
  const auto long_axes = [&](Ints perm) {
    std::erase_if(perm, [&](int64_t axis) { return base[static_cast<size_t>(axis)] == 1; });
    return perm;
  };
  return long_axes(a) == long_axes(b);
}

std::optional<AxisMap> axis_map(const Node& node) {
  const AxisBehaviour* behaviour = axis_behaviour(node);
  const auto is_ranked = [](const Value* value) { return !value || (value->abstract.is_tensor() && value->shape()); };
  if (!behaviour || is_kept(node) || has_effects(node) || !node.input(0) || !is_ranked(node.input(0)) ||
      !std::ranges::all_of(node.outputs(), is_ranked)) {
    return std::nullopt;
  }
  return behaviour->map(node);
}

}  // namespace lathe
