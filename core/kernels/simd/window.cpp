#include <algorithm>

#include "kernels/simd/window.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/window.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

// The taps of a window that lie between two positions of the input.
struct Taps {
  Taps(const WindowAxis& axis, Index position, Index low, Index high) : end(axis.kernel) {
    while (begin < end && axis.source(position, begin) < low) ++begin;
    while (begin < end && axis.source(position, end - 1) >= high) --end;
  }
  Taps(const WindowAxis& axis, Index position) : Taps(axis, position, 0, axis.input) {}

  Index count() const { return end - begin; }

  Index begin = 0;
  Index end;
};

// One line of the output of a depthwise convolution, a few neighbouring pixels at a time, so that each load of the
// input serves up to `kWidth` of them. A width of 1 stands for any kernel, stride and dilation.
template <int kWidth, int kStride>
class DepthwiseLine {
 public:
  static void run(const Window& window, const float* input, const float* weights, float* output,
                  const Epilogue& epilogue, Index line) {
    const WindowAxis x = window.x;
    const Index channels = window.channels;
    const Index y = line % window.y.output;
    const Taps rows(window.y, y);
    const Index line_size = x.input * channels;
    const Index first_row = (line / window.y.output * window.y.input) + window.y.source(y, rows.begin);
    for (Index pixel = 0; pixel < x.output; pixel += kPixels) {
      LATHE_ROLLED for (Index c = 0; c < channels; c += kLanes) {
        DepthwiseLine tile;
        tile.update([](Vector, int) HWY_ATTR { return zeros(); });
        Index source = (first_row * line_size) + c;
        const float* taps = weights + (rows.begin * x.kernel * channels) + c;
        LATHE_ROLLED for (Index row = rows.count(); row > 0; --row, source += window.y.dilation * line_size) {
          LATHE_ROLLED for (Index tap = 0; tap < (kWidth > 1 ? 1 : x.kernel); ++tap, taps += kWidth * channels) {
            tile.add_taps(x, channels, input + source, x.source(pixel, tap), taps);
          }
        }
        const Index offset = (((line * x.output) + pixel) * channels) + c;
        tile.finish(epilogue, c, offset, channels, x.output - pixel, output);
      }
    }
  }

 private:
  static constexpr int kPixels = kManyRegisters || kWidth < 5 ? 8 : 4;

  template <class Function>
  HWY_INLINE void update(const Function& function) {
    LATHE_UNROLL for (int i = 0; i < kPixels; ++i) sums_[i] = function(sums_[i], i);
  }

  HWY_INLINE void add_taps(const WindowAxis& x, Index channels, const float* line, Index column, const float* taps) {
    Vector weights[kWidth];
    LATHE_UNROLL for (int tap = 0; tap < kWidth; ++tap) weights[tap] = load(taps + (tap * channels));
    const Index step = kWidth > 1 ? 1 : x.stride;
    Index offset = column * channels;
    LATHE_UNROLL for (int i = 0; i < ((kPixels - 1) * kStride) + kWidth; ++i) {
      if (HWY_LIKELY(x.holds(column + (i * step)))) {
        const Vector value = load(line + offset);
        update([&](Vector sum, int pixel) HWY_ATTR {
          const int tap = i - (pixel * kStride);
          return tap >= 0 && tap < kWidth ? hn::MulAdd(value, weights[tap], sum) : sum;
        });
      }
      offset += step * channels;
    }
  }

  HWY_INLINE void finish(const Epilogue& epilogue, Index c, Index offset, Index channels, Index pixels, float* output) {
    if (epilogue.scale) update([&](Vector sum, int) HWY_ATTR { return hn::Mul(sum, load(epilogue.scale + c)); });
    if (epilogue.bias) update([&](Vector sum, int) HWY_ATTR { return hn::Add(sum, load(epilogue.bias + c)); });
    if (epilogue.residual) {
      update([&](Vector sum, int i) HWY_ATTR {
        return i < pixels ? hn::Add(sum, load(epilogue.residual + offset + (i * channels))) : sum;
      });
    }
    if (epilogue.clamps()) update([&](Vector sum, int) HWY_ATTR { return clamp(sum, epilogue.low, epilogue.high); });
    LATHE_UNROLL for (int i = 0; i < kPixels; ++i) {
      if (i < pixels) store(sums_[i], output + offset + (i * channels), channels - c);
    }
  }

  Vector sums_[kPixels];
};

auto depthwise_line_for(const WindowAxis& x) {
  if (x.dilation == 1 && x.stride <= 2) {
    if (x.kernel == 3) return x.stride == 1 ? DepthwiseLine<3, 1>::run : DepthwiseLine<3, 2>::run;
    if (x.kernel == 5) return x.stride == 1 ? DepthwiseLine<5, 1>::run : DepthwiseLine<5, 2>::run;
    if (x.kernel == 7 && x.stride == 1) return DepthwiseLine<7, 1>::run;
  }
  return DepthwiseLine<1, 1>::run;
}

