// Division of symbolic integers.
//
// A quotient by a constant is normal when the divisor is above 1 and shares no factor with all the coefficients,
// no coefficient reaches the divisor, the first is positive, the constant lies in [0, divisor), and no term is
// itself such a quotient. So a chain of strided convolutions comes to a single division.
#include "abstract/dim_division.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "abstract/dim_bounds.h"
#include "abstract/dim_size.h"
#include "abstract/polynomial.h"

namespace lathe {
namespace symbolic {
namespace {

Sum divide_by_constant(const Sum& numerator, int64_t divisor);

Sum quotient_atom(Sum numerator, const Dim& divisor) {
  Dim top = to_dim(std::move(numerator));
  if (!top.is_known() || !divisor.is_known()) return Sum::invalid();
  if (top.is_constant() && divisor.is_constant()) return to_sum(floor_div(top, divisor));
  return to_sum(make_atom(AtomKind::Quotient, {std::move(top), divisor}));
}

// For a positive divisor, `-(a // d)` is `(d - 1 - a) // d`. This gives the new numerator.
Sum mirrored(const Sum& numerator, int64_t divisor) { return add_scaled(to_sum(divisor - 1), numerator, -1); }

// `(rest + y // m) // d` is `(m * rest + y) // (m * d)`. Invalid if no term is such a quotient.
Sum merge_inner_quotient(const Sum& numerator, int64_t divisor) {
  for (const Term& term : numerator.terms) {
    const Atom* atom = sole_quotient(term);
    if (atom == nullptr || magnitude(term.coefficient) != 1) continue;
    const Dim merged_divisor = atom->operands[1] * divisor;
    if (!merged_divisor.is_constant()) continue;
    const int64_t inner_divisor = atom->operands[1].value();
    Sum inner = to_sum(atom->operands[0]);
    if (term.coefficient < 0) inner = mirrored(inner, inner_divisor);
    const Sum rest = add_scaled(numerator, to_sum(term), -1);
    return divide_by_constant(add_scaled(inner, rest, inner_divisor), merged_divisor.value());
  }
  return Sum::invalid();
}

// For a numerator from which the multiples of the divisor have been taken.
Sum divide_remainder(Sum remainder, int64_t divisor) {
  if (remainder.is_constant()) return {};
  if (remainder.terms.front().coefficient < 0) {
    return scaled(divide_by_constant(mirrored(remainder, divisor), divisor), -1);
  }
  const auto common = static_cast<int64_t>(coefficient_gcd(remainder, magnitude(divisor)));
  if (common > 1) return divide_by_constant(divide_by_constant(remainder, common), divisor / common);
  Sum merged = merge_inner_quotient(remainder, divisor);
  return merged.is_valid ? std::move(merged) : quotient_atom(std::move(remainder), divisor);
}

// The divisor is positive.
Sum divide_by_constant(const Sum& numerator, int64_t divisor) {
  if (!numerator.is_valid) return numerator;
  Sum whole;
  Sum remainder;
  for (const Term& term : numerator.terms) {
    int64_t times = term.coefficient / divisor;
    int64_t left = term.coefficient % divisor;
    if (term.factors.empty() && left < 0) {
      --times;
      left += divisor;
    }
    if (times != 0) whole.terms.push_back({times, term.factors});
    if (left != 0) remainder.terms.push_back({left, term.factors});
  }
  return add_scaled(whole, divide_remainder(std::move(remainder), divisor), 1);
}

// Dividing keeps order, so it can be done inside an extremum. That is kept if shorter: `max(2 * n, 1) // 2` is `n`.
Dim shortest_quotient(const Sum& numerator, int64_t divisor) {
  const auto divide = [divisor](const Sum& sum) { return to_dim(merge_halves(divide_by_constant(sum, divisor))); };
  Dim best = divide(numerator);
  for (const AtomKind kind : {AtomKind::Minimum, AtomKind::Maximum}) {
    const std::vector<Sum> cases = flatten(kind, numerator);
    if (cases.size() != 2) continue;
    Dim inside = (kind == AtomKind::Minimum ? minimum : maximum)(divide(cases[0]), divide(cases[1]));
    if (inside.complexity() < best.complexity()) best = std::move(inside);
  }
  return best;
}

// The greatest term that divides all the terms of both sums. The second is not zero.
Term common_factor(const Sum& a, const Sum& b) {
  Term common{1, {}};
  const auto divides_all = [&](const Sum& sum) {
    return std::all_of(sum.terms.begin(), sum.terms.end(),
                       [&](const Term& term) { return divide_term(term, common).has_value(); });
  };
  for (const AtomPtr& factor : b.terms.front().factors) {
    common.factors.push_back(factor);
    if (!divides_all(a) || !divides_all(b)) common.factors.pop_back();
  }
  const uint64_t constants = std::gcd(magnitude(a.constant()), magnitude(b.constant()));
  common.coefficient = static_cast<int64_t>(coefficient_gcd(a, coefficient_gcd(b, constants)));
  return common;
}

Dim divide_by_expression(const Dim& a, const Dim& b) {
  const Sum numerator = to_sum(a);
  const Sum divisor = to_sum(b);
  if (Sum exact = divide_exactly(numerator, divisor); exact.is_valid) return to_dim(std::move(exact));
  // A factor of the divisor is no more zero than the divisor is.
  if (Term common = common_factor(numerator, divisor); common.coefficient != 1 || !common.factors.empty()) {
    const Sum factor = to_sum(std::move(common));
    return floor_div(to_dim(divide_exactly(numerator, factor)), to_dim(divide_exactly(divisor, factor)));
  }
  if (a.bounds().low >= 0 && proves_at_most(add_scaled(numerator, to_sum(1), 1), divisor)) return 0;
  if (divisor.terms.size() == 1) {
    for (const Term& term : numerator.terms) {
      if (std::optional<Term> whole = divide_term(term, divisor.terms.front())) {
        return to_dim(to_sum(std::move(*whole))) + floor_div(to_dim(add_scaled(numerator, to_sum(term), -1)), b);
      }
    }
  }
  return make_atom(AtomKind::Quotient, {a, b});
}

}  // namespace

Sum merge_halves(Sum sum) {
  if (sum.variable_terms() < 2) return sum;
  for (const Term& term : sum.terms) {
    const Atom* atom = sole_quotient(term);
    if (atom == nullptr || atom->operands[1].value() % 2 != 0) continue;
    const Sum whole = divide_by_constant(to_sum(atom->operands[0]), atom->operands[1].value() / 2);
    const Sum other_half = divide_by_constant(add_scaled(whole, to_sum(1), 1), 2);
    const Sum rest = add_scaled(sum, to_sum(term), -1);
    Sum merged = add_scaled(rest, add_scaled(whole, other_half, -1), term.coefficient);
    if (merged.is_valid && merged.variable_terms() < sum.variable_terms()) return merge_halves(std::move(merged));
  }
  return sum;
}

}  // namespace symbolic

using symbolic::to_dim;
using symbolic::to_sum;

Dim floor_div(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known() || b == 0) return Dim::unknown();
  if (b == 1) return a;
  if (b == -1) return -a;
  if (a.is_constant() && b.is_constant()) return symbolic::floor_quotient(a.value(), b.value());
  if (b.bounds().low < 0 && b.bounds().high <= 0) {
    // The check keeps the recursion finite, should the negation have looser bounds.
    const Dim positive = -b;
    return positive.bounds().low >= 0 ? floor_div(-a, positive) : Dim::unknown();
  }
  return symbolic::keep_sign(
      a, b, b.is_constant() ? symbolic::shortest_quotient(to_sum(a), b.value()) : symbolic::divide_by_expression(a, b));
}

