#include "kernels/simd/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numbers>

#include "kernels/simd/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/winograd.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

constexpr float kFar = std::numbers::sqrt2_v<float>;
constexpr float kNear = kFar / 2;

// The first pixel of a tile's output.
struct Corner {
  Corner(const Window& window, Index tile) {
    const Index across = divide_up(window.x.output, 4);
    const Index down = divide_up(window.y.output, 4);
    image = tile / across / down;
    y = tile / across % down * 4;
    x = tile % across * 4;
  }

  Index image;
  Index y;
  Index x;
};

// Six pixels to six points.
template <class Get>
HWY_INLINE void to_points(const Get& pixel, float* to, Index stride) {
  const Vector d1 = pixel(1);
  const Vector d2 = pixel(2);
  const Vector d3 = pixel(3);
  const Vector d4 = pixel(4);
  store(hn::MulAdd(d2, splat(-2.5F), hn::Add(pixel(0), d4)), to);
  store(hn::MulAdd(d3, splat(-2.5F), hn::Add(d1, pixel(5))), to + (5 * stride));
  const Vector near_even = hn::MulAdd(d2, splat(-2), d4);
  const Vector near_odd = hn::MulAdd(d1, splat(-kFar), hn::Mul(d3, splat(kNear)));
  store(hn::Add(near_even, near_odd), to + stride);
  store(hn::Sub(near_even, near_odd), to + (2 * stride));
  const Vector far_even = hn::MulAdd(d2, splat(-0.5F), d4);
  const Vector far_odd = hn::MulAdd(d1, splat(-kNear), hn::Mul(d3, splat(kFar)));
  store(hn::Add(far_even, far_odd), to + (3 * stride));
  store(hn::Sub(far_even, far_odd), to + (4 * stride));
}

// Six points to four pixels.
template <class Put>
HWY_INLINE void to_pixels(const float* from, Index stride, const Put& put) {
  const Vector near_even = hn::Add(load(from + stride), load(from + (2 * stride)));
  const Vector near_odd = hn::Sub(load(from + stride), load(from + (2 * stride)));
  const Vector far_even = hn::Add(load(from + (3 * stride)), load(from + (4 * stride)));
  const Vector far_odd = hn::Sub(load(from + (3 * stride)), load(from + (4 * stride)));
  put(0, hn::Add(load(from), hn::Add(near_even, far_even)));
  put(1, hn::MulAdd(near_odd, splat(kNear), hn::Mul(far_odd, splat(kFar))));
  put(2, hn::MulAdd(near_even, splat(0.5F), hn::Add(far_even, far_even)));
  put(3, hn::MulAdd(near_odd, splat(kNear / 2), hn::MulAdd(far_odd, splat(2 * kFar), load(from + (5 * stride)))));
}

}  // namespace

// Writes whole vectors, for which `points` has room.
void transform_input(const Window& window, const float* input, Index tile, float* points, Index plane) {
  const Corner corner(window, tile);
  const Index channels = window.channels;
  const Index left = window.x.source(corner.x, 0);
  HWY_ALIGN std::array<float, 36 * kLanes> rows;
  LATHE_ROLLED for (Index c = 0; c < channels; c += kLanes) {
    LATHE_ROLLED for (Index row = 0; row < 6; ++row) {
      const Index y = window.y.source(corner.y, row);
      const Index first = ((((corner.image * window.y.input) + y) * window.x.input) + left) * channels;
      const auto pixel = [&](Index i) HWY_ATTR {
        return window.y.holds(y) && window.x.holds(left + i) ? load(input + (first + (i * channels) + c)) : zeros();
      };
      to_points(pixel, &rows[row * 6 * kLanes], kLanes);
    }
    LATHE_ROLLED for (Index column = 0; column < 6; ++column) {
      const auto point = [&](Index i) HWY_ATTR { return load(&rows[((i * 6) + column) * kLanes]); };
      to_points(point, points + (column * plane) + c, 6 * plane);
    }
  }
}

