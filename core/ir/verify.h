// Checks the invariants of the IR.
#pragma once

#include "ir/model.h"

namespace lathe {

// Throws an `InternalError` if a value is read out of scope or before it is made, a use list is wrong, or two values
// of one scope have the same name.
void verify(const Model& model);

}  // namespace lathe
