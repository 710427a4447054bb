// The inner loop of a matrix product: rows of A times a stretch of one panel of B, a tile of registers at a time.
#pragma once

#include <span>

#include "kernels/simd/product.h"

namespace lathe::simd {

struct TileShape {
  Index rows = 0;
  Index columns = 0;
  Index lanes = 0;  // The last panel is narrower: its columns, rounded up to this.
};

TileShape tile_shape();

struct PanelJob {
  const float* a = nullptr;
  Index row_stride = 0;
  const Index* row_offsets = nullptr;
  std::span<const Run> runs;
  const float* b = nullptr;
  Index depth = 0;
  Index floats_ahead = 0;  // What follows this stretch in B, if it is worth fetching meanwhile.
  float* c = nullptr;
  Index c_stride = 0;
  Index rows = 0;
  Index columns = 0;
  bool pairs = false;
  bool is_first = false;  // Otherwise `c` holds the sums so far.
  bool is_last = false;
  Epilogue epilogue;  // Its pointers are for the first row and column of this job.
};

void multiply_panel(const PanelJob& job);

}  // namespace lathe::simd
