// The caller's JavaScript rules as passes and groups, from the object that src/script.ts describes.
#pragma once

#include <emscripten/val.h>

#include "api/extensions.h"

namespace lathe {

// For one run of the pipeline. A rule that fails declines, and is listed among the failures.
Extensions start_script(const emscripten::val& script);

}  // namespace lathe
