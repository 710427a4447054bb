// Host ops whose callbacks are those of the JavaScript objects that src/host-ops.ts describes.
#pragma once

#include <emscripten/val.h>

#include "ops/host_op.h"

namespace lathe {

HostOps host_ops_from(const emscripten::val& ops);

}  // namespace lathe
