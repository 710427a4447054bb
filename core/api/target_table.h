// The option `target`: the name of a shipped table, or a table as JSON. docs/targets.md gives the format.
#pragma once

#include <memory>

#include "api/json.h"

namespace lathe {

struct Target;

// Throws an `Error` that says where the table is at fault.
std::shared_ptr<const Target> read_target(const Json& option);

}  // namespace lathe