Dim ceil_div(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return floor_div(a, b) + (floor_mod(a, b) == 0 ? 0 : 1);
  if (b.is_constant() || b.bounds().low < 0) return -floor_div(-a, b);
  const Dim exact = exact_div(a, b);
  return exact.is_known() ? exact : floor_div(a - 1, b) + 1;
}

Dim truncating_div(const Dim& a, const Dim& b) {
  const Bounds top = a.bounds();
  const Bounds bottom = b.bounds();
  if (bottom.low < 0 && bottom.high > 0) return exact_div(a, b);
  const bool is_divisor_positive = bottom.low >= 0;
  if (top.low >= 0 || top.high <= 0) return (top.low >= 0) == is_divisor_positive ? floor_div(a, b) : ceil_div(a, b);
  if (Dim exact = exact_div(a, b); exact.is_known()) return exact;
  const Dim above = maximum(a, 0);
  const Dim below = minimum(a, 0);
  return is_divisor_positive ? floor_div(above, b) + ceil_div(below, b) : ceil_div(above, b) + floor_div(below, b);
}

Dim floor_mod(const Dim& a, const Dim& b) {
  if (!a.is_constant() || !b.is_constant() || b == 0) return a - b * floor_div(a, b);
  if (b == -1) return 0;
  const int64_t left = a.value() % b.value();
  return left != 0 && (left < 0) != (b.value() < 0) ? left + b.value() : left;
}

Dim exact_div(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return floor_mod(a, b) == 0 ? floor_div(a, b) : Dim::unknown();
  return to_dim(divide_exactly(to_sum(a), to_sum(b)));
}

}  // namespace lathe
