#include "abstract/dim_equalities.h"

#include <algorithm>

#include "abstract/polynomial.h"

namespace lathe {
namespace {

using symbolic::Atom;
using symbolic::AtomKind;
using symbolic::Sum;
using symbolic::Term;

// Each new substitution is applied to all others, which takes quadratic time.
constexpr size_t kMaxSubstitutions = 512;

// Which atom of an equation to eliminate: the one whose name tells a reader least. 0 for one that must stay.
int get_elimination_priority(const Atom& atom) {
  if (atom.kind != AtomKind::Symbol) return atom.kind == AtomKind::Broadcast ? 3 : 0;
  if (atom.symbol.is_opaque()) return 4;
  return atom.symbol.name.ends_with(']') ? 2 : 1;
}

bool can_replace(const Atom& atom, const Dim& replacement) {
  if (!replacement.is_known() || (atom.summary.is_resolved && !replacement.is_resolved())) return false;
  if (atom.kind != AtomKind::Symbol) return replacement.complexity() < atom.summary.weight;
  return std::ranges::none_of(replacement.symbols(),
                              [&](const Symbol& symbol) { return symbolic::is_same_symbol(symbol, atom.symbol); });
}

// `a - b`, divided by the greatest common divisor of its coefficients.
Sum get_reduced_difference(const Dim& a, const Dim& b) {
  Sum difference = add_scaled(symbolic::to_sum(a), symbolic::to_sum(b), -1);
  const uint64_t divisor = coefficient_gcd(difference, symbolic::magnitude(difference.constant()));
  return divisor > 1 ? divide_exactly(difference, symbolic::to_sum(static_cast<int64_t>(divisor))) : difference;
}

}  // namespace

std::optional<DimEqualities::Substitution> DimEqualities::solve_equation(const Dim& a, const Dim& b) {
  const Sum difference = get_reduced_difference(a, b);
  if (!difference.is_valid) return std::nullopt;
  std::optional<Substitution> best;
  int best_score = 0;
  for (const Term& term : difference.terms) {
    const Atom* atom = symbolic::sole_factor(term);
    if (!atom || symbolic::magnitude(term.coefficient) != 1 || get_elimination_priority(*atom) == 0) continue;
    // Among equal priorities, the atom of `b` is eliminated.
    const int score = 2 * get_elimination_priority(*atom) + (term.coefficient < 0 ? 1 : 0);
    if (score <= best_score) continue;
    const Dim atom_dim = to_dim(symbolic::to_sum(Term{1, term.factors}));
    const Dim replacement = to_dim(scaled(add_scaled(difference, symbolic::to_sum(term), -1), -term.coefficient));
    // `total = past + seq` is kept as it is. Solved for `past`, it would hide that `past` is not negative.
    const bool keeps_sign = atom_dim == a || atom_dim == b || replacement.bounds().low >= 0;
    if (!keeps_sign || !can_replace(*atom, replacement)) continue;
    best = Substitution{atom_dim, replacement};
    best_score = score;
  }
  return best;
}

void DimEqualities::add(const Dim& a, const Dim& b) {
  if (size() >= kMaxSubstitutions) return;
  const Dim left = simplify(a), right = simplify(b);
  if (left == right || never_equal(left, right)) return;
  const std::optional<Substitution> solution = solve_equation(left, right);
  if (!solution) return;
  substitutions_.try_emplace(symbolic::as_atom(solution->atom)->summary.hash, *solution);
  for (auto& [hash, substitution] : substitutions_) substitution.replacement = simplify(substitution.replacement);
}

Dim DimEqualities::simplify(const Dim& dim) const {
  if (empty() || dim.is_constant() || !dim.is_known()) return dim;
  const Dim simplified = symbolic::substitute_atoms(dim, [this](const Atom& atom) -> std::optional<Dim> {
    const auto found = substitutions_.find(atom.summary.hash);
    if (found == substitutions_.end() || std::is_neq(compare(*symbolic::as_atom(found->second.atom), atom))) {
      return std::nullopt;
    }
    return found->second.replacement;
  });
  return simplified.is_known() ? simplified : dim;
}

}  // namespace lathe
