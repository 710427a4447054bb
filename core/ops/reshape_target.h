// Saying a Reshape with a constant.
#pragma once

#include <optional>

#include "abstract/abstract.h"

namespace lathe {

// A target with which Reshape (without `allowzero`) takes shape `from` to shape `to` for all values of the symbols,
// given that they have the same number of elements. It uses 0 for a size that stays, and -1 for at most one other.
std::optional<Ints> constant_target(const Shape& from, const Dims& to);

}  // namespace lathe
