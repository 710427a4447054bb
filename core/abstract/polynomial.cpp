// Ring arithmetic on sums of terms, with every coefficient checked for overflow.
#include "abstract/polynomial.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

namespace lathe::symbolic {
namespace {

bool atom_before(const AtomPtr& a, const AtomPtr& b) { return std::is_lt(compare(*a, *b)); }

template <typename Item, typename Compare>
std::strong_ordering compare_lists(const std::vector<Item>& a, const std::vector<Item>& b, Compare compare_items) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  for (size_t i = 0; i < a.size(); ++i) {
    if (const auto order = compare_items(a[i], b[i]); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

// The order of terms survives multiplication by a term, so nothing needs sorting.
Sum multiply_by_term(const Sum& sum, const Term& multiplier) {
  Sum result;
  result.terms.reserve(sum.terms.size());
  for (const Term& term : sum.terms) {
    Term& next = result.terms.emplace_back();
    if (__builtin_mul_overflow(term.coefficient, multiplier.coefficient, &next.coefficient)) return Sum::invalid();
    next.factors.reserve(term.factors.size() + multiplier.factors.size());
    std::merge(term.factors.begin(), term.factors.end(), multiplier.factors.begin(), multiplier.factors.end(),
               std::back_inserter(next.factors), atom_before);
  }
  return result;
}

}  // namespace

std::strong_ordering compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  if (a.kind != b.kind) return a.kind <=> b.kind;
  if (a.kind != AtomKind::Symbol) {
    return compare_lists(a.operands, b.operands, [](const Dim& x, const Dim& y) { return compare(x, y); });
  }
  const int order = a.symbol.name.compare(b.symbol.name);
  return order != 0 ? order <=> 0 : a.symbol.id <=> b.symbol.id;
}

std::strong_ordering compare(const Factors& a, const Factors& b) {
  return compare_lists(a, b, [](const AtomPtr& x, const AtomPtr& y) { return compare(*x, *y); });
}

std::strong_ordering compare(const Dim& a, const Dim& b) {
  if (a.is_constant() != b.is_constant()) return a.is_constant() <=> b.is_constant();
  if (a.is_constant()) return a.value() <=> b.value();
  const Dim::Polynomial* left = DimAccess::polynomial(a);
  const Dim::Polynomial* right = DimAccess::polynomial(b);
  if (left == right) return std::strong_ordering::equal;
  return compare_lists(left->sum.terms, right->sum.terms, [](const Term& x, const Term& y) {
    const auto order = compare(x.factors, y.factors);
    return std::is_neq(order) ? order : x.coefficient <=> y.coefficient;
  });
}

Sum to_sum(const Dim& dim) {
  if (dim.is_constant()) return to_sum(Term{dim.value(), {}});
  return dim.is_known() ? DimAccess::polynomial(dim)->sum : Sum::invalid();
}

Sum to_sum(Term term) {
  Sum sum;
  if (term.coefficient != 0) sum.terms.push_back(std::move(term));
  return sum;
}

Sum add_scaled(const Sum& a, const Sum& b, int64_t scale) {
  if (!a.is_valid || !b.is_valid) return Sum::invalid();
  Sum result;
  result.terms.reserve(a.terms.size() + b.terms.size());
  auto next = a.terms.begin();
  for (const Term& term : b.terms) {
    int64_t coefficient = 0;
    if (__builtin_mul_overflow(term.coefficient, scale, &coefficient)) return Sum::invalid();
    while (next != a.terms.end()) {
      const auto order = compare(next->factors, term.factors);
      if (std::is_gt(order)) break;
      if (std::is_lt(order)) {
        result.terms.push_back(*next);
      } else if (__builtin_add_overflow(coefficient, next->coefficient, &coefficient)) {
        return Sum::invalid();
      }
      ++next;
    }
    if (coefficient != 0) result.terms.push_back({coefficient, term.factors});
  }
  result.terms.insert(result.terms.end(), next, a.terms.end());
  return result.terms.size() > kMaxWeight ? Sum::invalid() : std::move(result);
}

Sum scaled(const Sum& sum, int64_t scale) { return add_scaled({}, sum, scale); }

Sum multiply(const Sum& a, const Sum& b) {
  if (!a.is_valid || !b.is_valid || a.terms.size() * b.terms.size() > kMaxWeight) return Sum::invalid();
  Sum result;
  for (const Term& term : b.terms) {
    Sum part = multiply_by_term(a, term);
    if (!part.is_valid) return part;
    result = &term == b.terms.data() ? std::move(part) : add_scaled(result, part, 1);
  }
  return result;
}

std::optional<Term> divide_term(const Term& a, const Term& b) {
  Term quotient;
  if (b.coefficient == -1) {
    if (__builtin_mul_overflow(a.coefficient, b.coefficient, &quotient.coefficient)) return std::nullopt;
  } else {
    if (a.coefficient % b.coefficient != 0) return std::nullopt;
    quotient.coefficient = a.coefficient / b.coefficient;
  }
  std::set_difference(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                      std::back_inserter(quotient.factors), atom_before);
  if (quotient.factors.size() + b.factors.size() != a.factors.size()) return std::nullopt;
  return quotient;
}

Sum divide_exactly(const Sum& a, const Sum& b) {
  if (!b.is_valid || b.terms.empty()) return Sum::invalid();
  Sum quotient;
  Sum remainder = a;
  while (!remainder.terms.empty()) {
    std::optional<Term> next = divide_term(remainder.terms.front(), b.terms.front());
    if (!next || quotient.terms.size() == kMaxWeight) return Sum::invalid();
    remainder = add_scaled(remainder, multiply_by_term(b, *next), -1);
    quotient.terms.push_back(std::move(*next));
  }
  return remainder.is_valid ? std::move(quotient) : Sum::invalid();
}

uint64_t magnitude(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  return value < 0 ? ~bits + 1 : bits;
}

uint64_t coefficient_gcd(const Sum& sum, uint64_t start) {
  for (const Term& term : sum.terms) {
    if (!term.factors.empty()) start = std::gcd(start, magnitude(term.coefficient));
  }
  return start;
}

Split split(const Sum& sum, const Atom& atom) {
  Split parts;
  for (Term term : sum.terms) {
    const auto found = std::find_if(term.factors.begin(), term.factors.end(), [&](const AtomPtr& factor) {
      return factor->summary.hash == atom.summary.hash && std::is_eq(compare(*factor, atom));
    });
    const bool has_atom = found != term.factors.end();
    if (has_atom) term.factors.erase(found);
    (has_atom ? parts.cofactor : parts.rest).terms.push_back(std::move(term));
  }
  return parts;
}

std::vector<Sum> flatten(AtomKind kind, const Sum& sum) {
  const AtomKind opposite = kind == AtomKind::Minimum ? AtomKind::Maximum : AtomKind::Minimum;
  for (const Term& term : sum.terms) {
    const Atom* atom = sole_factor(term);
    if (atom == nullptr || atom->kind != (term.coefficient > 0 ? kind : opposite)) continue;
    const Sum rest = add_scaled(sum, to_sum(term), -1);
    std::vector<Sum> cases;
    for (const Dim& operand : atom->operands) cases.push_back(add_scaled(rest, to_sum(operand), term.coefficient));
    if (std::all_of(cases.begin(), cases.end(), std::mem_fn(&Sum::is_valid))) return cases;
  }
  return {sum};
}

const Atom* sole_factor(const Term& term) { return term.factors.size() == 1 ? term.factors.front().get() : nullptr; }

const Atom* sole_quotient(const Term& term) {
  const Atom* atom = sole_factor(term);
  return atom != nullptr && atom->kind == AtomKind::Quotient && atom->operands[1].is_constant() ? atom : nullptr;
}

const Atom* as_atom(const Dim& dim) {
  const Dim::Polynomial* polynomial = DimAccess::polynomial(dim);
  if (polynomial == nullptr || polynomial->sum.terms.size() != 1) return nullptr;
  const Term& term = polynomial->sum.terms.front();
  return term.coefficient == 1 ? sole_factor(term) : nullptr;
}

void make_set(Dims& dims) {
  std::stable_sort(dims.begin(), dims.end(), [](const Dim& a, const Dim& b) { return std::is_lt(compare(a, b)); });
  dims.erase(std::unique(dims.begin(), dims.end()), dims.end());
}

}  // namespace lathe::symbolic
