#include "kernels/strided.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/error.h"

namespace lathe {
namespace {

struct Axis {
  int64_t size;
  int64_t from;
  int64_t to;
};

// Drops axes of size 1 and merges neighbours that are contiguous on both sides. At least two axes remain.
std::vector<Axis> merged_axes(std::span<const int64_t> dims, const Ints& from, const Ints& to) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 1) continue;
    Axis axis{dims[i], from[i], to[i]};
    if (!axes.empty() && axes.back().from == axis.from * axis.size && axes.back().to == axis.to * axis.size) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  while (axes.size() < 2) axes.insert(axes.begin(), {1, 0, 0});
  return axes;
}

constexpr int64_t kTile = 16;

template <class T>
void copy_tile(const T* from, T* to, const Axis rows, const Axis columns) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (rows.size == kTile && columns.size == kTile && rows.from == 1 && columns.to == 1) {
      // Lines that lie a power of two apart evict each other, so each is read once, into a buffer.
      std::array<std::array<T, kTile>, kTile> tile;
      for (int64_t c = 0; c < kTile; ++c) {
        for (int64_t r = 0; r < kTile; ++r) tile[c][r] = from[c * columns.from + r];
      }
      for (int64_t r = 0; r < kTile; ++r) {
        for (int64_t c = 0; c < kTile; ++c) to[r * rows.to + c] = tile[c][r];
      }
      return;
    }
  }
  for (int64_t r = 0; r < rows.size; ++r) {
    for (int64_t c = 0; c < columns.size; ++c)
      to[r * rows.to + c * columns.to] = from[r * rows.from + c * columns.from];
  }
}

// Goes tile by tile, so that a transposing copy uses whole cache lines on both sides.
template <class T>
void copy_plane(const T* from, T* to, const Axis rows, const Axis columns) {
  if (columns.from == 1 && columns.to == 1) {
    for (int64_t r = 0; r < rows.size; ++r) std::copy_n(from + r * rows.from, columns.size, to + r * rows.to);
    return;
  }
  // Within a band, the tiles that share pages of the source follow one another.
  constexpr int64_t kBand = 16 * kTile;
  for (int64_t band = 0; band < rows.size; band += kBand) {
    for (int64_t c = 0; c < columns.size; c += kTile) {
      for (int64_t r = band; r < std::min(band + kBand, rows.size); r += kTile) {
        copy_tile(from + r * rows.from + c * columns.from, to + r * rows.to + c * columns.to,
                  {std::min(kTile, rows.size - r), rows.from, rows.to},
                  {std::min(kTile, columns.size - c), columns.from, columns.to});
      }
    }
  }
}

template <class T>
void copy_axes(const T* from, T* to, std::span<const Axis> axes) {
  if (axes.size() == 2) return copy_plane(from, to, axes[0], axes[1]);
  for (int64_t i = 0; i < axes[0].size; ++i) copy_axes(from + i * axes[0].from, to + i * axes[0].to, axes.subspan(1));
}

void require_within(const Tensor& tensor, std::span<const int64_t> dims, const Strided& view) {
  LATHE_ASSERT(view.strides.size() == dims.size());
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (size_t i = 0; i < dims.size(); ++i) (view.strides[i] < 0 ? first : last) += (dims[i] - 1) * view.strides[i];
  LATHE_ASSERT(first >= 0 && last < tensor.count());
}

}  // namespace

Ints strides_of(std::span<const int64_t> dims) {
  Ints strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

Ints broadcast_strides(std::span<const int64_t> dims, int64_t rank) {
  Ints strides = strides_of(dims);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), static_cast<size_t>(rank) - dims.size(), 0);
  return strides;
}

bool next_index(std::span<int64_t> index, std::span<const int64_t> dims) {
  for (size_t i = index.size(); i-- > 0;) {
    if (++index[i] < dims[i]) return true;
    index[i] = 0;
  }
  return false;
}

