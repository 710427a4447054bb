// Minima and maxima of symbolic integers.
//
// An extremum is normal when it holds no other of its kind, no operand that provably never wins, and nothing that
// all operands share: `min(2 * a + 1, 2 * b + 1)` is `2 * min(a, b) + 1`, and `max(n - 1, 0)` is `max(n, 1) - 1`.
#include <algorithm>
#include <numeric>
#include <utility>

#include "abstract/dim_bounds.h"
#include "abstract/polynomial.h"

namespace lathe {
namespace symbolic {
namespace {

// Comparing operands takes quadratic time, and real sizes have two or three.
constexpr size_t kMaxOperands = 16;

using Sums = std::vector<Sum>;

void add_candidate(AtomKind kind, Sums& candidates, Sum next) {
  const auto wins = [kind](const Sum& a, const Sum& b) {
    return kind == AtomKind::Minimum ? proves_at_most(a, b) : proves_at_most(b, a);
  };
  if (std::any_of(candidates.begin(), candidates.end(), [&](const Sum& other) { return wins(other, next); })) return;
  std::erase_if(candidates, [&](const Sum& other) { return wins(next, other); });
  candidates.push_back(std::move(next));
}

// Has, for each product of atoms, the least coefficient that it has in any of the sums.
Sum common_offset(const Sums& sums) {
  Sum offset = sums.front();
  for (size_t i = 1; i < sums.size(); ++i) {
    Sum excess = add_scaled(offset, sums[i], -1);
    std::erase_if(excess.terms, [](const Term& term) { return term.coefficient < 0; });
    offset = add_scaled(offset, excess, -1);
  }
  return offset;
}

// `offset + scale * extremum((sums - offset) / scale)`, with the greatest scale.
Dim factor_out(AtomKind kind, Sums sums, const Sum& offset) {
  uint64_t common = 0;
  for (Sum& sum : sums) {
    sum = add_scaled(sum, offset, -1);
    common = coefficient_gcd(sum, std::gcd(common, magnitude(sum.constant())));
  }
  const auto scale = static_cast<int64_t>(common);
  Dims operands;
  for (const Sum& sum : sums) {
    operands.push_back(to_dim(divide_exactly(sum, to_sum(scale))));
    if (!operands.back().is_known()) return Dim::unknown();
  }
  make_set(operands);
  return to_dim(add_scaled(offset, to_sum(make_atom(kind, std::move(operands))), scale));
}

Dim extremum(AtomKind kind, const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return Dim::unknown();
  const bool wants_least = kind == AtomKind::Minimum;
  if (always_at_most(a, b)) return wants_least ? a : b;
  if (always_at_most(b, a)) return wants_least ? b : a;
  Sums candidates = flatten(kind, to_sum(a));
  for (Sum& next : flatten(kind, to_sum(b))) add_candidate(kind, candidates, std::move(next));
  if (candidates.size() > kMaxOperands) return Dim::unknown();
  if (candidates.size() == 1) return to_dim(std::move(candidates.front()));
  const Dim normal = factor_out(kind, candidates, common_offset(candidates));
  // Moving the offset can overflow beside a constant near the end of int64.
  return normal.is_known() ? normal : factor_out(kind, std::move(candidates), {});
}

}  // namespace
}  // namespace symbolic

Dim minimum(const Dim& a, const Dim& b) { return symbolic::extremum(symbolic::AtomKind::Minimum, a, b); }

Dim maximum(const Dim& a, const Dim& b) { return symbolic::extremum(symbolic::AtomKind::Maximum, a, b); }

}  // namespace lathe
