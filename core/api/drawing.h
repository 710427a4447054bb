// Pictures of a model for other languages. Each infers shapes first, and takes a model that cannot run as well.
#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"

namespace lathe {

// The only option is `open`: `{"KEY": true}` for each box to open or close.
std::string draw_json(Model& model, std::string_view options);

// The options are `open` and `marks`: `{"added": [ID], "removed": [ID], "changed": [ID]}`.
std::string svg_text(Model& model, std::string_view options);

// The attributes, inputs and outputs of the box with that key, and statistics of the weights among them.
std::string describe_json(Model& model, std::string_view key);

}  // namespace lathe
