#include "kernels/simd/copy.h"

#include <algorithm>
#include <cstring>

namespace lathe::simd {
namespace {

std::vector<CopyAxis> zip_axes(std::span<const Index> dims, std::span<const Index> from, std::span<const Index> to) {
  std::vector<CopyAxis> axes(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) axes[i] = {dims[i], from[i], to[i]};
  return axes;
}

CopyAxis take(std::vector<CopyAxis>& axes, std::vector<CopyAxis>::iterator axis) {
  const CopyAxis taken = *axis;
  axes.erase(axis);
  return taken;
}

}  // namespace

Copy::Copy(std::span<const Index> dims, std::span<const Index> from_strides, std::span<const Index> to_strides)
    : Copy(zip_axes(dims, from_strides, to_strides)) {}

Copy::Copy(std::vector<CopyAxis> axes) {
  std::erase_if(axes, [](const CopyAxis& axis) { return axis.size == 1; });
  std::ranges::sort(axes, std::greater(), &CopyAxis::to);
  for (const CopyAxis& axis : axes) {
    if (!outer_.empty() && outer_.back().from == axis.from * axis.size && outer_.back().to == axis.to * axis.size) {
      outer_.back() = {outer_.back().size * axis.size, axis.from, axis.to};
    } else {
      outer_.push_back(axis);
    }
  }
  if (!outer_.empty()) columns_ = take(outer_, outer_.end() - 1);
  if (outer_.empty()) return;
  const auto contiguous = std::ranges::find(outer_, 1, &CopyAxis::from);
  const bool transposes = columns_.from != 0 && columns_.from != 1 && contiguous != outer_.end();
  rows_ = take(outer_, transposes ? contiguous : outer_.end() - 1);
}

void Copy::run(const float* from, float* to, ThreadPool& pool) const {
  Index planes = 1;
  for (const CopyAxis& axis : outer_) planes *= axis.size;
  if (planes > 1) {
    pool.for_ranges(planes, rows_.size * columns_.size,
                    [&](Index begin, Index end) { run_planes(from, to, begin, end); });
  } else if (planes == 1) {
    pool.for_ranges(rows_.size, columns_.size, [&](Index begin, Index end) {
      copy_plane(from + (begin * rows_.from), to + (begin * rows_.to), {end - begin, rows_.from, rows_.to}, columns_);
    });
  }
}

void Copy::run_planes(const float* from, float* to, Index begin, Index end) const {
  const CopyAxis& last = outer_.back();
  for (Index plane = begin; plane < end;) {
    Index source = 0;
    Index target = 0;
    Index rest = plane;
    for (size_t i = outer_.size(); i-- > 0; rest /= outer_[i].size) {
      source += rest % outer_[i].size * outer_[i].from;
      target += rest % outer_[i].size * outer_[i].to;
    }
    const Index count = std::min(end - plane, last.size - (plane % last.size));
    for (Index i = 0; i < count; ++i) {
      copy_plane(from + source + (i * last.from), to + target + (i * last.to), rows_, columns_);
    }
    plane += count;
  }
}

void gather(const float* from, float* to, Index outer, Index length, Index inner, std::span<const Index> picks) {
  for (Index i = 0; i < outer; ++i, from += length * inner) {
    for (const Index pick : picks) {
      if (inner == 1) {
        *to = from[pick];
      } else {
        std::memcpy(to, from + (pick * inner), inner * sizeof(float));
      }
      to += inner;
    }
  }
}

}  // namespace lathe::simd
