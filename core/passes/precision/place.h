// Choosing the nodes that run in 16 bits, as a minimum cut.
//
// Products and the readers of large weights do if they may. The others go with whichever side casts fewer bytes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "passes/precision/holds.h"
#include "passes/precision/ports.h"
#include "passes/retype.h"

namespace lathe::precision {

struct Placement {
  std::vector<Retyping> nodes;
  std::vector<Port> ports;
  // The nodes that go on computing in float32, each with the reason.
  std::vector<std::pair<Node*, std::string>> wide;
};

Placement place_precision(const Graph& graph, const Holds& holds);

}  // namespace lathe::precision
