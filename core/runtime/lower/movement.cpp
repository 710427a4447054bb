// Tuned paths of the ops that only move elements. Most come to a view, and no step at all.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/arrange.h"
#include "kernels/simd/copy.h"
#include "ops/common.h"
#include "ops/parameters.h"
#include "runtime/lower/lowering.h"
#include "tensor/convert.h"

namespace lathe::plan {
namespace {

// In a slot, the plain kernel does this without a copy too.
void reshape_input(Lowering& op) {
  if (op.has_view(0) && op.input(0).count() == simd::product_of(op.output_dims())) {
    op.set(reshape(op.program, op.input(0), op.output_dims()));
  }
}

void transpose(Lowering& op) {
  const View x = op.input(0);
  op.set(x.permuted(to_indices(transpose_perm(op.node, x.rank()))));
}

void slice(Lowering& op) {
  const auto axes = slice_axes(op.call);
  require(axes.has_value());
  View x = op.input(0);
  for (const SliceAxis& slice : *axes) {
    const auto axis = static_cast<Index>(slice.axis);
    const SliceRange range = slice_range(slice, x.dims[axis]);
    const std::optional<Ints> numbers = to_constants(Dims{range.first, range.count, range.count == 1 ? 1 : range.step});
    require(numbers.has_value());
    const Indices parts = to_indices(*numbers);
    x = x.sliced(axis, parts[0], parts[1], parts[2]);
  }
  op.set(x);
}

void split(Lowering& op) {
  const View x = op.input(0);
  const Index axis = op.axis();
  Index first = 0;
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    require(op.call.outputs[i].static_shape().has_value());
    const Index length = op.output_dims(i)[axis];
    require(length <= x.dims[axis] - first);
    op.outputs[i] = x.sliced(axis, first, length);
    first += length;
  }
}

void concatenate(Lowering& op) {
  std::vector<View> parts;
  for (size_t i = 0; op.has_input(i); ++i) {
    if (op.call.input(i).count() != 0) parts.push_back(op.input(i));
  }
  // An empty input may have another rank.
  op.set(concat(op.program, parts, normalize_axis(op.node.integer("axis"), std::ssize(op.output_dims()))));
}

void gather_constant(Lowering& op) {
  const std::optional<Ints> indices = op.call.input(1).integers();
  if (!indices) return;
  const View x = op.input(0);
  const Index length = x.dims[op.axis()];
  Indices picks = to_indices(*indices);
  for (Index& pick : picks) {
    require(-length <= pick && pick < length);
    pick = (pick + length) % length;
  }
  op.set(reshape(op.program, gather(op.program, x, op.axis(), std::move(picks)), op.output_dims()));
}

void pad_input(Lowering& op) {
  const std::optional<Dims> known = pad_amounts(op.call);
  require(known && to_constants(*known));
  const Indices amounts = to_indices(*to_constants(*known));
  const std::string_view mode = op.node.text("mode");
  View x = op.input(0);
  Margins margins{Indices(x.rank()), Indices(x.rank())};
  for (Index axis = 0; axis < x.rank(); ++axis) {
    const Index before = amounts[axis];
    const Index after = amounts[axis + x.rank()];
    if (mode == "constant") {
      const Index kept = x.dims[axis] + std::min<Index>(before, 0) + std::min<Index>(after, 0);
      require(kept > 0);
      x = x.sliced(axis, std::max<Index>(-before, 0), kept);
      margins.before[axis] = std::max<Index>(before, 0);
      margins.after[axis] = std::max<Index>(after, 0);
    } else {
      require(mode == "reflect" || mode == "edge" || mode == "wrap");
      x = gather(op.program, x, axis, to_indices(padded_positions(mode, x.dims[axis], before, after)));
    }
  }
  const Tensor value = pad_value(op.call);
  if (value) op.set(pad(op.program, x, margins, static_cast<float>(to_doubles(value)[0]), x.order()));
}

void tile(Lowering& op) {
  const Indices dims = op.output_dims();
  View x = op.input(0);
  for (Index axis = x.rank(); axis-- > 0;) {
    const Index repeats = dims[axis] / x.dims[axis];
    x = x.with_axis(axis);
    x.dims[axis] = repeats;
  }
  op.set(reshape(op.program, x, dims));
}

// Both leave the channels last, for the convolution that usually follows.
void depth_to_space(Lowering& op) {
  const Indices y = op.output_dims();
  const auto block = static_cast<Index>(op.node.integer("blocksize"));
  const std::string_view mode = op.node.text("mode", "DCR");
  require(mode == "DCR" || mode == "CRD");
  const View moved = mode == "DCR" ? op.input(0).split(1, block).split(2, block).permuted({0, 4, 1, 5, 2, 3})
                                   : op.input(0).split(1, y[1]).split(2, block).permuted({0, 4, 2, 5, 3, 1});
  op.set(reshape(op.program, moved, {y[0], y[2], y[3], y[1]}).permuted({0, 3, 1, 2}));
}

void space_to_depth(Lowering& op) {
  const Indices y = op.output_dims();
  const std::string_view mode = op.node.text("mode", "DCR");
  require(mode == "DCR" || mode == "CRD");
  const View blocks = op.input(0).split(3, y[3]).split(2, y[2]);
  const View moved = mode == "DCR" ? blocks.permuted({0, 2, 4, 3, 5, 1}) : blocks.permuted({0, 2, 4, 1, 3, 5});
  op.set(reshape(op.program, moved, {y[0], y[2], y[3], y[1]}).permuted({0, 3, 1, 2}));
}

bool is_only_element_indices(const Value& value) {
  return std::ranges::all_of(value.uses(), [](const Use& use) {
    return use.index == 1 && (use.node->is("GatherElements") || use.node->is("ScatterElements"));
  });
}

// Exporters expand indices to pick whole rows. They stay a broadcast, of 32-bit words.
void expand(Lowering& op) {
  if (is_real(op.dtype(0)) || op.has_view(0)) return op.set(op.spread(0, op.output_dims()));
  if (op.dtype(0) != DataType::Int64 || !is_only_element_indices(*op.node.output())) return;
  const View words = View::allocate(op.dims(0));
  op.program.add({}, words, [words, indices = op.tensor(0)] {
    std::ranges::transform(indices().values<int64_t>(), words.data(), [](int64_t index) {
      return std::bit_cast<float>(static_cast<int32_t>(std::clamp<int64_t>(index, INT32_MIN, INT32_MAX)));
    });
  });
  op.set(words.broadcast(op.output_dims()));
}

// Moves one block for each of the expanded indices: between `picks`, which has their shape, and where they point to.
void move_picked(Lowering& op, const View& table, const View& picks, bool into_table) {
  const View indices = op.input(1);
  const Index axis = op.axis();
  require(picks.dims == indices.dims && table.rank() == indices.rank() && table.dims[axis] < INT32_MAX);
  Order varying;
  std::vector<simd::CopyAxis> block;
  View reach = table;
  reach.dims = indices.dims;
  reach.strides[axis] = 0;
  for (Index i = 0; i < table.rank(); ++i) {
    require(i == axis || indices.dims[i] <= table.dims[i]);
    if (i == axis || indices.strides[i] != 0) {
      varying.push_back(i);
    } else {
      block.push_back(
          {picks.dims[i], (into_table ? picks : table).strides[i], (into_table ? table : picks).strides[i]});
    }
  }
  const auto run = [=, copy = simd::Copy(block), in_indices = indices.permuted(varying).offsets(),
                    in_picks = picks.permuted(varying).offsets(), in_table = reach.permuted(varying).offsets(),
                    &pool = op.program.pool()] {
    for (size_t i = 0; i < in_picks.size(); ++i) {
      const auto index = std::bit_cast<int32_t>(indices.data()[in_indices[i]]);
      float* entry = table.data() + in_table[i] + (checked_index(index, table.dims[axis]) * table.strides[axis]);
      float* pick = picks.data() + in_picks[i];
      copy.run(into_table ? pick : entry, into_table ? entry : pick, pool);
    }
  };
  op.program.add({indices, into_table ? picks : table}, into_table ? table : picks, run);
}

void gather_elements(Lowering& op) {
  if (!op.has_view(1)) return;
  op.set(View::allocate(op.output_dims()));
  move_picked(op, op.input(0), *op.outputs[0], false);
}

void scatter_elements(Lowering& op) {
  if (!op.has_view(1) || op.node.text("reduction", "none") != "none") return;
  require(op.dims(2).size() == op.dims(0).size());
  const View updates = op.input(2);
  op.set(View::allocate(op.output_dims(), updates.order()));
  op.program.copy(op.input(0), *op.outputs[0]);
  move_picked(op, *op.outputs[0], updates, true);
}

void dropout(Lowering& op) {
  if (is_pure(op.node) && op.has_view(0)) op.set(op.input(0));
}

constexpr auto kPaths = std::to_array<TunedOp>({
    {"Reshape", reshape_input, Takes::Arrays},
    {"Flatten", reshape_input, Takes::Arrays},
    {"Squeeze", reshape_input, Takes::Arrays},
    {"Unsqueeze", reshape_input, Takes::Arrays},
    {"Identity", reshape_input, Takes::Arrays},
    {"Dropout", dropout, Takes::Arrays},
    {"Transpose", transpose, Takes::Arrays},
    {"Expand", expand, Takes::All},
    {"GatherElements", gather_elements, Takes::Arrays},
    {"ScatterElements", scatter_elements, Takes::Arrays},
    {"Slice", slice, Takes::Arrays},
    {"Split", split, Takes::Arrays},
    {"Concat", concatenate, Takes::Arrays},
    {"Gather", gather_constant, Takes::Arrays},
    {"Pad", pad_input, Takes::Arrays},
    {"Tile", tile, Takes::Arrays},
    {"DepthToSpace", depth_to_space, Takes::Arrays},
    {"SpaceToDepth", space_to_depth, Takes::Arrays},
});

}  // namespace

TunedOps movement_paths() { return kPaths; }

}  // namespace lathe::plan
