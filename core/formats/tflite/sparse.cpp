// A sparse tensor is a tree with a level for each axis, in an order of its choosing. An axis may be cut into blocks,
// which adds a level for the place within a block. At a dense level each node has all its children; at a compressed
// level, node `n` has those from `indices[segments[n]]` up to `indices[segments[n + 1]]`. The data are the leaves.
#include "formats/tflite/sparse.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe::tflite {
namespace {

enum SparsityField : uint8_t { kOrder, kBlockedAxes, kLevels };
enum LevelField : uint8_t { kIsCompressed, kDenseSize, kSegmentsType, kIndicesType = 4 };

// Pruning leaves far more than one weight in this many. Small tensors may be all zeros.
constexpr uint64_t kMostElementsPerByte = 256, kSpareElements = 1 << 22;

struct Level {
  int64_t size = 0;
  int64_t stride = 0;  // In the dense tensor.
  Tensor segments;     // No tensor at a dense level.
  Tensor indices;
};

void require(bool holds, const std::string& name) {
  if (!holds) throw_damaged(lathe::format("the indices of the sparse tensor {} do not fit it", quote(name)));
}

Tensor index_vector(const FlatTable& level, int type_field, const TensorInfo& tensor, const SourcePtr& source) {
  constexpr std::array kTypes{DataType::Int32, DataType::Uint16, DataType::Uint8};
  const int code = level.byte(type_field);
  require(code >= 1 && code <= std::ssize(kTypes), tensor.name);
  const DataType type = kTypes[code - 1];
  const Range range = level.table(type_field + 1).vector(0, element_size(type));
  return Tensor::from_source(type, {static_cast<int64_t>(range.size / element_size(type))}, source, range.offset);
}

std::vector<Level> read_levels(const TensorInfo& tensor, const SourcePtr& source) {
  const Ints order = tensor.sparsity.integers(kOrder), blocked = tensor.sparsity.integers(kBlockedAxes);
  Ints sizes = tensor.shape, strides = strides_of(sizes);
  require(blocked.size() <= sizes.size() && order.size() == sizes.size() + blocked.size(), tensor.name);
  Ints axes(order.size());
  std::iota(axes.begin(), axes.end(), 0);
  require(std::ranges::is_permutation(order, axes), tensor.name);
  const auto level_at = [&](int64_t depth) { return tensor.sparsity.element(kLevels, depth, "level of sparsity"); };

  for (const int64_t axis : blocked) {
    const int64_t block = level_at(std::ranges::find(order, std::ssize(sizes)) - order.begin()).integer(kDenseSize);
    require(axis >= 0 && axis < std::ssize(tensor.shape) && block > 0 && sizes[axis] % block == 0, tensor.name);
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  std::vector<Level> levels;
  for (const int64_t axis : order) {
    const FlatTable table = level_at(std::ssize(levels));
    Level& level = levels.emplace_back(Level{sizes[axis], strides[axis]});
    if (!table.flag(kIsCompressed)) continue;
    level.segments = index_vector(table, kSegmentsType, tensor, source);
    level.indices = index_vector(table, kIndicesType, tensor, source);
  }
  return levels;
}

// The number of leaves.
int64_t check_levels(const std::vector<Level>& levels, const std::string& name) {
  int64_t nodes = 1, most_nodes = 1;
  for (const Level& level : levels) {
    most_nodes *= level.size;
    if (!level.segments) {
      nodes *= level.size;
      continue;
    }
    const Ints segments = to_integers(level.segments.loaded()), indices = to_integers(level.indices.loaded());
    require(std::ssize(segments) == nodes + 1 && segments[0] == 0 && std::ranges::is_sorted(segments), name);
    nodes = segments.back();
    require(nodes <= std::ssize(indices) && nodes <= most_nodes, name);
    require(std::ranges::all_of(indices, [&](int64_t index) { return index >= 0 && index < level.size; }), name);
  }
  return nodes;
}

// Where each leaf lies in the dense tensor.
Ints places_of_leaves(const std::vector<Level>& levels) {
  Ints places{0};
  for (const Level& level : levels) {
    const Ints segments = level.segments ? to_integers(level.segments.loaded()) : Ints();
    const Ints indices = level.segments ? to_integers(level.indices.loaded()) : Ints();
    Ints children;
    for (size_t node = 0; node < places.size(); ++node) {
      if (level.segments) {
        for (int64_t i = segments[node]; i < segments[node + 1]; ++i) {
          children.push_back(places[node] + indices[i] * level.stride);
        }
      } else {
        for (int64_t i = 0; i < level.size; ++i) children.push_back(places[node] + i * level.stride);
      }
    }
    places = std::move(children);
  }
  return places;
}

}  // namespace

Tensor densify(const TensorInfo& tensor, const SourcePtr& source) {
  const auto count = checked_count(tensor.shape);
  require(count > 0 && std::cmp_less_equal(*count, source->size() * kMostElementsPerByte + kSpareElements),
          tensor.name);
  const std::vector<Level> levels = read_levels(tensor, source);
  const int64_t leaves = check_levels(levels, tensor.name);
  require(stored_size(tensor.type, leaves) <= tensor.data.size, tensor.name);

  const Tensor stored = Tensor::from_source(tensor.type, {leaves}, source, tensor.data.offset);
  const auto compute = [levels, stored, dims = tensor.shape] {
    const Tensor values = stored.loaded();
    Tensor dense = Tensor::zeros(stored.dtype(), dims);
    const size_t size = element_size(stored.dtype());
    const std::byte* from = values.bytes().data();
    std::byte* to = dense.mutable_bytes().data();
    for (const int64_t place : places_of_leaves(levels)) {
      std::memcpy(to + place * size, from, size);
      from += size;
    }
    return dense;
  };
  return Tensor::from_recipe(tensor.type, tensor.shape, {.compute = compute});
}

}  // namespace lathe::tflite
