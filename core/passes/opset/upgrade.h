// Moving a model to a newer opset of the standard domain.
#pragma once

#include <cstdint>

#include "ir/model.h"

namespace lathe {

// Rewrites the nodes of every graph and function so that they compute the same at opset `target`, and raises the IR
// version to one that has that opset. A converted model may also go down, as `lower.h` says. Throws an `Error` for any
// other downgrade, and for a node that has no equal there.
void upgrade_opset(Model& model, uint64_t target);

}  // namespace lathe
