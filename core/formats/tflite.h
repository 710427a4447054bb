// Converts a TFLite model to ONNX.
#pragma once

#include <string_view>
#include <vector>

#include "formats/import/op_list.h"
#include "ir/model.h"

namespace lathe {

// Whether a file that starts with these bytes says that it is a TFLite model.
bool is_tflite(std::string_view head);
// Weights stay in `source`. Throws an `Error` for a damaged file and for what has no translation.
Model read_tflite(const SourcePtr& source);
std::vector<OpGroup> tflite_ops();

}  // namespace lathe
