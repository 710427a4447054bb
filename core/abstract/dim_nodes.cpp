// Makes the immutable nodes of a Dim, and derives their hash, bounds and weight.
#include <algorithm>
#include <utility>

#include "abstract/dim_bounds.h"
#include "abstract/polynomial.h"

namespace lathe::symbolic {
namespace {

// A long name weighs as several nodes, so that weight limits the printed length.
constexpr size_t kNameBytesPerNode = 32;

// Far above any size: such a number stands for "no limit", as the end of a Slice does.
constexpr uint64_t kHuge = uint64_t{1} << 56;

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return (hash ^ (hash >> 29U)) + 1;
}

bool is_single_value(Bounds bounds) {
  return bounds.low == bounds.high && bounds.low != kNoLowerBound && bounds.high != kNoUpperBound;
}

// Products of sizes are taken to fit in int64, since tensors fit in memory. That is no excuse for `n + INT64_MAX`.
bool is_prone_to_overflow(const Sum& sum) {
  const auto is_huge = [](const Term& term) { return magnitude(term.coefficient) >= kHuge; };
  if (std::none_of(sum.terms.begin(), sum.terms.end(), is_huge)) return false;
  const int64_t constant = sum.constant();
  Sum variable = sum;
  if (constant != 0) variable.terms.pop_back();
  const Bounds reach = bounds_of(variable);
  if (std::any_of(variable.terms.begin(), variable.terms.end(), is_huge)) {
    if (reach.low == kNoLowerBound || reach.high == kNoUpperBound) return true;
  }
  int64_t extreme = 0;
  return __builtin_add_overflow(constant, constant < 0 ? reach.low : reach.high, &extreme);
}

Dim wrap(Sum sum, const Summary& summary) {
  if (is_single_value(summary.bounds)) return summary.bounds.low;
  return DimAccess::wrap({std::move(sum), summary});
}

// Everything but the bounds.
Summary summarize(const Sum& sum) {
  Summary summary;
  for (const Term& term : sum.terms) {
    summary.hash = mix(summary.hash, static_cast<uint64_t>(term.coefficient));
    if (term.factors.empty() || term.coefficient != 1) ++summary.weight;
    for (const AtomPtr& factor : term.factors) {
      summary.hash = mix(summary.hash, factor->summary.hash);
      summary.weight += factor->summary.weight;
      summary.is_resolved = summary.is_resolved && factor->summary.is_resolved;
    }
  }
  return summary;
}

Dim wrap(Atom atom) {
  const Bounds bounds = atom.summary.bounds;
  Sum sum = to_sum(Term{1, {std::make_shared<const Atom>(std::move(atom))}});
  Summary summary = summarize(sum);
  summary.bounds = bounds;
  return wrap(std::move(sum), summary);
}

}  // namespace

Dim to_dim(Sum sum) {
  if (!sum.is_valid) return Dim::unknown();
  if (sum.is_constant()) return sum.constant();
  Summary summary = summarize(sum);
  if (summary.weight > kMaxWeight || is_prone_to_overflow(sum)) return Dim::unknown();
  summary.bounds = bounds_of(sum);
  return wrap(std::move(sum), summary);
}

Dim make_atom(AtomKind kind, Dims operands) {
  Summary summary{.hash = static_cast<uint64_t>(kind), .bounds = atom_bounds(kind, operands), .weight = 1};
  const int times_printed = kind == AtomKind::Broadcast ? 2 : 1;
  for (const Dim& operand : operands) {
    summary.hash = mix(summary.hash, operand.hash());
    summary.weight += times_printed * std::max(operand.complexity(), 1);
    summary.is_resolved = summary.is_resolved && operand.is_resolved();
  }
  if (summary.weight > kMaxWeight) return Dim::unknown();
  return wrap(Atom{.kind = kind, .symbol = {}, .operands = std::move(operands), .summary = summary});
}

Dim make_symbol(Symbol symbol) {
  Summary summary{.hash = mix(0, symbol.id),
                  .bounds = symbol.bounds,
                  .weight = 1 + static_cast<int>(std::min<size_t>(symbol.name.size() / kNameBytesPerNode, kMaxWeight)),
                  .is_resolved = !symbol.is_opaque()};
  for (const char letter : symbol.name) summary.hash = mix(summary.hash, static_cast<unsigned char>(letter));
  return wrap(Atom{.kind = AtomKind::Symbol, .symbol = std::move(symbol), .operands = {}, .summary = summary});
}

}  // namespace lathe::symbolic
