// How a reader gets at the files in which a model keeps its weights.
#pragma once

#include <functional>
#include <string>

#include "support/bytes.h"

namespace lathe {

// Opens the file of external data that a model names, or throws an `Error`. May be empty if there are none.
using DataFiles = std::function<SourcePtr(const std::string& location)>;

}  // namespace lathe
