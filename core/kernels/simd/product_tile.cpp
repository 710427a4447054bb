#include <algorithm>
#include <array>
#include <utility>

#include "kernels/simd/product_tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/product_tile.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

// Without a fused multiply-add, the products need registers too.
constexpr int kTileRows = HWY_NATIVE_FMA ? 6 : 4;
constexpr int kTileVectors = kManyRegisters ? 4 : 2;

template <bool kPairs>
HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) {
  if constexpr (kPairs) {
    const hn::Repartition<int16_t, Floats> halves;
    const auto product = hn::WidenMulPairwiseAdd(Ints(), hn::BitCast(halves, a), hn::BitCast(halves, b));
    return hn::BitCast(Floats(), hn::Add(hn::BitCast(Ints(), sum), product));
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

// Brings what follows in B into the second-level cache, a few bytes with each step of each tile. WebAssembly cannot
// prefetch, so it reads the bytes, which sets the processor's own prefetcher going.
struct Fetch {
  const char* address;
  Index step;

  HWY_INLINE void advance() {
    if constexpr (HWY_ARCH_WASM) {
      static_cast<void>(*static_cast<const volatile char*>(address));
    } else {
      __builtin_prefetch(address, 0, 2);
    }
    address += step;
  }
};

template <bool kPairs, bool kFetches, int kRows, int kVectors>
class Tile {
 public:
  static void run(const PanelJob& job, Index row, Index count, Fetch& shared_fetch) {
    Fetch fetch = shared_fetch;
    LATHE_ROLLED for (; count > 0; --count, row += kRows) {
      Tile tile;
      float* c = job.c + (row * job.c_stride);
      if (job.is_first) {
        tile.update([](Vector, int, int) HWY_ATTR { return zeros(); });
      } else {
        tile.update([&](Vector, int i, int j) HWY_ATTR { return load(c + (i * job.c_stride) + (j * kLanes)); });
      }
      tile.accumulate(job, row, fetch);
      if (job.is_last) tile.finish(job.epilogue, row, job.c_stride);
      tile.write(c, job.c_stride, job.columns - ((kVectors - 1) * kLanes));
    }
    shared_fetch = fetch;
  }

 private:
  template <class Function>
  HWY_INLINE void update(const Function& function) {
    LATHE_UNROLL for (int i = 0; i < kRows; ++i) {
      LATHE_UNROLL for (int j = 0; j < kVectors; ++j) sums_[i][j] = function(sums_[i][j], i, j);
    }
  }

  HWY_INLINE void accumulate(const PanelJob& job, Index row, Fetch& fetch) {
    const float* a[kRows];
    LATHE_UNROLL for (int i = 0; i < kRows; ++i) {
      a[i] = job.a + (job.row_offsets ? job.row_offsets[row + i] : (row + i) * job.row_stride);
    }
    const float* b = job.b;
    LATHE_ROLLED for (const Run& run : job.runs) {
      Index k = run.offset;
      const float* end = b + (run.length * kVectors * kLanes);
      LATHE_ROLLED do {
        if constexpr (kFetches) fetch.advance();
        Vector weights[kVectors];
        LATHE_UNROLL for (int j = 0; j < kVectors; ++j) weights[j] = load(b + (j * kLanes));
        update([&](Vector sum, int i, int j)
                   HWY_ATTR { return multiply_add<kPairs>(splat(a[i][k]), weights[j], sum); });
        ++k;
        b += kVectors * kLanes;
      }
      while (b != end);
    }
  }

  HWY_INLINE void finish(const Epilogue& epilogue, Index row, Index stride) {
    if constexpr (kPairs) {
      update([](Vector sum, int, int) HWY_ATTR { return hn::ConvertTo(Floats(), hn::BitCast(Ints(), sum)); });
    }
    if (const float* scale = epilogue.scale) {
      update([&](Vector sum, int, int j) HWY_ATTR { return hn::Mul(sum, load(scale + (j * kLanes))); });
    }
    if (const float* bias = epilogue.bias) {
      update([&](Vector sum, int, int j) HWY_ATTR { return hn::Add(sum, load(bias + (j * kLanes))); });
    }
    if (epilogue.residual) {
      const float* residual = epilogue.residual + (row * stride);
      update([&](Vector sum, int i, int j)
                 HWY_ATTR { return hn::Add(sum, load(residual + (i * stride) + (j * kLanes))); });
    }
    if (epilogue.clamps()) {
      update([&](Vector sum, int, int) HWY_ATTR { return clamp(sum, epilogue.low, epilogue.high); });
    }
  }

  HWY_INLINE void write(float* c, Index stride, Index last_lanes) {
    LATHE_UNROLL for (int i = 0; i < kRows; ++i) {
      LATHE_UNROLL for (int j = 0; j < kVectors; ++j) {
        store(sums_[i][j], c + (i * stride) + (j * kLanes), j + 1 < kVectors ? kLanes : last_lanes);
      }
    }
  }

  Vector sums_[kRows][kVectors];
};

using TileLoop = void (*)(const PanelJob& job, Index row, Index count, Fetch& fetch);

// A prefetch is free, so only WebAssembly has loops without.
constexpr size_t kVariants = 4;

template <size_t... kForms>
TileLoop find_loop(const PanelJob& job, Index rows, Index vectors, std::index_sequence<kForms...> /*forms*/) {
  static constexpr std::array<TileLoop, sizeof...(kForms)> kLoops{
      Tile < (kForms & 1) != 0, (kForms & 2) != 0 || !HWY_ARCH_WASM, (kForms / kVariants % kTileRows) + 1,
      (kForms / kVariants / kTileRows) + 1 > ::run...};
  const bool fetches = job.floats_ahead > 0 && job.rows > kTileRows && job.rows <= 32 * kTileRows;
  return kLoops[((((vectors - 1) * kTileRows) + rows - 1) * kVariants) + (job.pairs ? 1 : 0) + (fetches ? 2 : 0)];
}

}  // namespace

TileShape shape_of_tile() { return {kTileRows, kTileVectors * kLanes, kLanes}; }

// The rows are shared out evenly, since a tile of few rows cannot keep the multipliers busy.
void run_panel(const PanelJob& job) {
  const auto forms = std::make_index_sequence<kVariants * kTileRows * kTileVectors>();
  const Index vectors = divide_up(job.columns, kLanes);
  const Index tiles = divide_up(job.rows, kTileRows);
  const Index rows = divide_up(job.rows, tiles);
  const Index shorter = (rows * tiles) - job.rows;
  constexpr Index kCacheLine = 64;
  const Index even_step = std::min(divide_up(vectors * kLanes * Index{sizeof(float)}, tiles), kCacheLine);
  Fetch fetch{reinterpret_cast<const char*>(job.b + (job.depth * vectors * kLanes)),
              std::min(even_step, job.floats_ahead * Index{sizeof(float)} / (tiles * job.depth))};
  find_loop(job, rows, vectors, forms)(job, 0, tiles - shorter, fetch);
  if (shorter > 0) find_loop(job, rows - 1, vectors, forms)(job, rows * (tiles - shorter), shorter, fetch);
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(shape_of_tile);
HWY_EXPORT(run_panel);
TileShape tile_shape() { return HWY_DYNAMIC_DISPATCH(shape_of_tile)(); }
void multiply_panel(const PanelJob& job) { HWY_DYNAMIC_DISPATCH(run_panel)(job); }

}  // namespace lathe::simd
#endif
