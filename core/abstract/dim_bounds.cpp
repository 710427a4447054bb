// Bounds of expressions, and the comparisons that they decide.
//
// Interval arithmetic forgets that `n` and `n // 2` move together. So where terms pull in opposite directions, atoms
// are replaced, outermost first, by what is known of them in terms of their operands, until the terms cancel.
#include "abstract/dim_bounds.h"

#include <algorithm>
#include <numeric>

namespace lathe::symbolic {
namespace {

__extension__ using Wide = __int128;

// How many atoms one proof may open. Minima and maxima branch, so the work would otherwise be exponential.
constexpr int kProofSteps = 48;

int64_t saturate(Wide value) { return static_cast<int64_t>(std::clamp<Wide>(value, kNoLowerBound, kNoUpperBound)); }

Bounds add(Bounds a, Bounds b) {
  return {a.low == kNoLowerBound || b.low == kNoLowerBound ? kNoLowerBound : saturate(Wide{a.low} + b.low),
          a.high == kNoUpperBound || b.high == kNoUpperBound ? kNoUpperBound : saturate(Wide{a.high} + b.high)};
}

// One past int64, "unbounded" is still so after a change of sign.
Wide widen_high(int64_t high) { return high == kNoUpperBound ? Wide{high} + 1 : high; }

Bounds times(Bounds a, Bounds b) {
  const Wide a_high = widen_high(a.high);
  const Wide b_high = widen_high(b.high);
  const auto [low, high] = std::minmax({Wide{a.low} * b.low, a.low * b_high, a_high * b.low, a_high * b_high});
  return {saturate(low), saturate(high)};
}

Bounds quotient_bounds(Bounds numerator, Bounds divisor) {
  if (divisor.low < 0) return {};
  const int64_t least = std::max<int64_t>(divisor.low, 1);
  const auto by_least = [&](int64_t end, int64_t unbounded) {
    return end == unbounded ? unbounded : floor_quotient(end, least);
  };
  const auto by_greatest = [&](int64_t end) -> int64_t {
    if (divisor.high == kNoUpperBound) return end < 0 ? -1 : 0;
    return floor_quotient(end, std::max(divisor.high, least));
  };
  return {numerator.low < 0 ? by_least(numerator.low, kNoLowerBound) : by_greatest(numerator.low),
          numerator.high < 0 ? by_greatest(numerator.high) : by_least(numerator.high, kNoUpperBound)};
}

Bounds interval(const Sum& sum) {
  if (!sum.is_valid) return {};
  Bounds total{0, 0};
  for (const Term& term : sum.terms) {
    Bounds bounds{term.coefficient, term.coefficient};
    for (const AtomPtr& factor : term.factors) bounds = times(bounds, factor->summary.bounds);
    total = add(total, bounds);
  }
  return total;
}

// Whether intervals may be too wide. They are tight for a linear sum of symbols, and nearly so without opposite signs.
bool may_cancel(const Sum& sum) {
  bool has_positive = false;
  bool has_negative = false;
  bool is_linear = true;
  for (const Term& term : sum.terms) {
    if (term.factors.empty()) continue;
    (term.coefficient > 0 ? has_positive : has_negative) = true;
    is_linear = is_linear && term.factors.size() == 1 && term.factors.front()->kind == AtomKind::Symbol;
  }
  return has_positive && has_negative && !is_linear;
}

bool is_extremum(const Atom& atom) { return atom.kind == AtomKind::Minimum || atom.kind == AtomKind::Maximum; }

// The atom to open next: the heaviest, since it may hold the others. But a proof that can pick one operand of an
// extremum should first split on those for which it must cover every operand, and then pick for each case.
const Atom* choose_atom(const Sum& sum) {
  const Atom* heaviest = nullptr;
  const Atom* heaviest_split = nullptr;
  const auto keep_heavier = [](const Atom*& best, const Atom& atom) {
    if (best == nullptr || atom.summary.weight > best->summary.weight) best = &atom;
  };
  for (const Term& term : sum.terms) {
    for (const AtomPtr& atom : term.factors) {
      const bool lifts_product = term.coefficient > 0 && term.factors.size() > 1 && atom->summary.bounds.low > 0;
      if (atom->kind != AtomKind::Symbol || lifts_product) keep_heavier(heaviest, *atom);
      if (atom->kind == (term.coefficient > 0 ? AtomKind::Minimum : AtomKind::Maximum)) {
        keep_heavier(heaviest_split, *atom);
      }
    }
  }
  return heaviest_split != nullptr && is_extremum(*heaviest) ? heaviest_split : heaviest;
}

// Finds a lower bound of a sum within a fixed number of steps.
class Prover {
 public:
  int64_t lower_bound(const Sum& sum) {
    const int64_t plain = interval(sum).low;
    if (steps_left_ == 0 || !may_cancel(sum)) return plain;
    const Atom* atom = choose_atom(sum);
    if (atom == nullptr) return plain;
    --steps_left_;
    return std::max(plain, open(*atom, split(sum, *atom)));
  }

