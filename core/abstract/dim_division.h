// What addition needs to know of quotients. Private to the files that implement dim.h.
#pragma once

#include "abstract/polynomial.h"

namespace lathe::symbolic {

// Uses `n // 2 + (n + 1) // 2 == n` where that leaves fewer terms: `n - n // 2` becomes `(n + 1) // 2`.
Sum merge_halves(Sum sum);

}  // namespace lathe::symbolic