template <bool kIsMax>
void pool_pixel(const Window& window, const float* first, Index rows, Index columns, float divisor, float* output) {
  const Index channels = window.channels;
  const Index row_step = window.y.dilation * window.x.input * channels;
  const Index column_step = window.x.dilation * channels;
  LATHE_ROLLED for (Index c = 0; c < channels; c += kLanes) {
    Vector result = kIsMax ? splat(-kInfinity) : zeros();
    auto only_nan = hn::FirstN(Floats(), kLanes);
    LATHE_ROLLED for (Index row = 0; row < rows; ++row) {
      LATHE_ROLLED for (Index column = 0; column < columns; ++column) {
        const Vector value = load(first + (row * row_step) + (column * column_step) + c);
        result = kIsMax ? at_least(result, value) : hn::Add(result, value);
        only_nan = hn::And(only_nan, hn::IsNaN(value));
      }
    }
    store(kIsMax ? hn::IfThenElse(only_nan, hn::NaN(Floats()), result) : hn::Div(result, splat(divisor)), output + c,
          channels - c);
  }
}

Index taps_with_pads(const WindowAxis& axis, Index position) {
  return Taps(axis, position, -axis.pad_begin, axis.input + axis.pad_end).count();
}

}  // namespace

void depthwise_lines(const Window& window, const float* input, const float* weights, float* output,
                     const Epilogue& epilogue, Index begin, Index end) {
  const auto run = depthwise_line_for(window.x);
  for (Index line = begin; line < end; ++line) {
    run(window, input, weights, output, epilogue, line);
    if (epilogue.rest) epilogue.rest->run({line * window.x.output, window.x.output, 0, window.channels});
  }
}

void pool_line(const Window& window, Pooling pooling, const float* input, float* output, Index line) {
  const Index y = line % window.y.output;
  const Taps rows(window.y, y);
  const Index first_row = (line / window.y.output * window.y.input) + window.y.source(y, rows.begin);
  for (Index x = 0; x < window.x.output; ++x) {
    const Taps columns(window.x, x);
    const Index count = rows.count() * columns.count();
    const Index first = count > 0 ? (first_row * window.x.input) + window.x.source(x, columns.begin) : 0;
    const Index divisor =
        pooling == Pooling::kAverageWithPads ? taps_with_pads(window.y, y) * taps_with_pads(window.x, x) : count;
    (pooling == Pooling::kMax ? pool_pixel<true>
                              : pool_pixel<false>)(window, input + (first * window.channels), rows.count(),
                                                   columns.count(), static_cast<float>(std::max<Index>(divisor, 1)),
                                                   output + (((line * window.x.output) + x) * window.channels));
  }
}

void add_taps_to_line(const Window& window, const float* taps, float* image, Index line) {
  const auto& [batch, channels, y, x] = window;
  float* target = image + (line * x.input * channels);
  std::fill_n(target, x.input * channels, 0);
  for (Index row_tap = 0; row_tap < y.kernel; ++row_tap) {
    const Index distance = (line % y.input) - y.source(0, row_tap);
    if (distance < 0 || distance % y.stride != 0 || distance / y.stride >= y.output) continue;
    const Index row = (line / y.input * y.output) + (distance / y.stride);
    for (Index column = 0; column < x.output; ++column) {
      const Taps columns(x, column);
      for (Index tap = columns.begin; tap < columns.end; ++tap) {
        const float* from =
            taps + (((((((row * x.output) + column) * y.kernel) + row_tap) * x.kernel) + tap) * channels);
        float* to = target + (x.source(column, tap) * channels);
        LATHE_ROLLED for (Index c = 0; c < channels; c += kLanes) {
          store(hn::Add(load(to + c), load(from + c)), to + c, channels - c);
        }
      }
    }
  }
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(depthwise_lines);
HWY_EXPORT(pool_line);
HWY_EXPORT(add_taps_to_line);

void convolve_depthwise(const Window& window, const float* input, const float* weights, float* output,
                        const Epilogue& epilogue, ThreadPool& pool) {
  pool.for_ranges(window.batch * window.y.output, window.x.output * window.channels, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(depthwise_lines)(window, input, weights, output, epilogue, begin, end);
  });
}

void pool_windows(const Window& window, Pooling pooling, const float* input, float* output, ThreadPool& pool) {
  pool.for_ranges(window.batch * window.y.output, window.x.output * window.channels, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) HWY_DYNAMIC_DISPATCH(pool_line)(window, pooling, input, output, line);
  });
}

void add_taps(const Window& window, const float* taps, float* image, ThreadPool& pool) {
  pool.for_ranges(window.batch * window.y.input, window.x.input * window.channels, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) HWY_DYNAMIC_DISPATCH(add_taps_to_line)(window, taps, image, line);
  });
}

}  // namespace lathe::simd
#endif
