// Merges Transposes that follow each other, and removes those that move nothing.
//
//   before:  a = Transpose<perm = p>(x)       after:  y = Transpose<perm = r>(x), with r[i] = p[q[i]]
//            y = Transpose<perm = q>(a)
#include <algorithm>

#include "kernels/strided.h"
#include "passes/layout/absorb.h"
#include "passes/layout/views.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

Outcome drop_identity_transpose(const Match& m, Rewriter& rw) {
  const auto perm = permutation_of(*m.root);
  if (!perm || !std::ranges::is_sorted(*perm)) return rw.decline("it may move axes");
  return rw.replace(m["y"], m["x"]);
}

Outcome merge_transposes(const Match& m, Rewriter& rw) {
  const auto first = permutation_of(m.node("between"));
  const auto second = permutation_of(*m.root);
  if (!first || !second || first->size() != second->size()) return rw.decline("the rank is not known");
  const Ints perm = permuted(*first, *second);
  if (std::ranges::is_sorted(perm)) return rw.replace(m["y"], m["x"]);
  if (!has_sole_use(m["between"]) &&
      std::ranges::all_of(m["y"].uses(), [&](Use use) { return takes_transposed(use, *second); })) {
    return rw.decline("its readers take it for nothing as it is");
  }
  return rw.replace(m["y"], rw.make("Transpose", {&m["x"]}, {{"perm", perm}}));
}

}  // namespace

Pass simplify_transposes() {
  return {
      .name = "simplify-transposes",
      .summary = "Merges and cancels Transposes",
      .rules =
          {
              {"drop-identity-transpose", "A Transpose that keeps the order of the axes",
               op("Transpose", any("x")).as("y"), drop_identity_transpose},
              {"merge-transposes", "Two Transposes in a row become one, or none",
               op("Transpose", op("Transpose", any("x")).as("between")).as("y"), merge_transposes},
          },
  };
}

}  // namespace lathe
