// A drawing as JSON, with the fields that wasm/src/drawing.ts declares.
#pragma once

#include <string>

#include "draw/drawing.h"

namespace lathe::draw {

std::string to_json(const Drawing& drawing);

}  // namespace lathe::draw
