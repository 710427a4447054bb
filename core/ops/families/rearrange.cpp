// Ops that reorder or repeat all the elements of a tensor.
#include <algorithm>
#include <array>

#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/kernel_support.h"
#include "ops/operands.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_transpose(Inference& call) {
  const Ints* perm = call.op.get<Ints>("perm");
  const auto rank = perm ? std::ssize(*perm) : call.input(0).rank();
  if (!rank) return;
  const Dims shape = call.shape_of(0, *rank);
  call.set_shape(0, permuted(shape, transpose_perm(call.op, *rank)));
}

void run_transpose(Evaluation& call) {
  call.set_output(0, transpose(call.input(0), transpose_perm(call.op, call.input(0).rank())));
}

void infer_expand(Inference& call) { call.set_shape(0, broadcast(call.input(0).shape, integer_list(call.input(1)))); }

void run_expand(Evaluation& call) { call.set_output(0, broadcast_to(call.input(0), call.output_dims(0))); }

void infer_tile(Inference& call) {
  const auto repeats = integer_list(call.input(1));
  if (!repeats) return call.set_shape(0, same_rank(call.input(0)));
  Dims shape = call.shape_of(0, std::ssize(*repeats));
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = shape[i] * (*repeats)[i];
  call.set_shape(0, std::move(shape));
}

void run_tile(Evaluation& call) {
  const Tensor& data = call.input(0);
  const Ints repeats = to_integers(call.input(1));
  const Ints strides = strides_of(data.dims());
  Ints dims;
  Strided from;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    dims.insert(dims.end(), {repeats[axis], data.dim(axis)});
    from.strides.insert(from.strides.end(), {0, strides[axis]});
  }
  call.set_output(0, read_strided(data, from, std::move(dims)).reshaped(call.output_dims(0)));
}

int64_t block_size(const Operation& op) {
  constexpr int64_t kLargest = 1 << 24;
  const int64_t size = op.integer("blocksize");
  if (size < 1 || size > kLargest) fail("blocksize cannot be {}", size);
  return size;
}

Dim blocks_in(const Dim& size, int64_t block) {
  if (size.is_constant() && size.value() % block != 0) fail("a size of {} is no multiple of {}", size, block);
  return floor_div(size, block);
}

void infer_depth_to_space(Inference& call) {
  const Dims x = call.shape_of(0, 4);
  const int64_t block = block_size(call.op);
  call.set_shape(0, Dims{x[0], blocks_in(x[1], block * block), x[2] * block, x[3] * block});
}

void run_depth_to_space(Evaluation& call) {
  const Tensor& x = call.input(0);
  const Ints y = call.output_dims(0);
  const int64_t block = block_size(call.op);
  const std::string_view mode = call.op.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") fail("there is no mode {}", quote(mode));
  const Tensor moved =
      mode == "DCR" ? transpose(x.reshaped({y[0], block, block, y[1], x.dim(2), x.dim(3)}), Ints{0, 3, 4, 1, 5, 2})
                    : transpose(x.reshaped({y[0], y[1], block, block, x.dim(2), x.dim(3)}), Ints{0, 1, 4, 2, 5, 3});
  call.set_output(0, moved.reshaped(y));
}

void infer_space_to_depth(Inference& call) {
  const Dims x = call.shape_of(0, 4);
  const int64_t block = block_size(call.op);
  call.set_shape(0, Dims{x[0], x[1] * (block * block), blocks_in(x[2], block), blocks_in(x[3], block)});
}

void run_space_to_depth(Evaluation& call) {
  const Tensor& x = call.input(0);
  const Ints y = call.output_dims(0);
  const int64_t block = block_size(call.op);
  const Tensor blocks = x.reshaped({x.dim(0), x.dim(1), y[2], block, y[3], block});
  const bool is_dcr = choice_of(call.op, "mode", {"DCR", "CRD"}) == 0;
  call.set_output(0, transpose(blocks, is_dcr ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4}).reshaped(y));
}

void run_reverse_sequence(Evaluation& call) {
  const Tensor& data = call.input(0);
  const int64_t batch_axis = call.op.integer("batch_axis");
  const int64_t time_axis = call.op.integer("time_axis");
  if (data.rank() < 2 || std::min(batch_axis, time_axis) != 0 || std::max(batch_axis, time_axis) != 1) {
    fail("batch_axis and time_axis must be the first two axes of {}", data);
  }
  const Ints lengths = to_integers(call.input(1));
  if (std::ssize(lengths) != data.dim(batch_axis)) fail("{} lengths do not suit {}", lengths.size(), data);
  if (data.count() == 0) return call.set_output(0, data);
  const Ints strides = strides_of(data.dims());
  Ints offsets;
  Ints index(2);
  do {
    const int64_t length = lengths[index[batch_axis]];
    if (length < 0 || length > data.dim(time_axis)) fail("a length of {} does not suit {}", length, data);
    const int64_t time = index[time_axis] < length ? length - 1 - index[time_axis] : index[time_axis];
    offsets.push_back(index[batch_axis] * strides[batch_axis] + time * strides[time_axis]);
  } while (next_index(index, data.dims()));
  call.set_output(0, gather_runs(data, offsets, data.dims()));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Transpose", .infer = infer_transpose, .kernel = run_transpose, .moves = kFirstInput},
    {.name = "Expand", .infer = infer_expand, .kernel = run_expand, .moves = kFirstInput},
    {.name = "Tile", .infer = infer_tile, .kernel = run_tile, .moves = kFirstInput, .axes = &axes::kPerAxisInput},
    {.name = "DepthToSpace", .infer = infer_depth_to_space, .kernel = run_depth_to_space, .moves = kFirstInput},
    {.name = "SpaceToDepth", .infer = infer_space_to_depth, .kernel = run_space_to_depth, .moves = kFirstInput},
    {.name = "ReverseSequence", .infer = same_shape_as_input, .kernel = run_reverse_sequence, .moves = kFirstInput},
});

}  // namespace

OpFamily rearrange_ops() { return kOps; }

}  // namespace lathe
