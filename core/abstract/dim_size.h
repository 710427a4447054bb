// The one fact about a size that its expression may not show.
#pragma once

#include <utility>

#include "abstract/dim.h"

namespace lathe {

// The same expression, known not to be negative. `n - 2` may be, but not as the size of a tensor that exists. Sums,
// products and quotients of such expressions keep the fact, and equality ignores it.
Dim as_size(Dim dim);

namespace symbolic {

// For the result of an operation that is not negative unless one of its operands is.
inline Dim keep_sign(const Dim& a, const Dim& b, Dim result) {
  return a.bounds().low >= 0 && b.bounds().low >= 0 ? as_size(std::move(result)) : result;
}

}  // namespace symbolic
}  // namespace lathe
