#include "kernels/matrix_product.h"

#include <algorithm>
#include <vector>

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// A panel of the right operand stays in the cache while every row of the left one passes over it.
constexpr int64_t kPanelRows = 64;
constexpr int64_t kPanelColumns = 256;

template <class T>
void add_row_product(const T* row, int64_t step, const MatrixView<T>& panel, T* __restrict out) {
  const int64_t stride = panel.row_stride;
  int64_t k = 0;
  for (; k + 4 <= panel.rows; k += 4) {
    const T a0 = row[k * step], a1 = row[(k + 1) * step], a2 = row[(k + 2) * step], a3 = row[(k + 3) * step];
    const T* b = panel.data + k * stride;
    for (int64_t j = 0; j < panel.columns; ++j) {
      out[j] = out[j] + a0 * b[j] + a1 * b[j + stride] + a2 * b[j + 2 * stride] + a3 * b[j + 3 * stride];
    }
  }
  for (; k < panel.rows; ++k) {
    const T a = row[k * step];
    const T* b = panel.data + k * stride;
    for (int64_t j = 0; j < panel.columns; ++j) out[j] += a * b[j];
  }
}

template <class T>
MatrixView<T> with_adjacent_columns(const MatrixView<T>& panel, std::vector<T>& storage) {
  if (panel.column_stride == 1) return panel;
  storage.resize(panel.rows * panel.columns);
  for (int64_t j = 0; j < panel.columns; ++j) {
    for (int64_t k = 0; k < panel.rows; ++k) {
      storage[k * panel.columns + j] = panel.data[k * panel.row_stride + j * panel.column_stride];
    }
  }
  return {storage.data(), panel.rows, panel.columns};
}

template <class T>
void add_product_of(const MatrixView<T>& a, const MatrixView<T>& b, T* out, int64_t out_stride) {
  LATHE_ASSERT(a.columns == b.rows);
  if (a.rows == 0 || b.rows == 0) return;
  std::vector<T> storage;
  for (int64_t j = 0; j < b.columns; j += kPanelColumns) {
    for (int64_t k = 0; k < b.rows; k += kPanelRows) {
      const MatrixView<T> panel =
          with_adjacent_columns<T>({b.data + k * b.row_stride + j * b.column_stride, std::min(kPanelRows, b.rows - k),
                                    std::min(kPanelColumns, b.columns - j), b.row_stride, b.column_stride},
                                   storage);
      for (int64_t i = 0; i < a.rows; ++i) {
        add_row_product(a.data + i * a.row_stride + k * a.column_stride, a.column_stride, panel,
                        out + i * out_stride + j);
      }
    }
  }
}

template <class T>
void add_batched_product(const Tensor& a, const Tensor& b, Tensor& out) {
  const int64_t rows = a.rank() > 1 ? a.dim(a.rank() - 2) : 1, inner = a.dims().back();
  const int64_t columns = b.rank() > 1 ? b.dims().back() : 1;
  const int64_t batch_rank = std::max({a.rank(), b.rank(), int64_t{2}}) - 2;
  const Ints batch(out.dims().begin(), out.dims().begin() + batch_rank);
  const Ints a_strides = broadcast_strides(a.dims(), batch_rank + 2);
  const Ints b_strides = broadcast_strides(b.dims(), batch_rank + 2);
  T* target = out.mutable_values<T>().data();
  Ints index(batch.size());
  do {
    MatrixView<T> left{a.values<T>().data(), rows, inner}, right{b.values<T>().data(), inner, columns};
    for (size_t axis = 0; axis < index.size(); ++axis) {
      left.data += index[axis] * a_strides[axis];
      right.data += index[axis] * b_strides[axis];
    }
    add_product_of(left, right, target, columns);
    target += rows * columns;
  } while (next_index(index, batch));
}

}  // namespace

void add_product(const DoubleMatrix& a, const DoubleMatrix& b, double* out, int64_t out_stride) {
  add_product_of(a, b, out, out_stride);
}

Tensor wide_matmul(const Tensor& a, const Tensor& b, Ints dims) {
  const DataType wide = is_float(a.dtype()) ? DataType::Double : DataType::Int64;
  Tensor out = Tensor::zeros(wide, std::move(dims));
  if (out.count() == 0 || a.count() == 0) return out;
  const auto add = wide == DataType::Double ? add_batched_product<double> : add_batched_product<uint64_t>;
  add(cast(a, wide), cast(b, wide), out);
  return out;
}

}  // namespace lathe