// False if a sum is not finite.
bool transform_output(const Window& window, const float* points, Index plane, Index filters, Index tile, float* output,
                      const Epilogue& given) {
  const Epilogue epilogue = given;
  const Corner corner(window, tile);
  const Index height = std::min<Index>(4, window.y.output - corner.y);
  const Index width = window.x.output - corner.x;
  HWY_ALIGN std::array<float, 24 * kLanes> rows;
  Vector all_doubts = zeros();
  LATHE_ROLLED for (Index c = 0; c < filters; c += kLanes) {
    LATHE_ROLLED for (Index column = 0; column < 6; ++column) {
      to_pixels(points + (column * plane) + c, 6 * plane,
                [&](Index i, Vector value) HWY_ATTR { store(value, &rows[((i * 6) + column) * kLanes]); });
    }
    Vector total = zeros();
    LATHE_ROLLED for (Index row = 0; row < height; ++row) {
      const Index first =
          ((((corner.image * window.y.output) + corner.y + row) * window.x.output) + corner.x) * filters;
      to_pixels(&rows[row * 6 * kLanes], kLanes, [&](Index i, Vector sum) HWY_ATTR {
        if (i >= width) return;
        const Index offset = first + (i * filters) + c;
        total = hn::Add(total, sum);
        if (epilogue.scale) sum = hn::Mul(sum, load(epilogue.scale + c));
        if (epilogue.bias) sum = hn::Add(sum, load(epilogue.bias + c));
        if (epilogue.residual) sum = hn::Add(sum, load(epilogue.residual + offset));
        store(clamp(sum, epilogue.low, epilogue.high), output + offset, filters - c);
      });
    }
    all_doubts = hn::Add(all_doubts, first_lanes(hn::Mul(total, zeros()), filters - c, zeros()));
  }
  return hn::AllFalse(Floats(), hn::IsNaN(all_doubts));
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(transform_input);
HWY_EXPORT(transform_output);

namespace {

Index tile_count(const Window& window) {
  return window.batch * divide_up(window.y.output, 4) * divide_up(window.x.output, 4);
}

Index band_for(const Window& window) {
  constexpr Index kLargestBand = 60;
  return divide_up(tile_count(window), divide_up(tile_count(window), kLargestBand));
}

// An odd number of cache lines, so that the planes do not compete for the same sets of the cache.
Index plane_size(Index band, Index channels) {
  return round_up(band * round_up(channels, kSlack), 2 * kSlack) + kSlack;
}

ProductShape shape_of(Index band, Index channels, Index filters) {
  ProductShape shape{.rows = band,
                     .columns = filters,
                     .row_stride = round_up(channels, kSlack),
                     .runs = {{0, channels}},
                     .parts = std::vector<ProductPart>(Winograd::kPoints),
                     .output_columns = round_up(filters, kSlack)};
  for (Index i = 0; i < Winograd::kPoints; ++i) {
    shape.parts[i] = {i * plane_size(band, channels), i * packed_size(channels, filters), 0,
                      i * plane_size(band, filters)};
  }
  return shape;
}

}  // namespace

bool Winograd::pays(const Window& window, Index filters) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= 3;
  };
  return suits(window.y) && suits(window.x) && tile_count(window) >= 8 && std::min(window.channels, filters) >= 32;
}

void Winograd::transform_filters(const float* taps, float* points, Index count) {
  constexpr double kRoot = std::numbers::sqrt2;
  constexpr std::array<std::array<double, 3>, 6> kWeights{{{1, 0, 0},
                                                           {-2.0 / 3, -kRoot / 3, -1.0 / 3},
                                                           {-2.0 / 3, kRoot / 3, -1.0 / 3},
                                                           {1.0 / 6, kRoot / 6, 1.0 / 3},
                                                           {1.0 / 6, -kRoot / 6, 1.0 / 3},
                                                           {0, 0, 1}}};
  for (Index point = 0; point < kPoints; ++point) {
    std::array<WeightedRow, 9> rows;
    for (Index tap = 0; tap < 9; ++tap) {
      rows[tap] = {tap * count, static_cast<float>(kWeights[point / 6][tap / 3] * kWeights[point % 6][tap % 3])};
    }
    blend_rows(taps, rows, points + (point * count), count);
  }
}

Winograd::Winograd(const Window& window, Index filters, int threads)
    : window_(window),
      filters_(filters),
      band_(band_for(window)),
      input_plane_(plane_size(band_, window.channels)),
      output_plane_(plane_size(band_, filters)),
      product_(shape_of(band_, window.channels, filters), threads) {}

bool Winograd::run(const float* input, const float* packed, float* scratch, float* output, const Epilogue& epilogue,
                   ThreadPool& pool) const {
  float* sums = scratch + (kPoints * input_plane_);
  std::atomic<bool> is_finite = true;
  for (Index first = 0; first < tile_count(window_); first += band_) {
    const Index count = std::min(band_, tile_count(window_) - first);
    pool.for_ranges(count, kPoints * window_.channels, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        float* points = scratch + (i * round_up(window_.channels, kSlack));
        HWY_DYNAMIC_DISPATCH(transform_input)(window_, input, first + i, points, input_plane_);
      }
    });
    product_.run(scratch, packed, sums, {}, pool);
    pool.for_ranges(count, kPoints * filters_, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const float* points = sums + (i * round_up(filters_, kSlack));
        if (!HWY_DYNAMIC_DISPATCH(transform_output)(window_, points, output_plane_, filters_, first + i, output,
                                                    epilogue)) {
          is_finite = false;
        }
      }
    });
  }
  if (epilogue.rest) epilogue.rest->run(pool);
  return is_finite;
}

}  // namespace lathe::simd
#endif
