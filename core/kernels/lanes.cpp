#include "kernels/lanes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/strided.h"
#include "tensor/convert.h"

namespace lathe {

Tensor to_lanes(const Tensor& tensor, std::span<const int64_t> axes) {
  Ints perm;
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) perm.push_back(axis);
  }
  const int64_t rows = element_count(permuted(tensor.dims(), perm));
  perm.insert(perm.end(), axes.begin(), axes.end());
  const Tensor moved = std::ranges::is_sorted(perm) ? tensor : transpose(tensor, perm);
  return moved.reshaped({rows, element_count(permuted(tensor.dims(), axes))});
}

Tensor from_lanes(const Tensor& lanes, const Ints& dims, int64_t axis) {
  const int64_t inner = count_from(dims, axis + 1);
  if (inner == 1 || lanes.count() == 0) return lanes.reshaped(dims);
  return transpose(lanes.reshaped({lanes.dim(0) / inner, inner, lanes.dim(1)}), Ints{0, 2, 1}).reshaped(dims);
}

Ints ordering_keys(const Tensor& tensor) {
  using Limits = std::numeric_limits<int64_t>;
  if (!is_float(tensor.dtype())) {
    Ints keys = to_integers(tensor);
    if (tensor.dtype() == DataType::Uint64) {
      for (int64_t& key : keys) key ^= Limits::min();
    }
    return keys;
  }
  Ints keys(static_cast<size_t>(tensor.count()));
  std::ranges::transform(to_doubles(tensor), keys.begin(), [](double x) {
    if (std::isnan(x)) return Limits::max();
    const auto magnitude = std::bit_cast<int64_t>(std::abs(x));
    return x < 0 ? -magnitude : magnitude;
  });
  return keys;
}

}  // namespace lathe
