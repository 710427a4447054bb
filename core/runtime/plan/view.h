// Arrays of floats as a plan sees them: a buffer, and strides into it.
//
// Transposes, slices, broadcasts and most reshapes only make another view. No layout is fixed: a convolution leaves
// its channels last in memory, and whatever follows keeps the order that it finds.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/simd/array.h"

namespace lathe::plan {

using simd::Index;
using simd::Indices;

// Axes, from the outermost in memory to the innermost.
using Order = Indices;

Order row_major(size_t rank);
Order inverse(const Order& order);
// `order` with `axis` moved to its end.
Order with_innermost(Order order, Index axis);

struct ZeroPadded;

struct Buffer {
  bool is_constant() const { return storage.data() != nullptr; }

  Index size = 0;
  float* data = nullptr;  // Null until the program is finished, unless it is constant.
  simd::Array storage;    // A constant's elements.
  Index last_writer = -1;
  Index last_reader = -1;                    // Among the steps that are kept.
  int64_t place = -1;                        // In the workspace.
  std::shared_ptr<const ZeroPadded> padded;  // Set if it is another array with zeros round it.
};

using BufferPtr = std::shared_ptr<Buffer>;

struct View {
  // Over a new buffer, for a step to fill.
  static View allocate(Indices dims, const Order& order);
  static View allocate(const Indices& dims) { return allocate(dims, row_major(dims.size())); }
  static View constant(simd::Array elements, Indices dims);
  static View scalar(float value);

  float* data() const { return buffer->data + offset; }
  bool is_constant() const { return buffer->is_constant(); }
  Index rank() const { return std::ssize(dims); }
  Index count() const { return simd::product_of(dims); }
  // The value of a constant that repeats one element.
  std::optional<float> number() const;
  bool is_broadcast() const;

  // The order of the strides.
  Order order() const;
  // Whether the elements lie one after the other when the axes are taken in this order.
  bool is_dense(const Order& order) const;
  // Whether neighbours along the last axis are neighbours in memory.
  bool has_contiguous_rows() const { return dims.back() == 1 || strides.back() == 1; }

  // Axis i of the result is axis `axes[i]` of this view. Axes that are left out stay at their first position.
  View permuted(const Order& axes) const;
  View sliced(Index axis, Index start, Index length, Index step = 1) const;
  // One position of an axis, without that axis.
  View at(Index axis, Index position) const;
  View with_axis(Index axis) const;
  // Cuts an axis in two, of which the first has `outer` positions.
  View split(Index axis, Index outer) const;
  View broadcast(const Indices& to) const;
  // Nothing if no strides give these elements in row-major order.
  std::optional<View> reshaped(const Indices& to) const;
  // The offset of each element from `data()`, in row-major order.
  Indices offsets() const;

  BufferPtr buffer;
  Index offset = 0;
  Indices dims;
  Indices strides;
};

// The shape that both broadcast to. They must be compatible.
Indices broadcast_dims(const Indices& a, const Indices& b);

struct Stride {
  Index size = 1;
  Index step = 0;

  friend bool operator==(const Stride&, const Stride&) = default;
};

// The fewest nested loops that visit the elements of a view in row-major order, outermost first.
std::vector<Stride> loops_over(const View& view);

}  // namespace lathe::plan
