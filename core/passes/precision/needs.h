// What the readers of each value need of it, found from the outputs backwards.
#pragma once

#include <cmath>
#include <vector>

#include "passes/precision/ranges.h"

namespace lathe::precision {

struct Need {
  // Magnitudes beyond this all give the same result, as they do in a Tanh, so overflow does no harm.
  double saturation = 0;
  // Errors below this are lost, as they are in a sum with a larger value, so underflow does no harm.
  double resolution = HUGE_VAL;
  // The node, if any, that turns a small error into a wrong size, position or angle.
  const Node* exact_for = nullptr;
  // The node, if any, that makes much of an underflow, as a logarithm does.
  const Node* nonzero_for = nullptr;
};

// By the ids of values.
std::vector<Need> find_needs(const Graph& graph, const Ranges& ranges, const Limits& limits);

}  // namespace lathe::precision
