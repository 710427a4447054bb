#include "kernels/arrange.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/strided.h"
#include "support/error.h"

namespace lathe {
namespace {

// Fills `target` from position `to` with the runs that start at `base + offsets[i]`.
void copy_runs(const Tensor& source, int64_t base, std::span<const int64_t> offsets, int64_t run, Tensor& target,
               int64_t to) {
  if (source.dtype() == DataType::String) {
    for (const int64_t offset : offsets) copy_elements(source, base + offset, target, std::exchange(to, to + run), run);
    return;
  }
  const auto size = static_cast<int64_t>(element_size(source.dtype()));
  const auto length = static_cast<size_t>(run * size);
  const std::byte* from = source.bytes().data() + base * size;
  std::byte* out = target.mutable_bytes().data() + to * size;
  for (const int64_t offset : offsets) {
    // A constant length makes the commonest case a plain move.
    if (length == 4) {
      std::memcpy(out, from + offset * size, 4);
    } else {
      std::memcpy(out, from + offset * size, length);
    }
    out += length;
  }
}

}  // namespace

int64_t count_before(const Tensor& tensor, int64_t axis) {
  return element_count(std::span(tensor.dims()).first(static_cast<size_t>(axis)));
}

int64_t count_from(const Tensor& tensor, int64_t axis) { return count_from(tensor.dims(), axis); }

int64_t checked_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail("index {} is out of range for a size of {}", index, size);
  return index < 0 ? index + size : index;
}

Tensor clone(const Tensor& tensor) { return read_strided(tensor, {0, strides_of(tensor.dims())}, tensor.dims()); }

Tensor filled(const Tensor& value, Ints dims) {
  const Strided everywhere{0, Ints(dims.size(), 0)};
  return read_strided(value, everywhere, std::move(dims));
}

Tensor slice_along(const Tensor& tensor, int64_t axis, int64_t first, int64_t size) {
  Ints dims = tensor.dims();
  dims[axis] = size;
  return read_strided(tensor, {first * count_from(tensor, axis + 1), strides_of(tensor.dims())}, std::move(dims));
}

Tensor element_along(const Tensor& tensor, int64_t axis, int64_t index) {
  Ints dims = tensor.dims();
  dims.erase(dims.begin() + axis);
  return slice_along(tensor, axis, index, 1).reshaped(std::move(dims));
}

Tensor take(const Tensor& tensor, int64_t axis, Ints indices) {
  Ints dims = tensor.dims();
  dims[axis] = std::ssize(indices);
  const int64_t run = count_from(tensor, axis + 1);
  for (int64_t& index : indices) index = checked_index(index, tensor.dim(axis)) * run;
  Tensor result = Tensor::allocate(tensor.dtype(), std::move(dims));
  for (int64_t from = 0, to = 0; to < result.count(); from += tensor.dim(axis) * run, to += result.dim(axis) * run) {
    copy_runs(tensor, from, indices, run, result, to);
  }
  return result;
}

Tensor gather_runs(const Tensor& tensor, std::span<const int64_t> offsets, Ints dims) {
  Tensor result = Tensor::allocate(tensor.dtype(), std::move(dims));
  if (result.count() > 0) copy_runs(tensor, 0, offsets, result.count() / std::ssize(offsets), result, 0);
  return result;
}

Tensor concatenate(std::span<const Tensor> parts, int64_t axis, Ints dims) {
  Tensor result = Tensor::allocate(parts[0].dtype(), std::move(dims));
  const int64_t rows = count_before(result, axis);
  Strided to{0, {count_from(result, axis), 1}};
  for (const Tensor& part : parts) {
    if (part.dtype() != result.dtype()) fail("cannot join {} and {}", parts[0], part);
    if (part.count() == 0) continue;
    const int64_t width = part.count() / rows;
    copy_strided(Ints{rows, width}, part, {0, {width, 1}}, result, to);
    to.offset += width;
  }
  return result;
}

Tensor stack(std::span<const Tensor> parts, int64_t axis) {
  Ints dims = parts[0].dims();
  for (const Tensor& part : parts) {
    if (part.dims() != dims) fail("cannot stack {} and {}", parts[0], part);
  }
  dims.insert(dims.begin() + axis, std::ssize(parts));
  return concatenate(parts, axis, std::move(dims));
}

Tensor place(const Tensor& tensor, std::span<const int64_t> offsets, const Tensor& value, Ints dims) {
  Tensor result = filled(value, std::move(dims));
  Strided from{0, strides_of(tensor.dims())};
  Strided to{0, strides_of(result.dims())};
  Ints overlap;
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t offset = offsets[axis];
    if (offset <= -tensor.dim(axis) || offset >= result.dim(axis)) return result;
    const int64_t first = std::max<int64_t>(offset, 0);
    overlap.push_back(std::min(offset + tensor.dim(axis), result.dim(axis)) - first);
    from.offset += (first - offset) * from.strides[axis];
    to.offset += first * to.strides[axis];
  }
  copy_strided(overlap, tensor, from, result, to);
  return result;
}

}  // namespace lathe