 private:
  int64_t open(const Atom& atom, const Split& parts) {
    if (atom.kind == AtomKind::Quotient) return open_quotient(atom, parts);
    const Bounds slope = interval(parts.cofactor);
    if (atom.kind == AtomKind::Symbol) return slope.low >= 0 ? with(parts, atom.symbol.bounds.low) : kNoLowerBound;
    // The atom equals one of its operands. Where the sum is the greatest of those cases, any of them bounds it.
    const bool is_greatest_case =
        (slope.low >= 0 && atom.kind == AtomKind::Maximum) || (slope.high <= 0 && atom.kind == AtomKind::Minimum);
    int64_t bound = is_greatest_case ? kNoLowerBound : kNoUpperBound;
    for (const Dim& operand : atom.operands) {
      const int64_t next = with(parts, operand);
      bound = is_greatest_case ? std::max(bound, next) : std::min(bound, next);
      if (!is_greatest_case && bound == kNoLowerBound) break;
    }
    return bound;
  }

  // Uses `numerator - divisor + 1 <= divisor * quotient <= numerator`.
  int64_t open_quotient(const Atom& atom, const Split& parts) {
    const Dim& numerator = atom.operands[0];
    const Dim& divisor = atom.operands[1];
    if (divisor.bounds().low < 0) return kNoLowerBound;
    // Scaling by a constant divisor makes the cofactor a multiple of it.
    int64_t scale = 1;
    if (divisor.is_constant()) {
      const uint64_t start = std::gcd(magnitude(divisor.value()), magnitude(parts.cofactor.constant()));
      scale = divisor.value() / static_cast<int64_t>(coefficient_gcd(parts.cofactor, start));
    }
    const Sum multiple = divide_exactly(scaled(parts.cofactor, scale), to_sum(divisor));
    if (!multiple.is_valid) {
      const bool numerator_bounds_it = numerator.bounds().low >= 0 && interval(parts.cofactor).high <= 0;
      return numerator_bounds_it ? with(parts, numerator) : kNoLowerBound;
    }
    const Bounds slope = interval(multiple);
    if (slope.low < 0 && slope.high > 0) return kNoLowerBound;
    Sum extreme = to_sum(numerator);
    if (slope.low >= 0) extreme = add_scaled(extreme, to_sum(divisor - 1), -1);
    const int64_t bound = lower_bound(add_scaled(multiply(multiple, extreme), parts.rest, scale));
    return bound == kNoLowerBound ? bound : -floor_quotient(-bound, scale);
  }

  int64_t with(const Split& parts, const Dim& value) {
    return lower_bound(add_scaled(parts.rest, multiply(parts.cofactor, to_sum(value)), 1));
  }

  int steps_left_ = kProofSteps;
};

}  // namespace

Bounds atom_bounds(AtomKind kind, const Dims& operands) {
  Bounds least = operands.front().bounds();
  if (kind == AtomKind::Quotient) return quotient_bounds(least, operands.back().bounds());
  Bounds greatest = least;
  for (const Dim& operand : operands) {
    const Bounds next = operand.bounds();
    least = {std::min(least.low, next.low), std::min(least.high, next.high)};
    greatest = {std::max(greatest.low, next.low), std::max(greatest.high, next.high)};
  }
  if (kind == AtomKind::Broadcast) return {std::max<int64_t>(least.low, 0), greatest.high};
  return kind == AtomKind::Minimum ? least : greatest;
}

Bounds bounds_of(const Sum& sum) {
  Bounds bounds = interval(sum);
  if (!may_cancel(sum)) return bounds;
  bounds.low = Prover().lower_bound(sum);
  const int64_t negated_low = Prover().lower_bound(scaled(sum, -1));
  if (negated_low != kNoLowerBound) bounds.high = std::min(bounds.high, -negated_low);
  return bounds;
}

bool proves_at_most(const Sum& a, const Sum& b) {
  const Sum difference = add_scaled(b, a, -1);
  const Bounds plain = interval(difference);
  return plain.low >= 0 || (plain.high >= 0 && Prover().lower_bound(difference) >= 0);
}

}  // namespace lathe::symbolic

namespace lathe {

using symbolic::Sum;
using symbolic::to_sum;

std::optional<bool> decide_equal(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return std::nullopt;
  if (a == b) return true;
  if (a.bounds().high < b.bounds().low || b.bounds().high < a.bounds().low) return false;
  const Sum difference = add_scaled(to_sum(a), to_sum(b), -1);
  const uint64_t step = coefficient_gcd(difference);
  if (step != 0 && symbolic::magnitude(difference.constant()) % step != 0) return false;
  const Bounds gap = bounds_of(difference);
  if (gap.low > 0 || gap.high < 0) return false;
  if (gap.low == 0 && gap.high == 0) return true;
  return std::nullopt;
}

std::optional<bool> decide_less_equal(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return std::nullopt;
  // Both are int64 values, so "unbounded" can be read as the end of int64.
  if (a.bounds().high <= b.bounds().low || a == b) return true;
  if (a.bounds().low > b.bounds().high) return false;
  if (a.is_constant() || b.is_constant()) return std::nullopt;
  const Bounds gap = bounds_of(add_scaled(to_sum(b), to_sum(a), -1));
  if (gap.low >= 0) return true;
  if (gap.high < 0) return false;
  return std::nullopt;
}

}  // namespace lathe
