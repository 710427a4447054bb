// The body of a local function as one call sees it.
#pragma once

#include "ir/model.h"

namespace lathe {

// No call expands to more nodes than this, with the calls within it.
inline constexpr uint64_t kMaxExpansion = 1'000'000;

// The nodes that a call of `function` comes to once every call within it is expanded, up to just past the limit.
uint64_t expanded_size(const Function& function);

// Whether `instantiate` can take this call: it fits the function, passes no graph and is within the limit.
bool can_instantiate(const Node& call);

// A copy of the callee's body in `arena`, with the call's attributes filled in. It has one input for each that the
// call gives; those that the call omits are omitted within.
Graph& instantiate(const Node& call, Arena& arena);

}  // namespace lathe
