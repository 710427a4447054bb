// The inner loops of a strided copy.
#include <algorithm>
#include <utility>

#include "kernels/simd/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/copy_plane.cpp"
#include "hwy/foreach_target.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lathe::simd::HWY_NAMESPACE {
namespace {

template <bool kRepeats>
void copy_rows(const float* from, float* to, CopyAxis rows, Index columns) {
  const Index whole = columns & -kLanes;
  LATHE_ROLLED for (Index row = 0; row < rows.size; ++row) {
    const float* source = from + (row * rows.from);
    float* target = to + (row * rows.to);
    const Vector first = splat(*source);
    LATHE_ROLLED for (Index i = 0; i < whole; i += kLanes) store(kRepeats ? first : load(source + i), target + i);
    if (whole < columns) store(kRepeats ? first : load(source + whole), target + whole, columns - whole);
  }
}

void copy_elements(const float* from, float* to, CopyAxis rows, CopyAxis columns) {
  if (columns.size < 4) std::swap(rows, columns);
  for (Index row = 0; row < rows.size; ++row) {
    LATHE_ROLLED for (Index i = 0; i < columns.size; ++i) {
      to[(row * rows.to) + (i * columns.to)] = from[(row * rows.from) + (i * columns.from)];
    }
  }
}

// Transposes 4 rows of the target by up to 4 columns.
HWY_INLINE void transpose_square(const float* from, Index from_stride, float* to, Index to_stride, Index columns) {
  const hn::FixedTag<float, 4> four;
  const auto a = hn::LoadU(four, from);
  const auto b = hn::LoadU(four, from + from_stride);
  const auto c = columns > 2 ? hn::LoadU(four, from + (2 * from_stride)) : a;
  const auto d = columns > 3 ? hn::LoadU(four, from + (3 * from_stride)) : a;
  const auto ac_low = hn::InterleaveLower(four, a, c);
  const auto ac_high = hn::InterleaveUpper(four, a, c);
  const auto bd_low = hn::InterleaveLower(four, b, d);
  const auto bd_high = hn::InterleaveUpper(four, b, d);
  hn::StoreN(hn::InterleaveLower(four, ac_low, bd_low), four, to, columns);
  hn::StoreN(hn::InterleaveUpper(four, ac_low, bd_low), four, to + to_stride, columns);
  hn::StoreN(hn::InterleaveLower(four, ac_high, bd_high), four, to + (2 * to_stride), columns);
  hn::StoreN(hn::InterleaveUpper(four, ac_high, bd_high), four, to + (3 * to_stride), columns);
}

// Strips of 16 rows use whole cache lines of the source.
void transpose(const float* from, float* to, CopyAxis rows, CopyAxis columns) {
  constexpr Index kStrip = 16;
  const Index whole_rows = rows.size & -4;
  for (Index strip = 0; strip < whole_rows; strip += kStrip) {
    const Index end = std::min(strip + kStrip, whole_rows);
    for (Index column = 0; column < columns.size; column += 4) {
      const Index width = columns.size - column;
      LATHE_ROLLED for (Index row = strip; row < end; row += 4) {
        const float* source = from + row + (column * columns.from);
        float* target = to + (row * rows.to) + column;
        if (width >= 4) {
          transpose_square(source, columns.from, target, rows.to, 4);
        } else if (width >= 2) {
          transpose_square(source, columns.from, target, rows.to, width);
        } else {
          for (Index i = 0; i < 4; ++i) target[i * rows.to] = source[i];
        }
      }
    }
  }
  copy_elements(from + whole_rows, to + (whole_rows * rows.to), {rows.size - whole_rows, 1, rows.to}, columns);
}

}  // namespace

void copy_matrix(const float* from, float* to, const CopyAxis& rows, const CopyAxis& columns) {
  if (columns.size == 0) return;
  if (columns.to == 1 && columns.from == 1) {
    copy_rows<false>(from, to, rows, columns.size);
  } else if (columns.to == 1 && columns.from == 0) {
    copy_rows<true>(from, to, rows, columns.size);
  } else if (columns.to == 1 && rows.from == 1) {
    transpose(from, to, rows, columns);
  } else {
    copy_elements(from, to, rows, columns);
  }
}

}  // namespace lathe::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lathe::simd {

HWY_EXPORT(copy_matrix);
void copy_plane(const float* from, float* to, CopyAxis rows, CopyAxis columns) {
  HWY_DYNAMIC_DISPATCH(copy_matrix)(from, to, rows, columns);
}

}  // namespace lathe::simd
#endif
