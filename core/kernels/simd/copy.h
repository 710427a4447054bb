// Copies between strided arrays: transposes, slices, concatenation, broadcasts.
#pragma once

#include <span>
#include <vector>

#include "kernels/simd/array.h"
#include "support/threads.h"

namespace lathe::simd {

struct CopyAxis {
  Index size = 1;
  Index from = 0;  // Strides. A source's may be zero or negative.
  Index to = 0;
};

class Copy {
 public:
  explicit Copy(std::vector<CopyAxis> axes);
  Copy(std::span<const Index> dims, std::span<const Index> from_strides, std::span<const Index> to_strides);

  void run(const float* from, float* to, ThreadPool& pool) const;

 private:
  void run_planes(const float* from, float* to, Index begin, Index end) const;

  std::vector<CopyAxis> outer_;
  CopyAxis rows_;
  CopyAxis columns_;
};

// to[i, j, :] = from[i, picks[j], :], where `from` has the dimensions [outer, length, inner].
void gather(const float* from, float* to, Index outer, Index length, Index inner, std::span<const Index> picks);

// Copies a matrix, with vectors where the columns of the target and either axis of the source are contiguous.
void copy_plane(const float* from, float* to, CopyAxis rows, CopyAxis columns);

}  // namespace lathe::simd
