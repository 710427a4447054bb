// Kernels that look at whole rows or columns of a dense matrix: softmax, normalization and reductions.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/array.h"
#include "support/threads.h"

namespace lathe::simd {

void softmax_rows(const float* input, float* output, Index rows, Index columns, ThreadPool& pool);

struct Normalization {
  Index columns = 0;
  float epsilon = 0;
  bool centers = true;           // Whether the mean is taken off first.
  const float* scale = nullptr;  // One for each column, or null.
  const float* bias = nullptr;
};

// y = (x - mean) / sqrt(variance + epsilon) * scale + bias
void normalize_rows(const Normalization& how, const float* input, float* output, Index rows, ThreadPool& pool);

enum class Reduction : uint8_t { kSum, kMax, kMin };

// Reduces the middle axis of [outer, length, inner].
void reduce(Reduction reduction, const float* input, float* output, Index outer, Index length, Index inner,
            ThreadPool& pool);

// The least and the greatest of zero and the elements that are not NaN, as range[0] and range[1].
void find_range(const float* input, Index count, float* range);

struct WeightedRow {
  Index offset = 0;
  float weight = 0;
};

// The weighted sum of some rows of `input`.
void blend_rows(const float* input, std::span<const WeightedRow> rows, float* output, Index columns);

}  // namespace lathe::simd
