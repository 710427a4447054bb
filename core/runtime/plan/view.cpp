#include "runtime/plan/view.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "support/bytes.h"

namespace lathe::plan {

Order row_major(size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order inverse(const Order& order) {
  Order result(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) result[order[i]] = i;
  return result;
}

Order with_innermost(Order order, Index axis) {
  std::erase(order, axis);
  order.push_back(axis);
  return order;
}

View View::allocate(Indices dims, const Order& order) {
  View view{.buffer = std::make_shared<Buffer>(), .dims = std::move(dims), .strides = Indices(order.size())};
  uint64_t size = 1;
  for (size_t i = order.size(); i-- > 0;) {
    view.strides[order[i]] = static_cast<Index>(size);
    size *= view.dims[order[i]];
    addressable(size * sizeof(float));
  }
  view.buffer->size = static_cast<Index>(size);
  return view;
}

View View::constant(simd::Array elements, Indices dims) {
  View view = allocate(std::move(dims));
  view.buffer->data = elements.data();
  view.buffer->storage = std::move(elements);
  return view;
}

View View::scalar(float value) { return constant(simd::Array(std::span(&value, 1)), {}); }

std::optional<float> View::number() const {
  for (Index axis = 0; axis < rank(); ++axis) {
    if (dims[axis] > 1 && strides[axis] != 0) return std::nullopt;
  }
  return is_constant() ? std::optional(*data()) : std::nullopt;
}

bool View::is_broadcast() const {
  for (Index axis = 0; axis < rank(); ++axis) {
    if (dims[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

// Axes with one position, or one element, keep their places.
Order View::order() const {
  Order order = row_major(dims.size());
  const auto is_placed = [&](Index axis) { return dims[axis] > 1 && strides[axis] != 0; };
  Order placed = order;
  std::erase_if(placed, std::not_fn(is_placed));
  std::ranges::stable_sort(placed, std::greater(), [&](Index axis) { return std::abs(strides[axis]); });
  auto next = placed.begin();
  for (Index& axis : order) {
    if (is_placed(axis)) axis = *next++;
  }
  return order;
}

bool View::is_dense(const Order& order) const {
  const std::vector<Stride> loops = loops_over(permuted(order));
  return loops.empty() || (loops.size() == 1 && loops[0].step == 1);
}

View View::permuted(const Order& axes) const {
  View result{buffer, offset, Indices(axes.size()), Indices(axes.size())};
  for (size_t i = 0; i < axes.size(); ++i) {
    result.dims[i] = dims[axes[i]];
    result.strides[i] = strides[axes[i]];
  }
  return result;
}

View View::sliced(Index axis, Index start, Index length, Index step) const {
  View result = *this;
  result.offset += start * strides[axis];
  result.dims[axis] = length;
  if (length > 1) result.strides[axis] *= step;
  return result;
}

View View::at(Index axis, Index position) const {
  View result = sliced(axis, position, 1);
  result.dims.erase(result.dims.begin() + axis);
  result.strides.erase(result.strides.begin() + axis);
  return result;
}

View View::with_axis(Index axis) const {
  View result = *this;
  result.dims.insert(result.dims.begin() + axis, 1);
  result.strides.insert(result.strides.begin() + axis, 0);
  return result;
}

View View::split(Index axis, Index outer) const {
  View result = with_axis(axis);
  result.dims[axis] = outer;
  result.dims[axis + 1] = dims[axis] / outer;
  result.strides[axis] = strides[axis] * result.dims[axis + 1];
  return result;
}

View View::broadcast(const Indices& to) const {
  View result{buffer, offset, to, Indices(to.size())};
  for (size_t i = 1; i <= dims.size(); ++i) {
    if (dims[dims.size() - i] != 1) result.strides[to.size() - i] = strides[dims.size() - i];
  }
  return result;
}

std::optional<View> View::reshaped(const Indices& to) const {
  std::vector<Stride> loops = loops_over(*this);
  View result{buffer, offset, to, Indices(to.size())};
  for (size_t axis = to.size(); axis-- > 0;) {
    if (to[axis] == 1) continue;
    Stride& loop = loops.back();
    if (loop.size % to[axis] != 0) return std::nullopt;
    result.strides[axis] = loop.step;
    loop = {loop.size / to[axis], loop.step * to[axis]};
    if (loop.size == 1) loops.pop_back();
  }
  return result;
}

Indices View::offsets() const {
  Indices all{0};
  for (const Stride& loop : loops_over(*this)) {
    Indices finer;
    finer.reserve(all.size() * loop.size);
    for (const Index start : all) {
      for (Index i = 0; i < loop.size; ++i) finer.push_back(start + (i * loop.step));
    }
    all = std::move(finer);
  }
  return all;
}

Indices broadcast_dims(const Indices& a, const Indices& b) {
  if (a.size() < b.size()) return broadcast_dims(b, a);
  Indices dims = a;
  for (size_t i = 1; i <= b.size(); ++i) dims[a.size() - i] = std::max(a[a.size() - i], b[b.size() - i]);
  return dims;
}

std::vector<Stride> loops_over(const View& view) {
  std::vector<Stride> loops;
  for (Index axis = 0; axis < view.rank(); ++axis) {
    const Stride loop{view.dims[axis], view.strides[axis]};
    if (loop.size == 1) continue;
    if (!loops.empty() && loops.back().step == loop.size * loop.step) {
      loops.back() = {loops.back().size * loop.size, loop.step};
    } else {
      loops.push_back(loop);
    }
  }
  return loops;
}

}  // namespace lathe::plan
