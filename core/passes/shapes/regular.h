// Tensors whose contents follow a simple law, whatever their size.
#pragma once

#include <cstdint>

#include "ir/graph.h"

namespace lathe {

// The scalar that every element equals, bit for bit. No tensor if none is known.
Tensor uniform_element(const Value& value);

// Whether every element is known to have only zero bits.
bool is_all_zeros(const Value& value);

// Whether every element is known to equal its own index along `axis`. The value's rank must be known.
bool counts_along(const Value& value, int64_t axis);

}  // namespace lathe
