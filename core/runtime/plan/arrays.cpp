#include "runtime/plan/arrays.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/copy.h"

namespace lathe::plan {

struct ZeroPadded {
  View whole;
  View inside;
  Margins margins;
};

namespace {

// A dense array as [outer, length, inner], where the axes from `first` to `last` of `order` make up the length.
struct Sections {
  Sections(const View& x, const Order& order, Index first, Index last) {
    for (Index i = 0; i < x.rank(); ++i) (i < first ? outer : i <= last ? length : inner) *= x.dims[order[i]];
  }

  Index outer = 1;
  Index length = 1;
  Index inner = 1;
};

Index place_of(Index axis, const Order& order) { return std::ranges::find(order, axis) - order.begin(); }

}  // namespace

View reshape(Program& program, const View& x, const Indices& dims) {
  const std::optional<View> view = x.reshaped(dims);
  return view ? *view : *program.dense(x).reshaped(dims);
}

View concat(Program& program, const std::vector<View>& parts, Index axis) {
  if (parts.size() == 1) return parts[0];
  Indices dims = parts[0].dims;
  dims[axis] = 0;
  for (const View& part : parts) dims[axis] += part.dims[axis];
  const auto weight = [](const View& part) { return std::pair(!part.is_constant(), part.count()); };
  const View result = View::allocate(dims, std::ranges::max_element(parts, {}, weight)->order());
  Index start = 0;
  for (const View& part : parts) {
    program.copy(part, result.sliced(axis, start, part.dims[axis]));
    start += part.dims[axis];
  }
  return result;
}

View gather(Program& program, const View& x, Index axis, Indices picks) {
  const Index step = picks.size() > 1 ? picks[1] - picks[0] : 1;
  if (std::ranges::adjacent_find(picks, [&](Index a, Index b) { return b - a != step; }) == picks.end()) {
    return x.sliced(axis, picks[0], std::ssize(picks), step);
  }
  const Order order = x.order();
  const View source = program.arrange(x, order);
  const Sections sections(x, order, place_of(axis, order), place_of(axis, order));
  Indices dims = x.dims;
  dims[axis] = std::ssize(picks);
  const View result = View::allocate(dims, order);
  program.compute({source}, result, [=, picks = std::move(picks)] {
    simd::gather(source.data(), result.data(), sections.outer, sections.length, sections.inner, picks);
  });
  return result;
}

bool Margins::is_none() const {
  return std::ranges::count(before, 0) + std::ranges::count(after, 0) == 2 * std::ssize(before);
}

View pad(Program& program, const View& x, const Margins& margins, float value, const Order& order) {
  if (margins.is_none()) return x;
  Indices dims = x.dims;
  for (Index axis = 0; axis < x.rank(); ++axis) dims[axis] += margins.before[axis] + margins.after[axis];
  const View result = View::allocate(dims, order);
  const View filler = View::scalar(value);
  View inside = result;
  for (const Index axis : order) {
    program.copy(filler, inside.sliced(axis, 0, margins.before[axis]));
    program.copy(filler, inside.sliced(axis, dims[axis] - margins.after[axis], margins.after[axis]));
    inside = inside.sliced(axis, margins.before[axis], x.dims[axis]);
  }
  program.copy(x, inside);
  if (value == 0) {
    result.buffer->padded = std::make_shared<ZeroPadded>(View{nullptr, 0, dims, result.strides}, x, margins);
  }
  return result;
}

View strip_zeros(const View& x, Margins& margins) {
  const ZeroPadded* padded = x.buffer->padded.get();
  if (!padded || x.offset != 0 || x.count() != x.buffer->size) return x;
  const View& whole = padded->whole;
  View inside{padded->inside.buffer, padded->inside.offset, x.dims, Indices(x.rank())};
  Margins sum = margins;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (x.dims[axis] == 1) continue;
    Index same = 0;
    while (same < whole.rank() && (whole.dims[same] != x.dims[axis] || whole.strides[same] != x.strides[axis])) ++same;
    if (same == whole.rank()) return x;
    inside.dims[axis] = padded->inside.dims[same];
    inside.strides[axis] = padded->inside.strides[same];
    sum.before[axis] += padded->margins.before[same];
    sum.after[axis] += padded->margins.after[same];
  }
  margins = std::move(sum);
  return inside;
}

View reduce(Program& program, simd::Reduction reduction, const View& x, const Indices& axes) {
  const auto is_reduced = [&](Index axis) { return x.dims[axis] > 1 && std::ranges::contains(axes, axis); };
  Order order = x.order();
  const auto first = std::ranges::find_if(order, is_reduced);
  if (first == order.end()) return x;
  // The reduced axes are brought together, which moves nothing if only axes of one position lie between them.
  const auto kept = std::stable_partition(first, order.end(), is_reduced);
  const Sections sections(x, order, first - order.begin(), kept - order.begin() - 1);
  const View source = program.arrange(x, order);
  Indices dims = x.dims;
  for (const Index axis : axes) dims[axis] = 1;
  const View result = View::allocate(dims, order);
  program.compute({source}, result, [=, &pool = program.pool()] {
    simd::reduce(reduction, source.data(), result.data(), sections.outer, sections.length, sections.inner, pool);
  });
  return result;
}

View mean(Program& program, const View& x, const Indices& axes) {
  const View sum = reduce(program, simd::Reduction::kSum, x, axes);
  const Index terms = x.count() / sum.count();
  return program.map(Code::kDiv, {sum, View::scalar(static_cast<float>(terms))});
}

View softmax(Program& program, const View& x, Index axis) {
  const Order order = with_innermost(x.order(), axis);
  const View source = program.arrange(x, order);
  const View result = View::allocate(x.dims, order);
  program.compute({source}, result, [=, columns = x.dims[axis], &pool = program.pool()] {
    simd::softmax_rows(source.data(), result.data(), result.buffer->size / columns, columns, pool);
  });
  return result;
}

}  // namespace lathe::plan
