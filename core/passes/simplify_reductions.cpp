// Merges reductions with each other and with the Squeeze or Unsqueeze after them, and removes those that do no work.
//
//   before:  r = ReduceSum<keepdims = 0>(x, [1])       after:  y = ReduceSum<keepdims = 1>(x, [1])
//            y = Unsqueeze(r, [1])
#include <algorithm>

#include "ops/parameters.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// These give one element back as it is, and may be applied in stages.
constexpr std::string_view kPlainReductions = "ReduceSum|ReduceMean|ReduceMin|ReduceMax|ReduceProd";
constexpr std::string_view kOtherReductions =
    "ReduceL1|ReduceL2|ReduceLogSum|ReduceLogSumExp|ReduceSumSquare|ArgMax|ArgMin";

std::optional<Ints> axes_of(const Node& reduce) {
  const auto rank = reduce.input(0)->abstract.rank();
  const auto axes = Operands(reduce).numbers("axes", 1);
  return rank && axes ? std::optional(reduced_axes(reduce, *axes, *rank)) : std::nullopt;
}

Outcome reshape_into_reduction(const Match& m, Rewriter& rw) {
  const Node& reduce = m.node("reduced");
  if (!has_sole_use(m["reduced"])) return rw.decline("the reduction has other readers");
  Value& other = *rw.remake(reduce, reduce.inputs(), {{"keepdims", int64_t{reduce.flag("keepdims") ? 0 : 1}}}).output();
  if (!same_shape(other.shape(), m["y"].shape())) return rw.decline("other axes come or go than those reduced");
  return rw.replace(m["y"], other);
}

Outcome drop_unit_reduction(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  const auto axes = axes_of(*m.root);
  if (!axes || !std::ranges::all_of(*axes, [&](int64_t axis) { return x.abstract.dim(axis) == 1; })) {
    return rw.decline("an axis may have more than one element");
  }
  if (axes->empty() || m.root->flag("keepdims")) return rw.replace(m["y"], x);
  return rw.replace(m["y"], rw.make_with_list("Squeeze", {&x}, "axes", *axes));
}

Outcome merge_reductions(const Match& m, Rewriter& rw) {
  const Node& first = m.node("between");
  const bool keeps = first.flag("keepdims");
  if (!has_sole_use(m["between"])) return rw.decline("the first reduction has other readers");
  if (first.is("ReduceMean") && !is_float(m["x"].dtype())) return rw.decline("each mean of integers rounds");
  if (!first.is("ReduceMin") && !first.is("ReduceMax")) rw.require_rounding_tolerance(m["y"]);
  auto axes = axes_of(first);
  const auto later = axes_of(*m.root);
  if (!axes || !later || axes->empty()) return rw.decline("the axes are not known");
  const Ints gone = keeps ? Ints() : *axes;
  for (int64_t axis : *later) {
    for (const int64_t dropped : gone) axis += axis >= dropped ? 1 : 0;
    axes->push_back(axis);
  }
  *axes = reduced_axes(first, *axes, *m["x"].abstract.rank());
  if (axes->back() - axes->front() >= std::ssize(*axes)) return rw.decline("runtimes reduce scattered axes slowly");
  Value& both = rw.make_with_list(first.op_type, {&m["x"]}, "axes", *axes, {{"keepdims", int64_t{keeps ? 1 : 0}}});
  if (!same_shape(both.shape(), m["y"].shape())) return rw.decline("only one of them keeps its axes");
  return rw.replace(m["y"], both);
}

}  // namespace

Pass simplify_reductions() {
  const Pattern plain = op(kPlainReductions, any("x"), rest());
  return {
      .name = "simplify-reductions",
      .summary = "Merges reductions, and removes those that do no work",
      .rules =
          {
              {"drop-unit-reduction", "A sum, mean, product, minimum or maximum of one element", plain.as("y"),
               drop_unit_reduction},
              {"merge-reductions", "The same reduction twice becomes one",
               op(kPlainReductions, plain.op_as("op").as("between"), rest()).op_as("op").as("y"), merge_reductions},
              {"reshape-into-reduction", "A Squeeze or Unsqueeze of the reduced axes becomes `keepdims`",
               op(kReshapingOps, one_of({op(kPlainReductions), op(kOtherReductions)}).as("reduced"), rest()).as("y"),
               reshape_into_reduction},
          },
      .changes_rounding = true,
  };
}

}  // namespace lathe
