#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/simd/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/rows.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

// Long sums are split in halves down to this many terms in a lane, which keeps their error small.
constexpr Index kLongestSum = 256;

template <Reduction kReduction>
struct Reducer {
  static HWY_INLINE Vector identity() {
    if (kReduction == Reduction::kSum) return zeros();
    return splat(kReduction == Reduction::kMax ? -kInfinity : kInfinity);
  }

  static HWY_INLINE Vector combine(Vector a, Vector b) {
    if (kReduction == Reduction::kSum) return hn::Add(a, b);
    return kReduction == Reduction::kMax ? maximum(a, b) : minimum(a, b);
  }

  static HWY_INLINE float across_lanes(Vector v) {
    if (kReduction == Reduction::kSum) return hn::ReduceSum(Floats(), v);
    if (!hn::AllFalse(Floats(), hn::IsNaN(v))) return std::numeric_limits<float>::quiet_NaN();
    return kReduction == Reduction::kMax ? hn::ReduceMax(Floats(), v) : hn::ReduceMin(Floats(), v);
  }

  // Reduces `term(i)`, the vector at position i, over a row.
  template <class Term>
  static HWY_INLINE float over(Index count, const Term& term) {
    Vector even = identity();
    Vector odd = identity();
    Index i = 0;
    LATHE_ROLLED for (; i + (2 * kLanes) <= count; i += 2 * kLanes) {
      even = combine(even, term(i));
      odd = combine(odd, term(i + kLanes));
    }
    LATHE_ROLLED for (; i < count; i += kLanes) even = combine(even, first_lanes(term(i), count - i, identity()));
    return across_lanes(combine(even, odd));
  }

  static float row(const float* input, Index count) {
    if (count > kLongestSum * kSlack) {
      const Index half = round_up(count / 2, kLanes);
      return hn::GetLane(combine(splat(row(input, half)), splat(row(input + half, count - half))));
    }
    return over(count, [&](Index i) HWY_ATTR { return load(input + i); });
  }

  // Goes down the rows a band at a time, so that each band is read from the cache.
  static void columns(const float* input, float* output, Index length, Index inner) {
    const Index band = std::max<Index>(32, length / kLongestSum);
    for (Index first = 0; first < length; first += band) {
      const Index rows = std::min(band, length - first);
      LATHE_ROLLED for (Index column = 0; column < inner; column += kLanes) {
        const float* from = input + (first * inner) + column;
        Vector even = rows % 2 == 1 ? load(from + ((rows - 1) * inner)) : identity();
        Vector odd = identity();
        LATHE_ROLLED for (Index i = 0; i + 1 < rows; i += 2) {
          even = combine(even, load(from + (i * inner)));
          odd = combine(odd, load(from + ((i + 1) * inner)));
        }
        store(combine(combine(even, odd), first > 0 ? load(output + column) : identity()), output + column,
              inner - column);
      }
    }
  }

  static void run(const float* input, float* output, Index length, Index inner, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (inner == 1) {
        output[i] = row(input + (i * length), length);
      } else {
        columns(input + (i * length * inner), output + (i * inner), length, inner);
      }
    }
  }
};

using Sum = Reducer<Reduction::kSum>;

template <class Term>
HWY_INLINE void fill_row(float* output, Index count, const Term& term) {
  LATHE_ROLLED for (Index i = 0; i < count; i += kLanes) store(term(i), output + i, count - i);
}

// NaN may be missed here: it reaches the sum anyway.
HWY_INLINE float largest_in(const float* row, Index count) {
  Vector largest = splat(row[0]);
  Index i = 0;
  LATHE_ROLLED for (; i + kLanes <= count; i += kLanes) largest = at_least(largest, load(row + i));
  return hn::ReduceMax(Floats(), at_least(largest, first_lanes(load(row + i), count - i, largest)));
}

}  // namespace

// Each pass covers several rows, as the sums across lanes of one short row would leave the processor waiting.
void softmax_range(const float* input, float* output, Index rows, Index columns) {
  const Index group = std::clamp<Index>(2048 / columns, 1, 16);
  std::array<float, 16> figures{};
  for (Index first = 0; first < rows; first += group) {
    const Index count = std::min(group, rows - first);
    const float* from = input + (first * columns);
    float* to = output + (first * columns);
    for (Index row = 0; row < count; ++row) figures[row] = largest_in(from + (row * columns), columns);
    for (Index row = 0; row < count; ++row) {
      const Vector largest = splat(figures[row]);
      const Index start = row * columns;
      figures[row] = Sum::over(columns, [&](Index i) HWY_ATTR {
        const Vector term = two_to(hn::Mul(hn::Sub(load(from + start + i), largest), splat(kLog2E)));
        store(term, to + start + i, columns - i);
        return term;
      });
    }
    for (Index row = 0; row < count; ++row) {
      const Vector factor = splat(1 / figures[row]);
      float* terms = to + (row * columns);
      fill_row(terms, columns, [&](Index i) HWY_ATTR { return hn::Mul(load(terms + i), factor); });
    }
  }
}

