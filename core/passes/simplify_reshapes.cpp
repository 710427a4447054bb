// Gives Reshapes constant targets, and merges them with each other and with their neighbours.
//
//   before:  t = Concat(n, m, [4, 16])       after:  y = Reshape(x, [0, 0, 4, 16])
//            y = Reshape(x, t)
#include <algorithm>

#include "ops/common.h"
#include "ops/reshape_target.h"
#include "passes/layout/views.h"
#include "passes/shapes/cuts.h"
#include "passes/shapes/reshapes.h"
#include "passes/shapes/size_table.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// The node's own target with 0 for the sizes that stay. Its -1 is then solved in the very same cases as before.
std::optional<Ints> target_with_copies(const Node& reshape) {
  auto target = integer_list(reshape.input(1)->abstract);
  const Shape& from = reshape.input(0)->shape();
  if (!target || !from || (reshape.flag("allowzero") && std::ranges::contains(*target, Dim(0)))) return std::nullopt;
  for (size_t axis = 0; axis < std::min(target->size(), from->size()); ++axis) {
    if (!(*target)[axis].is_constant() && (*target)[axis] == (*from)[axis]) (*target)[axis] = 0;
  }
  return to_constants(*target);
}

Outcome fix_reshape_target(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  const Shape& shape = m["y"].shape();
  if (m["target"].abstract.constant) return rw.decline("the target is constant");
  if (!shape) return rw.decline("the rank is not known");
  auto target = constant_target(x.shape(), *shape);
  if (!target) target = target_with_copies(*m.root);
  if (target) return rw.replace(m["y"], rw.make_with_list("Reshape", {&x}, "shape", *target));
  Value* reshaped = reshape_to(x, *shape, rw);
  return reshaped ? rw.replace(m["y"], *reshaped) : rw.decline("no constant target gives {}", m["y"].abstract);
}

// ONNX Runtime finds the mask of an attention block by these two nodes.
bool spreads_attention_mask(const Node& first, const Node& second) {
  const auto inverts = [](const Use& use) { return use.node->is("Cast") || use.node->is("Sub"); };
  return second.opset <= kLastFusedAttentionOpset && first.is("Unsqueeze") && second.is("Unsqueeze") &&
         first.input(0)->abstract.rank() == 2 && first.integers("axes") == Ints{1} &&
         second.integers("axes") == Ints{2} && std::ranges::any_of(second.output()->uses(), inverts);
}

// Needs no ranks: axes that count from the front keep their meaning.
Value* merge_unsqueezes(const Node& first, const Node& second, Rewriter& rw) {
  if (!first.is("Unsqueeze") || !second.is("Unsqueeze")) return nullptr;
  auto axes = attribute_or_input(first, "axes", 1);
  auto later = attribute_or_input(second, "axes", 1);
  const auto is_plain = [](int64_t axis) { return axis >= 0 && axis < kMaxRank; };
  if (!axes || !later || !std::ranges::all_of(*axes, is_plain) || !std::ranges::all_of(*later, is_plain))
    return nullptr;
  std::ranges::sort(*later);
  for (const int64_t added : *later) {
    for (int64_t& axis : *axes) axis += axis >= added ? 1 : 0;
    axes->push_back(added);
  }
  std::ranges::sort(*axes);
  return &rw.make_with_list("Unsqueeze", {first.input(0)}, "axes", *axes);
}

// The zeros of a constant target copy sizes that the computed target before it has at the same places.
Value* merge_targets(const Node& first, const Node& second, Rewriter& rw) {
  if (!first.is("Reshape") || !second.is("Reshape") || second.flag("allowzero") || !second.input(1)) return nullptr;
  Value& computed = *first.input(1);
  const auto target = second.input(1)->abstract.integers();
  if (!target || !holds_sizes(computed) || !has_sole_use(*first.output())) return nullptr;
  const Dims& sizes = *computed.abstract.symbolic;
  Ints picks;
  for (size_t axis = 0; axis < target->size(); ++axis) {
    const bool copies = (*target)[axis] == 0;
    if (copies && (axis >= sizes.size() || !always_at_most(0, sizes[axis]))) return nullptr;
    picks.push_back(static_cast<int64_t>(copies ? axis : sizes.size() + axis));
  }
  Value& both = rw.make("Concat", {&computed, second.input(1)}, {{"axis", int64_t{0}}});
  Value& merged = rw.make("Gather", {&both, &rw.constant(Tensor::list(picks), "picks")});
  return rw.remake(first, {first.input(0), &merged}).output();
}

