// Sparse weights.
#pragma once

#include "formats/tflite/model_file.h"

namespace lathe::tflite {

// The dense tensor, as a recipe. The indices are checked now, and read again when the recipe runs.
Tensor densify(const TensorInfo& tensor, const SourcePtr& source);

}  // namespace lathe::tflite
