// MindIR, MindSpore's model file, converted to ONNX as it is read. Weights stay in the source.
#pragma once

#include <string_view>
#include <vector>

#include "formats/data_files.h"
#include "formats/import/op_list.h"
#include "ir/model.h"

namespace lathe {

// Whether a file that starts with these bytes is MindIR, encrypted or not.
bool is_mindir(std::string_view head);

// The model comes back bound.
Model read_mindir(const SourcePtr& source, const DataFiles& data_files);

std::vector<OpGroup> mindir_ops();

}  // namespace lathe
