// Storage for the tuned kernels.
//
// Every kernel in this folder may read up to `kSlack` floats past the end of any array that it is given, which spares
// it a second code path for the last, partial vector. It never writes there.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace lathe::simd {

using Index = std::ptrdiff_t;
using Indices = std::vector<Index>;

// The lanes of the widest vector.
constexpr Index kSlack = 16;

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

Index product_of(std::span<const Index> dims);
// The strides of a row-major array.
Indices dense_strides(std::span<const Index> dims);

// Floats that start as zeros, aligned to a cache line and followed by the slack.
class Array {
 public:
  Array() = default;
  explicit Array(Index size);
  explicit Array(std::span<const float> values);

  float* data() const { return data_; }
  Index size() const { return size_; }

 private:
  struct Free {
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Free> block_;
  float* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace lathe::simd
