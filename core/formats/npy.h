// NumPy's .npy files.
#pragma once

#include "support/bytes.h"
#include "tensor/tensor.h"

namespace lathe {

// Takes little-endian numbers and booleans, in C or Fortran order. The result is in memory.
Tensor read_npy(const SourcePtr& source);

}  // namespace lathe
