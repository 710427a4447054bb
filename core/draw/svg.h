// A drawing as an SVG file that stands by itself, and follows its reader's light or dark theme.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "draw/drawing.h"

namespace lathe::draw {

enum class Mark : uint8_t { Added, Removed, Changed };

// By the ids of nodes.
using Marks = std::map<uint32_t, Mark>;

std::string to_svg(const Drawing& drawing, const Marks& marks = {});

}  // namespace lathe::draw
