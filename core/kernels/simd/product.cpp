#include "kernels/simd/product.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/copy.h"
#include "kernels/simd/product_tile.h"

namespace lathe::simd {
namespace {

// In floats.
constexpr Index kSlabSize = 32768;        // A stretch of a panel, which every tile of a block reads.
constexpr Index kSmallWeights = 16384;    // All of B, if it is to be read again for every few rows.
constexpr Index kSmallBlockSize = 4096;   // The output of a block, if it is to stay in the first-level cache,
constexpr Index kLargeBlockSize = 32768;  // or in the second.
constexpr Index kBlockInputSize = 131072;

// The size of the pieces when `total` is cut evenly into pieces of about `most`, in multiples of `unit`.
Index even_piece(Index total, Index most, Index unit) {
  return round_up(divide_up(total, divide_up(total, std::max(most, unit))), unit);
}

const float* advanced(const float* pointer, Index offset) { return pointer ? pointer + offset : nullptr; }

}  // namespace

Index packed_size(Index depth, Index columns) { return depth * round_up(columns, tile_shape().lanes); }

void pack(const float* from, std::span<const Index> dims, std::span<const Index> strides, size_t batch_rank, float* to,
          ThreadPool& pool) {
  const TileShape tile = tile_shape();
  const Index columns = dims.back();
  const Index depth = product_of(dims.subspan(batch_rank, dims.size() - 1 - batch_rank));
  // Copies `count` columns to each of `panels` panels of `width` columns.
  const auto fill = [&](const float* source, bool is_zero, float* target, Index panels, Index count, Index width) {
    if (panels == 0 || count == 0) return;
    std::vector<CopyAxis> axes{{count, strides.back(), 1}, {panels, width * strides.back(), depth * width}};
    Index stride = width;
    for (size_t axis = dims.size() - 1; axis-- > 0; stride *= dims[axis]) {
      if (axis + 1 == batch_rank) stride = packed_size(depth, columns);
      axes.push_back({dims[axis], strides[axis], stride});
    }
    for (CopyAxis& axis : axes) axis.from = is_zero ? 0 : axis.from;
    Copy(std::move(axes)).run(source, target, pool);
  };
  const Index rest = columns % tile.columns;
  const Index whole = columns - rest;
  const Index last_width = round_up(rest, tile.lanes);
  const float zero = 0;
  fill(from, false, to, whole / tile.columns, tile.columns, tile.columns);
  if (rest == 0) return;
  fill(from + (whole * strides.back()), false, to + (whole * depth), 1, rest, last_width);
  fill(&zero, true, to + (whole * depth) + rest, 1, last_width - rest, last_width);
}

Product::Product(ProductShape shape, int threads) : shape_(std::move(shape)) {
  for (const Run& run : shape_.runs) depth_ += run.length;
  b_size_ = std::ranges::max(shape_.parts, {}, &ProductPart::b).b + packed_size(depth_, shape_.columns);
  cut_depth();
  cut_output(threads);
}

void Product::cut_depth() {
  const Index most = even_piece(depth_, kSlabSize / tile_shape().columns, kSlack);
  for (Run run : shape_.runs) {
    while (run.length > 0) {
      if (slabs_.empty() || slabs_.back().depth == most) slabs_.emplace_back();
      Slab& slab = slabs_.back();
      const Index length = std::min(run.length, most - slab.depth);
      slab.runs.push_back({run.offset, length});
      slab.depth += length;
      run = {run.offset + length, run.length - length};
    }
  }
}

void Product::cut_output(int threads) {
  const TileShape tile = tile_shape();
  const Index rows = shape_.rows;
  const Index columns = shape_.columns;
  if (depth_ <= kSmallWeights / columns) {
    block_rows_ = even_piece(rows, std::max(kSmallBlockSize / columns, 4 * tile.rows), tile.rows);
  } else {
    block_rows_ = even_piece(rows, std::clamp<Index>(kBlockInputSize / depth_, 96, 256), tile.rows);
  }
  block_columns_ = even_piece(columns, kLargeBlockSize / std::min(rows, block_rows_), tile.columns);

  // Each thread should have a few blocks, and as little as possible of the larger operand.
  constexpr Index kLeastWork = 1 << 18;
  const Index wanted = threads > 1 ? divide_up(Index{4} * threads, std::ssize(shape_.parts)) : 1;
  rows_first_ = columns > rows;
  while (divide_up(rows, block_rows_) * divide_up(columns, block_columns_) < wanted &&
         std::max<Index>(block_rows_, 16) * block_columns_ > kLeastWork / depth_) {
    if (block_columns_ > tile.columns && (rows_first_ || block_rows_ <= 4 * tile.rows)) {
      block_columns_ = round_up(block_columns_ / 2, tile.columns);
    } else if (block_rows_ > 4 * tile.rows) {
      block_rows_ = round_up(block_rows_ / 2, tile.rows);
    } else {
      break;
    }
  }
}

void Product::run(const float* a, const float* packed_b, float* c, const Epilogue& epilogue, ThreadPool& pool) const {
  const Index blocks = divide_up(shape_.rows, block_rows_) * divide_up(shape_.columns, block_columns_);
  const Index cost = std::min(depth_, kSlabSize) * (std::min(block_rows_ * block_columns_, kLargeBlockSize) / 32);
  pool.for_ranges(blocks * std::ssize(shape_.parts), cost, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) run_block(a, packed_b, c, epilogue, block);
  });
}

void Product::run_block(const float* a, const float* b, float* c, const Epilogue& epilogue, Index block) const {
  const TileShape tile = tile_shape();
  const Index down = divide_up(shape_.rows, block_rows_);
  const Index across = divide_up(shape_.columns, block_columns_);
  const ProductPart& part = shape_.parts[block / (down * across)];
  const Index row = (rows_first_ ? block % down : block / across % down) * block_rows_;
  const Index column = (rows_first_ ? block / down % across : block % across) * block_columns_;
  const Region region{part.row + row, std::min(block_rows_, shape_.rows - row), part.column + column,
                      std::min(block_columns_, shape_.columns - column)};

  PanelJob job{.a = a + part.a + (row * shape_.row_stride),
               .row_stride = shape_.row_stride,
               .row_offsets = shape_.row_offsets.empty() ? nullptr : &shape_.row_offsets[row],
               .b = b + part.b + (column * depth_),
               .c_stride = shape_.output_columns,
               .rows = region.rows,
               .pairs = shape_.pairs,
               .epilogue = epilogue};
  for (Index done = 0; done < region.columns; done += tile.columns) {
    const Index offset = (region.row * shape_.output_columns) + region.column + done;
    job.columns = std::min(tile.columns, region.columns - done);
    job.c = c + offset;
    job.epilogue.scale = advanced(epilogue.scale, region.column + done);
    job.epilogue.bias = advanced(epilogue.bias, region.column + done);
    job.epilogue.residual = advanced(epilogue.residual, offset);
    for (const Slab& slab : slabs_) {
      job.runs = slab.runs;
      job.depth = slab.depth;
      job.is_first = &slab == &slabs_.front();
      job.is_last = &slab == &slabs_.back();
      const float* next = job.b + (slab.depth * ((job.columns + tile.lanes - 1) & -tile.lanes));
      job.floats_ahead = b_size_ > kSmallWeights ? b + b_size_ - next : 0;
      multiply_panel(job);
      job.b = next;
    }
  }
  if (epilogue.rest) epilogue.rest->run(region);
}

}  // namespace lathe::simd
