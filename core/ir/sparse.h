// Sparse tensors as the ops that read them see them.
#pragma once

#include "ir/operation.h"

namespace lathe {

// Throws an `Error` if the indices do not fit the values or the shape.
Tensor to_dense(const SparseTensor& sparse);

}  // namespace lathe