void normalize_range(const Normalization& how, const float* input, float* output, Index rows) {
  const Index columns = how.columns;
  const auto count = static_cast<float>(columns);
  const float* scale = how.scale;
  const float* bias = how.bias;
  for (Index row = 0; row < rows; ++row, input += columns, output += columns) {
    const Vector mean = splat(how.centers ? Sum::row(input, columns) / count : 0);
    const auto centered = [&](Index i) HWY_ATTR { return hn::Sub(load(input + i), mean); };
    const float squares = Sum::over(columns, [&](Index i) HWY_ATTR { return hn::Mul(centered(i), centered(i)); });
    const Vector factor = splat(1 / std::sqrt((squares / count) + how.epsilon));
    fill_row(output, columns, [&](Index i) HWY_ATTR {
      const Vector normal = hn::Mul(centered(i), factor);
      const Vector scaled = scale ? hn::Mul(normal, load(scale + i)) : normal;
      return bias ? hn::Add(scaled, load(bias + i)) : scaled;
    });
  }
}

void widen_range(const float* input, Index count, float* range) {
  Vector low = zeros();
  Vector high = zeros();
  const auto take = [&](Vector value) HWY_ATTR {
    low = at_most(low, value);
    high = at_least(high, value);
  };
  Index i = 0;
  LATHE_ROLLED for (; i + kLanes <= count; i += kLanes) take(load(input + i));
  take(first_lanes(load(input + i), count - i, zeros()));
  range[0] = hn::ReduceMin(Floats(), low);
  range[1] = hn::ReduceMax(Floats(), high);
}

void blend(const float* input, std::span<const WeightedRow> rows, float* output, Index columns) {
  fill_row(output, columns, [&](Index i) HWY_ATTR {
    Vector sum = zeros();
    LATHE_ROLLED for (const WeightedRow& row : rows) sum =
        hn::MulAdd(splat(row.weight), load(input + row.offset + i), sum);
    return sum;
  });
}

void reduce_range(Reduction reduction, const float* input, float* output, Index length, Index inner, Index begin,
                  Index end) {
  switch (reduction) {
    case Reduction::kSum: Sum::run(input, output, length, inner, begin, end); break;
    case Reduction::kMax: Reducer<Reduction::kMax>::run(input, output, length, inner, begin, end); break;
    case Reduction::kMin: Reducer<Reduction::kMin>::run(input, output, length, inner, begin, end); break;
  }
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(softmax_range);
HWY_EXPORT(normalize_range);
HWY_EXPORT(reduce_range);
HWY_EXPORT(widen_range);
HWY_EXPORT(blend);

void blend_rows(const float* input, std::span<const WeightedRow> rows, float* output, Index columns) {
  HWY_DYNAMIC_DISPATCH(blend)(input, rows, output, columns);
}

void find_range(const float* input, Index count, float* range) {
  HWY_DYNAMIC_DISPATCH(widen_range)(input, count, range);
}

void softmax_rows(const float* input, float* output, Index rows, Index columns, ThreadPool& pool) {
  pool.for_ranges(rows, 4 * columns, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(softmax_range)(input + (begin * columns), output + (begin * columns), end - begin, columns);
  });
}

void normalize_rows(const Normalization& how, const float* input, float* output, Index rows, ThreadPool& pool) {
  pool.for_ranges(rows, 2 * how.columns, [&](Index begin, Index end) {
    const Index offset = begin * how.columns;
    HWY_DYNAMIC_DISPATCH(normalize_range)(how, input + offset, output + offset, end - begin);
  });
}

void reduce(Reduction reduction, const float* input, float* output, Index outer, Index length, Index inner,
            ThreadPool& pool) {
  pool.for_ranges(outer, length * inner, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(reduce_range)(reduction, input, output, length, inner, begin, end);
  });
}

}  // namespace lathe::simd
#endif
