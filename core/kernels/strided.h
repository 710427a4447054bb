// Moving elements of any type, strings included, along strides. Offsets and strides count elements.
#pragma once

#include <span>

#include "tensor/tensor.h"

namespace lathe {

// Row-major.
Ints strides_of(std::span<const int64_t> dims);
// The strides with which a tensor of `dims` is read once it is broadcast to `rank` axes.
Ints broadcast_strides(std::span<const int64_t> dims, int64_t rank);

// Steps `index` through `dims` in row-major order. False once it has wrapped around to zeros.
bool next_index(std::span<int64_t> index, std::span<const int64_t> dims);

struct Strided {
  int64_t offset = 0;
  Ints strides;
};

// Copies a block of `dims` elements. Strides may be negative, and those of `source` zero.
void copy_strided(std::span<const int64_t> dims, const Tensor& source, const Strided& from, Tensor& target,
                  const Strided& to);
// A new tensor of `dims`, read from `source` along `from`.
Tensor read_strided(const Tensor& source, const Strided& from, Ints dims);
void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count);

Tensor broadcast_to(const Tensor& tensor, Ints dims);
Tensor transpose(const Tensor& tensor, std::span<const int64_t> perm);
// The same as a recipe, which is written in bands so that the whole result is never in memory.
Tensor lazy_transpose(const Tensor& tensor, std::span<const int64_t> perm);

// `result[i]` is `items[perm[i]]`.
template <class T>
std::vector<T> permuted(const std::vector<T>& items, std::span<const int64_t> perm) {
  std::vector<T> result;
  result.reserve(perm.size());
  for (const int64_t axis : perm) result.push_back(items[static_cast<size_t>(axis)]);
  return result;
}

}  // namespace lathe
