// The size that broadcasting gives.
//
// When it succeeds, that is `a` unless `a` is 1, and then `b`. So `b` can be dropped exactly if it is 1 whenever `a`
// is. That holds for `n` and `min(n, 512)`, but not for `past + seq` and `seq`: 1 with 0 gives 0.
#include <algorithm>
#include <utility>

#include "abstract/polynomial.h"

namespace lathe {
namespace symbolic {
namespace {

// A product of sizes is 1 only if each of them is.
Dim with_factors_at_one(const Dim& dim, const Factors& factors) {
  return substitute(dim, [&](const Symbol& symbol) -> std::optional<Dim> {
    const auto is_size_factor = [&](const AtomPtr& factor) {
      return factor->kind == AtomKind::Symbol && factor->symbol.bounds.low >= 0 &&
             is_same_symbol(factor->symbol, symbol);
    };
    if (std::any_of(factors.begin(), factors.end(), is_size_factor)) return 1;
    return std::nullopt;
  });
}

// Whether `b` is provably 1 whenever `a` is.
bool absorbs(const Dim& a, const Dim& b) {
  if (b.as_symbol() != nullptr && a.as_symbol() != nullptr) return a == b;
  const Sum sum = to_sum(a);
  if (sum.terms.size() == 1 && with_factors_at_one(b, sum.terms.front().factors) == 1) return true;
  return always_at_most(b, maximum(a, 1)) && always_at_most(minimum(a, 1), b);
}

// A total order that puts first the better name for a size.
bool is_simpler(const Dim& a, const Dim& b) {
  return a.complexity() != b.complexity() ? a.complexity() < b.complexity() : std::is_lt(compare(a, b));
}

Dims operands_of(const Dim& dim) {
  const Atom* atom = as_atom(dim);
  return atom != nullptr && atom->kind == AtomKind::Broadcast ? atom->operands : Dims{dim};
}

void add_operand(Dims& operands, const Dim& next) {
  const auto makes_next_redundant = [&](const Dim& other) {
    return other == next || (absorbs(other, next) && (is_simpler(other, next) || !absorbs(next, other)));
  };
  if (std::any_of(operands.begin(), operands.end(), makes_next_redundant)) return;
  std::erase_if(operands, [&](const Dim& other) { return absorbs(next, other); });
  operands.push_back(next);
}

Dim broadcast_atom(const Dim& a, const Dim& b) {
  Dims operands = operands_of(a);
  const Dims others = operands_of(b);
  // A residual stream broadcasts with the same axes in every layer, which needs no proof.
  const auto includes = [](const Dims& all, const Dims& some) {
    return std::ranges::all_of(some, [&](const Dim& dim) { return std::ranges::contains(all, dim); });
  };
  if (includes(operands, others)) return a;
  if (includes(others, operands)) return b;
  for (const Dim& next : others) add_operand(operands, next);
  if (operands.size() == 1) return operands.front();
  make_set(operands);
  return make_atom(AtomKind::Broadcast, std::move(operands));
}

}  // namespace
}  // namespace symbolic

std::optional<Dim> broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  const bool a_decides = never_equal(a, 1);
  const bool b_decides = never_equal(b, 1);
  if (a_decides && b_decides) {
    if (never_equal(a, b)) return std::nullopt;
    return symbolic::is_simpler(a, b) ? a : b;
  }
  if (a_decides) return a;
  if (b_decides) return b;
  if (!a.is_known() || !b.is_known()) return Dim::unknown();
  return symbolic::broadcast_atom(a, b);
}

}  // namespace lathe
