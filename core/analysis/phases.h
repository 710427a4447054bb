// Finds the arithmetic that drives an oscillator.
#pragma once

#include <unordered_set>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// A speech synthesizer sums up a frequency and takes the sine of that. The sum grows without bound, so a change in the
// frequency's last bit becomes a different wave. Finds each Sin, Cos and Tan that the floats of these CumSum nodes
// reach, and gives every node that its angle comes from.
std::unordered_set<const Node*> phase_sources(const std::vector<Node*>& running_sums);

}  // namespace lathe
