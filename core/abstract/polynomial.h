// The normal form behind Dim: sums of products of atoms. Private to the files that implement dim.h.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "abstract/dim.h"

namespace lathe::symbolic {

// The most nodes that an expression may have when written out, shared parts counted each time. It limits the time
// of every operation, the depth of every recursion and the length of the printed form.
inline constexpr int kMaxWeight = 400;

enum class AtomKind : uint8_t { Symbol, Quotient, Minimum, Maximum, Broadcast };

// What is derived from an expression once, when it is made.
struct Summary {
  uint64_t hash = 0;
  Bounds bounds;
  int weight = 0;
  bool is_resolved = true;
};

// A factor that arithmetic does not look into.
struct Atom {
  AtomKind kind = AtomKind::Symbol;
  Symbol symbol;
  Dims operands;  // A quotient's numerator and divisor; else a sorted set.
  Summary summary;
};

using AtomPtr = std::shared_ptr<const Atom>;
using Factors = std::vector<AtomPtr>;  // Sorted; a power repeats its atom.

struct Term {
  int64_t coefficient = 0;
  Factors factors;
};

// A polynomial being worked on. Its value is a mathematical integer, which may lie outside int64.
struct Sum {
  std::vector<Term> terms;  // None is zero. Higher degrees come first, so the constant is last.
  bool is_valid = true;     // False once a coefficient overflowed or the sum grew too long.

  static Sum invalid() { return {.terms = {}, .is_valid = false}; }

  int64_t constant() const { return !terms.empty() && terms.back().factors.empty() ? terms.back().coefficient : 0; }
  bool is_constant() const { return terms.empty() || terms.front().factors.empty(); }
  size_t variable_terms() const { return terms.size() - (constant() != 0 ? 1 : 0); }
};

inline bool is_same_symbol(const Symbol& a, const Symbol& b) { return a.id == b.id && a.name == b.name; }

// Orders by structure alone, so that every platform agrees.
std::strong_ordering compare(const Atom& a, const Atom& b);
std::strong_ordering compare(const Factors& a, const Factors& b);
// For known dimensions. Constants come last.
std::strong_ordering compare(const Dim& a, const Dim& b);

Sum to_sum(const Dim& dim);
Sum to_sum(Term term);
// `a + scale * b`.
Sum add_scaled(const Sum& a, const Sum& b, int64_t scale);
Sum scaled(const Sum& sum, int64_t scale);
Sum multiply(const Sum& a, const Sum& b);
// `a / b` if that is a polynomial, else invalid.
Sum divide_exactly(const Sum& a, const Sum& b);
// `a / b` if that is a term.
std::optional<Term> divide_term(const Term& a, const Term& b);
// The greatest common divisor of `start` and the coefficients, the constant left out.
uint64_t coefficient_gcd(const Sum& sum, uint64_t start = 0);
uint64_t magnitude(int64_t value);

// A sum as `cofactor * atom + rest`.
struct Split {
  Sum cofactor;
  Sum rest;
};
Split split(const Sum& sum, const Atom& atom);
// The sums of which `sum` is the minimum or maximum: `min(a, b) + 1` gives `a + 1` and `b + 1`.
std::vector<Sum> flatten(AtomKind kind, const Sum& sum);

// Unknown if the sum is invalid, too heavy, or prone to leave int64.
Dim to_dim(Sum sum);
// Simplifies nothing: the operands must be known, and in normal form for the kind.
Dim make_atom(AtomKind kind, Dims operands);
Dim make_symbol(Symbol symbol);
// The atom, if the term has no other factor.
const Atom* sole_factor(const Term& term);
// The atom, if the term has no other factor and it is a quotient by a constant.
const Atom* sole_quotient(const Term& term);
// The atom, if the dimension is nothing but one.
const Atom* as_atom(const Dim& dim);
// Replaces each atom for which `lookup` has an answer, outermost first, and simplifies.
using AtomLookup = std::function<std::optional<Dim>(const Atom&)>;
Dim substitute_atoms(const Dim& dim, const AtomLookup& lookup);
// Sorts known dimensions and drops repeats.
void make_set(Dims& dims);

}  // namespace lathe::symbolic

namespace lathe {

struct Dim::Polynomial {
  symbolic::Sum sum;  // Valid, and not constant.
  symbolic::Summary summary;
};

struct DimAccess {
  // Null for a constant and for unknown.
  static const Dim::Polynomial* polynomial(const Dim& dim) { return dim.polynomial_.get(); }

  static Dim wrap(Dim::Polynomial polynomial) {
    Dim dim;
    dim.polynomial_ = std::make_shared<const Dim::Polynomial>(std::move(polynomial));
    return dim;
  }
};

}  // namespace lathe
