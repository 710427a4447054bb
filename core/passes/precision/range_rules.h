// How ranges pass through ops.
//
// Most ops need no rule: their records say that they move elements, are elementwise, or are products.
#pragma once

#include <string>

#include "passes/precision/ranges.h"

namespace lathe::precision {

// The range of the node's floating-point outputs, from those of its inputs.
Range result_range(const Node& node, const Ranges& ranges);

// Why the node might go wrong within, even if its inputs and outputs fit the type. Empty if it cannot.
std::string inner_risk(const Node& node, const Ranges& ranges, const Limits& limits);

// Whether the result goes by the argument's absolute error, not its relative one.
bool is_periodic(const Node& node);
// Whether the node adds or subtracts its two inputs.
bool is_addition(const Node& node);

}  // namespace lathe::precision
