// Carrying out the moves that were chosen for a region.
#pragma once

#include "passes/layout/region.h"
#include "rewrite/rewriter.h"

namespace lathe {

Outcome move_region(const LayoutRegion& region, Rewriter& rw);

}  // namespace lathe
