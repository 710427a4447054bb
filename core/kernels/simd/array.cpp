#include "kernels/simd/array.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lathe::simd {
namespace {

// Weights stream through the cache once in each run; on small pages, every 4 KiB of them is a miss in the TLB.
void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes)) madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace

Index product_of(std::span<const Index> dims) {
  Index product = 1;
  for (const Index dim : dims) product *= dim;
  return product;
}

Indices dense_strides(std::span<const Index> dims) {
  Indices strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

// Unlike `new`, `calloc` leaves the pages of a large block untouched until they are used.
void Array::Free::operator()(void* block) const { std::free(block); }

Array::Array(Index size) : block_(std::calloc(size + (2 * kSlack), sizeof(float))), size_(size) {
  if (!block_) throw std::bad_alloc();
  void* start = block_.get();
  size_t space = (size + (2 * kSlack)) * sizeof(float);
  data_ = static_cast<float*>(std::align(kSlack * sizeof(float), (size + kSlack) * sizeof(float), start, space));
  ask_for_huge_pages(data_, space);
}

Array::Array(std::span<const float> values) : Array(std::ssize(values)) { std::ranges::copy(values, data_); }

}  // namespace lathe::simd
