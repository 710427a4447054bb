// Whether two operations do the same.
#pragma once

#include "ir/operation.h"

namespace lathe {

// Whether `op` has this attribute with these bits, or lacks it and that is its default. Never for graphs.
bool has_attribute(const Operation& op, const Attribute& attribute);

bool same_operation(const Operation& a, const Operation& b);

}  // namespace lathe
