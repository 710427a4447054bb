// The members of Dim, and the operations that follow from its being a polynomial.
#include "abstract/dim.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "abstract/dim_division.h"
#include "abstract/dim_size.h"
#include "abstract/polynomial.h"

namespace lathe {
namespace {

using symbolic::Atom;
using symbolic::AtomKind;
using symbolic::AtomLookup;
using symbolic::AtomPtr;
using symbolic::Term;
using symbolic::to_dim;
using symbolic::to_sum;

void collect_symbols(const Dim& dim, std::vector<Symbol>& found) {
  const Dim::Polynomial* polynomial = DimAccess::polynomial(dim);
  if (polynomial == nullptr) return;
  for (const Term& term : polynomial->sum.terms) {
    for (const AtomPtr& atom : term.factors) {
      for (const Dim& operand : atom->operands) collect_symbols(operand, found);
      const auto is_same = [&](const Symbol& other) { return symbolic::is_same_symbol(other, atom->symbol); };
      if (atom->kind == AtomKind::Symbol && std::none_of(found.begin(), found.end(), is_same)) {
        found.push_back(atom->symbol);
      }
    }
  }
}

Dim apply(AtomKind kind, const Dim& a, const Dim& b) {
  switch (kind) {
    case AtomKind::Quotient: return floor_div(a, b);
    case AtomKind::Minimum: return minimum(a, b);
    case AtomKind::Maximum: return maximum(a, b);
    default: return broadcast(a, b).value_or(Dim::unknown());
  }
}

// Nothing if the atom stays as it is.
std::optional<Dim> substitute_atom(const Atom& atom, const AtomLookup& lookup) {
  if (std::optional<Dim> replacement = lookup(atom); replacement || atom.kind == AtomKind::Symbol) return replacement;
  Dims operands;
  for (const Dim& operand : atom.operands) operands.push_back(symbolic::substitute_atoms(operand, lookup));
  const auto is_same_node = [](const Dim& a, const Dim& b) {
    return a.is_constant() ? a == b : DimAccess::polynomial(a) == DimAccess::polynomial(b);
  };
  if (std::equal(operands.begin(), operands.end(), atom.operands.begin(), is_same_node)) return std::nullopt;
  if (!std::all_of(operands.begin(), operands.end(), std::mem_fn(&Dim::is_known))) return Dim::unknown();
  Dim result = operands.front();
  for (size_t i = 1; i < operands.size(); ++i) result = apply(atom.kind, result, operands[i]);
  return result;
}

// `min(a, b) + max(a, b)` is `a + b`, so the two pieces of an axis that was cut add up to it again.
symbolic::Sum merge_extrema(symbolic::Sum sum) {
  const auto pair_of = [](const Term& term, AtomKind kind) {
    const Atom* atom = symbolic::sole_factor(term);
    return atom != nullptr && atom->kind == kind && atom->operands.size() == 2 ? &atom->operands : nullptr;
  };
  for (const Term& least : sum.terms) {
    const Dims* pair = pair_of(least, AtomKind::Minimum);
    if (pair == nullptr) continue;
    for (const Term& greatest : sum.terms) {
      const Dims* other = pair_of(greatest, AtomKind::Maximum);
      if (other == nullptr || *other != *pair || greatest.coefficient != least.coefficient) continue;
      const symbolic::Sum rest = add_scaled(add_scaled(sum, to_sum(least), -1), to_sum(greatest), -1);
      return merge_extrema(
          add_scaled(rest, add_scaled(to_sum(pair->front()), to_sum(pair->back()), 1), least.coefficient));
    }
  }
  return sum;
}

Dim normal_sum(symbolic::Sum sum) { return to_dim(merge_halves(merge_extrema(std::move(sum)))); }

}  // namespace

Dim::Dim(Symbol symbol) : Dim(symbolic::make_symbol(std::move(symbol))) {}

int64_t Dim::value() const {
  assert(is_constant_);
  return value_;
}

const Symbol* Dim::as_symbol() const {
  const Atom* atom = symbolic::as_atom(*this);
  return atom != nullptr && atom->kind == AtomKind::Symbol ? &atom->symbol : nullptr;
}

bool Dim::is_resolved() const { return polynomial_ ? polynomial_->summary.is_resolved : is_constant_; }

std::vector<Symbol> Dim::symbols() const {
  std::vector<Symbol> found;
  collect_symbols(*this, found);
  return found;
}

Bounds Dim::bounds() const {
  if (is_constant_) return {value_, value_};
  return polynomial_ ? polynomial_->summary.bounds : Bounds{};
}

int Dim::complexity() const {
  if (is_constant_) return 0;
  return polynomial_ ? polynomial_->summary.weight : symbolic::kMaxWeight + 1;
}

uint64_t Dim::hash() const { return polynomial_ ? polynomial_->summary.hash : static_cast<uint64_t>(value_); }

bool Dim::equal_expressions(const Dim& a, const Dim& b) {
  return a.polynomial_ && b.polynomial_ && a.hash() == b.hash() && std::is_eq(symbolic::compare(a, b));
}

Dim as_size(Dim dim) {
  const Dim::Polynomial* polynomial = DimAccess::polynomial(dim);
  if (polynomial == nullptr || dim.bounds().low >= 0 || dim.bounds().high <= 0) return dim;
  Dim::Polynomial bounded = *polynomial;
  bounded.summary.bounds.low = 0;
  return DimAccess::wrap(std::move(bounded));
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t sum = 0;
    return __builtin_add_overflow(a.value(), b.value(), &sum) ? Dim::unknown() : sum;
  }
  if (a == 0) return b;
  if (b == 0) return a;
  return symbolic::keep_sign(a, b, normal_sum(add_scaled(to_sum(a), to_sum(b), 1)));
}

Dim operator-(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t difference = 0;
    return __builtin_sub_overflow(a.value(), b.value(), &difference) ? Dim::unknown() : difference;
  }
  if (b == 0) return a;
  return normal_sum(add_scaled(to_sum(a), to_sum(b), -1));
}

Dim operator-(const Dim& a) { return 0 - a; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t result = 0;
    return __builtin_mul_overflow(a.value(), b.value(), &result) ? Dim::unknown() : result;
  }
  if (a == 1) return b;
  if (b == 1) return a;
  return symbolic::keep_sign(a, b, to_dim(multiply(to_sum(a), to_sum(b))));
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

Dim symbolic::substitute_atoms(const Dim& dim, const AtomLookup& lookup) {
  const Dim::Polynomial* polynomial = DimAccess::polynomial(dim);
  if (polynomial == nullptr) return dim;
  // Most dimensions are one atom, which needs no arithmetic.
  if (const Atom* atom = as_atom(dim)) return substitute_atom(*atom, lookup).value_or(dim);
  Sum total;
  bool has_changed = false;
  for (const Term& term : polynomial->sum.terms) {
    Term kept{term.coefficient, {}};
    Sum replaced = to_sum(1);
    for (const AtomPtr& atom : term.factors) {
      if (const std::optional<Dim> value = substitute_atom(*atom, lookup)) {
        replaced = multiply(replaced, to_sum(*value));
        has_changed = true;
      } else {
        kept.factors.push_back(atom);
      }
    }
    total = add_scaled(total, multiply(replaced, to_sum(std::move(kept))), 1);
  }
  return has_changed ? normal_sum(std::move(total)) : dim;
}

Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(const Symbol&)>& lookup) {
  return symbolic::substitute_atoms(
      dim, [&](const Atom& atom) { return atom.kind == AtomKind::Symbol ? lookup(atom.symbol) : std::nullopt; });
}

}  // namespace lathe