void copy_strided(std::span<const int64_t> dims, const Tensor& source, const Strided& from, Tensor& target,
                  const Strided& to) {
  LATHE_ASSERT(source.dtype() == target.dtype());
  if (element_count(dims) == 0) return;
  require_within(source, dims, from);
  require_within(target, dims, to);
  std::vector<Axis> axes = merged_axes(dims, from.strides, to.strides);
  // The axis along which the source is contiguous joins the last one in the tiles.
  const auto contiguous = std::find_if(axes.begin(), axes.end() - 1, [](const Axis& a) { return a.from == 1; });
  if (contiguous != axes.end() - 1) std::rotate(contiguous, contiguous + 1, axes.end() - 1);

  const auto copy = [&]<class T>(T) {
    copy_axes(source.values<T>().data() + from.offset, target.mutable_values<T>().data() + to.offset, axes);
  };
  if (source.dtype() == DataType::String) {
    return copy_axes(source.strings().data() + from.offset, target.mutable_strings().data() + to.offset, axes);
  }
  switch (element_size(source.dtype())) {
    case 1: return copy(uint8_t{});
    case 2: return copy(uint16_t{});
    case 4: return copy(uint32_t{});
    case 8: return copy(uint64_t{});
    default: return copy(std::array<uint64_t, 2>{});
  }
}

Tensor read_strided(const Tensor& source, const Strided& from, Ints dims) {
  Tensor result = Tensor::allocate(source.dtype(), std::move(dims));
  copy_strided(result.dims(), source.loaded(), from, result, {0, strides_of(result.dims())});
  return result;
}

void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count) {
  LATHE_ASSERT(source.dtype() == target.dtype() && from >= 0 && to >= 0);
  LATHE_ASSERT(from + count <= source.count() && to + count <= target.count());
  if (source.dtype() == DataType::String) {
    std::copy_n(source.strings().begin() + from, count, target.mutable_strings().begin() + to);
  } else {
    const auto size = static_cast<int64_t>(element_size(source.dtype()));
    std::copy_n(source.bytes().data() + from * size, count * size, target.mutable_bytes().data() + to * size);
  }
}

Tensor broadcast_to(const Tensor& tensor, Ints dims) {
  if (element_count(dims) == tensor.count()) return tensor.reshaped(std::move(dims));
  const Strided from{0, broadcast_strides(tensor.dims(), std::ssize(dims))};
  return read_strided(tensor, from, std::move(dims));
}

Tensor transpose(const Tensor& tensor, std::span<const int64_t> perm) {
  return read_strided(tensor, {0, permuted(strides_of(tensor.dims()), perm)}, permuted(tensor.dims(), perm));
}

Tensor lazy_transpose(const Tensor& tensor, std::span<const int64_t> perm) {
  constexpr uint64_t kBandBytes = 1 << 22;
  if (tensor.dtype() == DataType::String || tensor.stored_size() <= 4096) return transpose(tensor, perm);
  const Ints dims = permuted(tensor.dims(), perm);
  const Ints strides = permuted(strides_of(tensor.dims()), perm);
  Recipe recipe{.compute = [=] { return read_strided(tensor, {0, strides}, dims); },
                .steps = tensor.recipe_steps() + 1};
  if (tensor.stored_size() > kBandBytes && bit_width(tensor.dtype()) >= 8) {
    recipe.stream = [=](Sink& sink) {
      const Tensor source = tensor.loaded();
      const auto rows = std::max<int64_t>(16, kBandBytes / (tensor.stored_size() / dims[0]));
      for (int64_t row = 0; row < dims[0]; row += rows) {
        Ints band = dims;
        band[0] = std::min(rows, dims[0] - row);
        read_strided(source, {row * strides[0], strides}, band).write_to(sink);
      }
    };
  }
  return Tensor::from_recipe(tensor.dtype(), dims, std::move(recipe));
}

}  // namespace lathe
