// Reads types and tensors.
#pragma once

#include "ir/type.h"
#include "text/scanner.h"

namespace lathe {

bool at_type(Scanner& in);
Type parse_type(Scanner& in, int depth = 0);
// Reads the `{...}` of a tensor that was declared as `type`.
Tensor parse_elements(Scanner& in, const Type& type);

// Throws if `depth` levels of `what` around the scanner's position leave no room for another.
void check_nesting(Scanner& in, int depth, std::string_view what);

}  // namespace lathe
