// What a node does besides computing its outputs from its inputs.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace lathe {

// The graphs that running the node may enter: its subgraphs, or the body of the local function that it calls.
std::vector<Graph*> callees(const Node& node);

// Whether the node, or anything that it may enter, is random or unknown. Such nodes are not merged, folded, removed
// or reordered.
bool has_effects(const Node& node);

// Runtimes read quantization from these nodes, and run the ops between them on integers, so they are not folded.
bool marks_quantization(const Node& node);

// Whether runtimes compute the op by an approximation, so that their last bits differ from those of our kernel.
bool is_approximated(const Node& node);

// Whether the node may be replaced by its results once its inputs are constant.
bool is_foldable(const Node& node);

}  // namespace lathe
