// Reads a model in whichever format its content shows.
#pragma once

#include "formats/data_files.h"
#include "ir/model.h"

namespace lathe {

// The model comes back bound. For a file that is no model, the `Error` says what it is instead.
Model read_model(const SourcePtr& source, const DataFiles& data_files);

}  // namespace lathe
