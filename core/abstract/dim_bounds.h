// Bounds of expressions. Private to the files that implement dim.h.
#pragma once

#include <cstdint>

#include "abstract/polynomial.h"

namespace lathe::symbolic {

inline constexpr int64_t kNoLowerBound = Bounds{}.low;
inline constexpr int64_t kNoUpperBound = Bounds{}.high;

// Rounds down. The divisor is not 0, and the quotient fits.
inline int64_t floor_quotient(int64_t a, int64_t b) { return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

Bounds atom_bounds(AtomKind kind, const Dims& operands);
Bounds bounds_of(const Sum& sum);
// Whether `a <= b` can be proved without supposing that either fits in int64.
bool proves_at_most(const Sum& a, const Sum& b);

}  // namespace lathe::symbolic