Outcome merge_reshapes(const Match& m, Rewriter& rw) {
  const Node& first = m.node("between");
  if (spreads_attention_mask(first, *m.root)) return rw.decline("runtimes know an attention mask by this pair");
  Value* merged = reshape_like(m["x"], *m.root, rw);
  if (!merged) merged = merge_unsqueezes(first, *m.root, rw);
  if (!merged) merged = merge_targets(first, *m.root, rw);
  if (!merged) return rw.decline("no one node takes {} to {}", m["x"].abstract, m["y"].abstract);
  return rw.replace(m["y"], *merged);
}

Outcome reshape_into_gather(const Match& m, Rewriter& rw) {
  const Node& gather = m.node("picked");
  const Shape& from = m["x"].shape();
  const Shape& to = m["y"].shape();
  if (!has_sole_use(m["picked"])) return rw.decline("the Gather has other readers");
  if (!from || !to || to->size() + 1 < from->size()) return rw.decline("axes of the data change");
  const int64_t axis = normalize_axis(gather.integer("axis"), std::ssize(*from));
  const int64_t after = std::ssize(*from) - axis - 1;
  if (!std::equal(from->begin(), from->begin() + axis, to->begin()) ||
      !std::equal(from->end() - after, from->end(), to->end() - after)) {
    return rw.decline("axes of the data change");
  }
  const Tensor& indices = m["indices"].abstract.constant;
  const auto dims = to_constants(Dims(to->begin() + axis, to->end() - after));
  if (!dims || checked_count(*dims) != indices.count()) return rw.decline("the indices cannot take that shape");
  if (indices.count() > 1 && !has_sole_use(m["indices"])) return rw.decline("the indices are shared");
  return rw.replace(m["y"], *rw.remake(gather, {&m["x"], &rw.constant(indices.reshaped(*dims), "indices")}).output());
}

// `sizes` as they are when a tensor of shape `whole` has elements. If it has none, their order does not matter.
Dims unless_empty(Dims sizes, const Dims& whole) {
  const auto at_least_one = [&](Symbol symbol) -> std::optional<Dim> {
    if (symbol.bounds.low != 0 || symbol.bounds.high < 1 || !std::ranges::contains(whole, Dim(symbol))) return {};
    symbol.bounds.low = 1;
    return Dim(symbol);
  };
  for (Dim& size : sizes) size = substitute(size, at_least_one);
  return sizes;
}

// The same move of elements as a permutation of `from`, if `perm` keeps together the axes of `to` that it regroups.
std::optional<Ints> perm_before_reshape(const Dims& from, const Dims& to, Ints perm) {
  const auto groups = group_axes(from, to);
  if (!groups) return std::nullopt;
  const auto is_unit = [&](int64_t axis) { return to[axis] == 1; };
  std::erase_if(perm, is_unit);
  std::vector<Ints> by_place(perm.size() + 1);
  for (AxisGroup group : *groups) {
    std::erase_if(group.to, is_unit);
    const auto place = std::search(perm.begin(), perm.end(), group.to.begin(), group.to.end());
    if (place == perm.end() && !group.to.empty()) return std::nullopt;
    std::ranges::copy(group.from, std::back_inserter(by_place[group.to.empty() ? 0 : place - perm.begin() + 1]));
  }
  Ints before;
  for (const Ints& axes : by_place) before.insert(before.end(), axes.begin(), axes.end());
  return before;
}

