// The plain matrix product. Each sum is taken in the order of the inner index, so every platform gives the same bits.
#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace lathe {

template <class T>
struct MatrixView {
  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  const T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = columns;
  int64_t column_stride = 1;
};

using DoubleMatrix = MatrixView<double>;

// Adds `a` times `b` to the matrix at `out`, whose rows are `out_stride` apart.
void add_product(const DoubleMatrix& a, const DoubleMatrix& b, double* out, int64_t out_stride);

// NumPy's matmul, as double for floats and as wrapping int64 for integers. The caller has checked the shapes, and
// `dims` is that of the result.
Tensor wide_matmul(const Tensor& a, const Tensor& b, Ints dims);

}  // namespace lathe
