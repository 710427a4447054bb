// Reads ONNX's text syntax.
#pragma once

#include <string_view>

#include "ir/model.h"

namespace lathe {

// The result is bound. Throws an `Error` that gives the line and column of a fault in the text, or the node at fault.
Model parse_model(std::string_view text);

}  // namespace lathe
