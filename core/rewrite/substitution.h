// Whether values can stand in for others, as far as types and shapes tell.
#pragma once

#include <span>

#include "ir/model.h"

namespace lathe {

struct Substitution {
  Value* old;
  Value* equal;
  Abstract facts;  // What the readers of `old` will know of their input.
};

// Infers anew whatever reads the old values, as if they had been replaced, but for nodes from `first_new_node` on.
// Throws an `Error`, and leaves all facts as they were, if a type or a shape would change or a node could not run.
void infer_substitutions(Model& model, std::span<const Substitution> substitutions, size_t first_new_node);

// The node of `graph` that is `node` or holds it in a subgraph. Null if there is none.
Node* node_around(Node& node, const Graph& graph);

}  // namespace lathe
