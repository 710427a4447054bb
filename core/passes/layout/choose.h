// Deciding which nodes of a region switch to its layout.
#pragma once

#include "passes/layout/region.h"

namespace lathe {

// Sets `moves` so that the fewest bytes are transposed. True if that is a gain, with no more Transposes than now.
bool choose_movers(LayoutRegion& region);

}  // namespace lathe
