// Takes a converted model to an opset below the one that the importers write.
#pragma once

#include <string_view>

#include "ir/model.h"

namespace lathe {

// The key of the metadata that names the format from which a model was converted.
inline constexpr std::string_view kConvertedFrom = "converted_from";

// Whether the model was converted and has no opset past the importers'.
bool can_lower(const Model& model);
// Throws an `Error` for a target before opset 13, and for a node that the target cannot express.
void lower_opset(Model& model, int target);

}  // namespace lathe
