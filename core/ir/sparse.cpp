#include "ir/sparse.h"

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {

Tensor to_dense(const SparseTensor& sparse) {
  const Tensor values = sparse.values.loaded();
  const Ints indices = to_integers(sparse.indices);
  const Ints limits = sparse.indices.rank() == 2 ? sparse.dims : Ints{element_count(sparse.dims)};
  if (std::ssize(indices) != values.count() * std::ssize(limits)) {
    fail("a sparse tensor has {} values, but its indices are {}", values.count(), sparse.indices);
  }
  Tensor dense = Tensor::zeros(values.dtype(), sparse.dims);
  auto index = indices.begin();
  for (int64_t i = 0; i < values.count(); ++i) {
    int64_t position = 0;
    for (const int64_t limit : limits) {
      if (*index < 0 || *index >= limit) fail("a sparse tensor of shape {} has the index {}", sparse.dims, *index);
      position = position * limit + *index++;
    }
    copy_elements(values, i, dense, position, 1);
  }
  return dense;
}

}  // namespace lathe
