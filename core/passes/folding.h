// Replacing a node with its results, as the two passes that fold constants do.
#pragma once

#include <span>

#include "rewrite/rewriter.h"

namespace lathe {

// Whether the node can be folded once its inputs are constant.
bool can_fold(const Node& node);

// Folds all of the nodes or none. Each has outputs that inference has found, or else inputs that are constant or come
// from the nodes before it.
Outcome fold_nodes(std::span<Node* const> nodes, Rewriter& rw);

}  // namespace lathe