Outcome merge_reshapes_around_transpose(const Match& m, Rewriter& rw) {
  if (!has_sole_use(m["moved"]) || !has_sole_use(m["regrouped"]))
    return rw.decline("a value between has other readers");
  const auto perm = permutation_of(m.node("moved"));
  const Shape& from = m["x"].shape();
  const Shape& to = m["regrouped"].shape();
  if (!perm || !from || !to) return rw.decline("a rank is not known");
  const auto before = perm_before_reshape(unless_empty(*from, *from), unless_empty(*to, *from), *perm);
  if (!before) return rw.decline("the Transpose parts axes that the first Reshape made");
  Value& moved = rw.make("Transpose", {&m["x"]}, {{"perm", *before}});
  // Runtimes transpose more axes more slowly.
  if (from->size() > to->size() && !same_shape(moved.shape(), m["y"].shape()))
    return rw.decline("it would move more axes");
  Value* result = reshape_like(moved, *m.root, rw);
  return result ? rw.replace(m["y"], *result) : rw.decline("no one node gives {}", m["y"].abstract);
}

// Each part is reshaped to sizes that agree but for the split axis, which is what the whole is reshaped to.
Outcome reshape_before_split(const Match& m, Rewriter& rw) {
  const Node& split = *m.root;
  Value& x = *split.input(0);
  if (!x.shape() || split.outputs().size() < 2) return rw.decline("there are no parts of known rank");
  const int64_t axis = normalize_axis(split.integer("axis"), *x.abstract.rank());
  Values reshaped;
  Ints sizes;
  Dims shape;
  for (const Value* part : split.outputs()) {
    if (!part || !has_sole_use(*part) || !is_reshaping(part->uses()[0].node) || part->uses()[0].index != 0) {
      return rw.decline("not every part is only reshaped");
    }
    Value& result = *reshaped.emplace_back(part->uses()[0].node->output());
    if (result.abstract.rank() <= axis || !result.abstract.dim(axis).is_constant() || is_kept(*result.producer()) ||
        &result.graph() != &split.graph()) {
      return rw.decline("{} lacks the axis", quote(result.name));
    }
    Dims others = *result.shape();
    sizes.push_back(std::exchange(others[axis], 1).value());
    if (shape.empty()) shape = others;
    const auto from_axis = [&](const Value& value) { return product(std::span(*value.shape()).subspan(axis)); };
    if (others != shape || !std::equal(shape.begin(), shape.begin() + axis, x.shape()->begin()) || !part->shape() ||
        from_axis(*part) != from_axis(result)) {
      return rw.decline("the parts are reshaped in different ways");
    }
  }
  shape[axis] = 0;
  for (const int64_t size : sizes) shape[axis] = shape[axis] + size;
  Value* whole = reshape_to(x, shape, rw);
  if (!whole) return rw.decline("no constant target gives {}", shape);
  const Values parts = make_split(*whole, axis, sizes, rw);
  for (size_t i = 0; i < parts.size(); ++i) static_cast<void>(rw.replace(*reshaped[i], *parts[i]));
  return Outcome::Rewritten;
}

}  // namespace

Pass simplify_reshapes() {
  const auto reshaping = [](const Pattern& data) { return op(kReshapingOps, data, rest()); };
  return {
      .name = "simplify-reshapes",
      .summary = "Gives Reshapes constant targets, and merges them",
      .rules =
          {
              {"merge-reshapes", "Reshape, Flatten, Squeeze and Unsqueeze in a row become one, or none",
               reshaping(reshaping(any("x")).as("between")).as("y"), merge_reshapes},
              {"fix-reshape-target", "A computed target becomes a constant with 0 and -1",
               op("Reshape", any("x"), any("target")).as("y"), fix_reshape_target},
              {"reshape-into-gather", "A Reshape after a Gather reshapes its indices instead",
               reshaping(op("Gather", any("x"), constant("indices")).as("picked")).as("y"), reshape_into_gather},
              {"merge-reshapes-around-transpose", "Two Reshapes with a Transpose between them become one, or none",
               reshaping(op("Transpose", reshaping(any("x")).as("regrouped")).as("moved")).as("y"),
               merge_reshapes_around_transpose},
              {"reshape-before-split", "Reshapes of all the parts of a Split become one of the whole", op("Split"),
               reshape_before_split},
          },
  };
}

}  // namespace lathe
