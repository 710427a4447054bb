// Matrix products, C = A B, which also serve as convolutions.
//
// B is packed into panels as wide as the tile of registers. A is read where it lies: each of its rows is a list of
// runs of floats, so a row can be the window of an image round one pixel.
#pragma once

#include <span>
#include <vector>

#include "kernels/simd/array.h"
#include "kernels/simd/epilogue.h"
#include "support/threads.h"

namespace lathe::simd {

struct Run {
  Index offset = 0;  // From the start of the row.
  Index length = 0;
};

// One product of a batch: where its matrices start.
struct ProductPart {
  Index a = 0;
  Index b = 0;
  Index row = 0;  // Within the output, which all parts share.
  Index column = 0;
};

struct ProductShape {
  Index rows = 0;  // Of each part.
  Index columns = 0;
  Index row_stride = 0;  // Of A, unless there are `row_offsets`.
  Indices row_offsets;
  std::vector<Run> runs;
  std::vector<ProductPart> parts{1};
  Index output_columns = 0;
  // Each word of A and B holds two 16-bit integers (see `Code::kPair`). The sums wrap at 32 bits, then become floats.
  bool pairs = false;
};

// The floats that one packed matrix takes.
Index packed_size(Index depth, Index columns);

// Packs the matrices of an array whose first `batch_rank` axes count matrices, and whose last axis counts columns.
// The axes between count rows.
void pack(const float* from, std::span<const Index> dims, std::span<const Index> strides, size_t batch_rank, float* to,
          ThreadPool& pool);

class Product {
 public:
  Product(ProductShape shape, int threads);

  void run(const float* a, const float* packed_b, float* c, const Epilogue& epilogue, ThreadPool& pool) const;

 private:
  // A stretch of the depth, short enough for its part of a panel to stay in the cache.
  struct Slab {
    std::vector<Run> runs;
    Index depth = 0;
  };

  void cut_depth();
  void cut_output(int threads);
  void run_block(const float* a, const float* b, float* c, const Epilogue& epilogue, Index block) const;

  ProductShape shape_;
  std::vector<Slab> slabs_;
  Index depth_ = 0;
  Index b_size_ = 0;
  Index block_rows_ = 0;
  Index block_columns_ = 0;
  bool rows_first_ = false;  // Whether neighbouring blocks share their columns.
};

}  // namespace lathe::simd
