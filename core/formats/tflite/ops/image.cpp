// Pools, resizing, and moves between the axes of an image.
#include <algorithm>
#include <array>
#include <cmath>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"
#include "formats/tflite/window.h"

namespace lathe::tflite {
namespace {

// ---- Pools ----

enum PoolField : uint8_t { kPadding, kStrideW, kStrideH, kWidth, kHeight, kActivation, kPoolFields };

Value* pool(Operator& op, std::string_view op_type, Value* x) {
  const FlatTable& options = op.options;
  const Window window{pads_to_same(op),
                      {options.integer(kHeight), options.integer(kWidth)},
                      {options.integer(kStrideH), options.integer(kStrideW)},
                      {1, 1}};
  const Attributes attributes = window_attributes(op.g, x, window, true);
  return op.g.op(op_type, {x}, attributes);
}

void plain_pool(Operator& op) {
  op.set_channels_last(op.activate(pool(op, op.rule.onnx, op.channels_first(0)), kActivation));
}

void l2_pool(Operator& op) {
  Value* x = op.channels_first(0);
  op.set_channels_last(op.activate(op.g.op("Sqrt", {pool(op, "AveragePool", op.g.op("Mul", {x, x}))}), kActivation));
}

// MediaPipe's pair of pools passes on each maximum's place in its window, as a float. Gives the side of the window.
int64_t tiling_side(Operator& op) {
  constexpr int64_t kLargestSide = 8;
  const Ints fields = struct_fields(op, kPoolFields);
  const int64_t side = fields[kWidth];
  const bool tiles = fields[kHeight] == side && fields[kStrideW] == side && fields[kStrideH] == side;
  if (!tiles || side < 1 || side > kLargestSide || fields[kActivation] != kNoActivation) {
    fail("only square windows that tile the image, up to {} wide and with no activation, are supported", kLargestSide);
  }
  return side;
}

void max_pool_with_argmax(Operator& op) {
  // MediaPipe adds this, so that a GPU's truncation is safe.
  constexpr double kMargin = 0.1;
  ImportGraph& g = op.g;
  const int64_t side = tiling_side(op);
  Value* x = op.real(0);
  if (pin_size(g, x, 1) % side != 0 || pin_size(g, x, 2) % side != 0) fail("its windows do not tile {}", x->abstract);
  const Ints window{side, side};
  op.set_channels_last(
      g.op("MaxPool", {transposed(g, x, {0, 3, 1, 2})}, {{"kernel_shape", window}, {"strides", window}}));
  Value* places = zeros(g, x->dtype(), g.op("Shape", {op.output_binding().value}));
  // From the back, so that the first of equal elements wins.
  for (int64_t place = side * side - 1; place >= 0; --place) {
    Value* starts = g.list({place / side, place % side});
    Value* candidates = g.op("Slice", {x, starts, g.list({kToEnd, kToEnd}), g.list({1, 2}), g.list(window)});
    Value* wins = g.op("Equal", {candidates, op.output_binding().value});
    places = g.op("Where", {wins, like(g, x, static_cast<double>(place) + kMargin), places});
  }
  op.set(places, 1);
}

void max_unpool(Operator& op) {
  ImportGraph& g = op.g;
  const int64_t side = tiling_side(op);
  Value *x = op.channels_first(0), *places = g.op("Floor", {op.channels_first(1)});
  Values parts;
  for (int64_t place = 0; place < side * side; ++place) {
    parts.push_back(g.op("Where", {g.op("Equal", {places, like(g, x, static_cast<double>(place))}), x, like(g, x, 0)}));
  }
  op.set_channels_last(g.op("DepthToSpace", {g.concat(parts, 1)}, {{"blocksize", side}}));
}

// ---- Resizing ----

struct Sampling {
  std::string coordinates() const {
    return aligns_corners ? "align_corners" : is_centered ? "half_pixel" : "asymmetric";
  }

  bool aligns_corners = false;
  bool is_centered = false;
};

void resize(Operator& op, Attributes attributes) {
  Value* x = op.channels_first(0);
  Value* sizes = op.g.concat({op.g.sizes(x, 0, 2), op.indices(1)}, 0);
  Value* y = op.g.op("Resize", {x, nullptr, nullptr, sizes}, std::move(attributes));
  op.set_channels_last(y);
}

void resize_bilinear(Operator& op) {
  const Sampling sampling{op.options.flag(2), op.options.flag(3)};
  resize(op, {{"mode", std::string("linear")}, {"coordinate_transformation_mode", sampling.coordinates()}});
}

// The elements that an axis takes, by TFLite's arithmetic in float32.
Ints nearest_in_tflite(const Sampling& sampling, int64_t from, int64_t to) {
  const int64_t corner = sampling.aligns_corners && to > 1 ? 1 : 0;
  const float step = static_cast<float>(from - corner) / static_cast<float>(to - corner);
  Ints picks;
  for (int64_t i = 0; i < to; ++i) {
    const float at = (static_cast<float>(i) + (sampling.is_centered ? 0.5F : 0)) * step;
    picks.push_back(std::min(static_cast<int64_t>(sampling.aligns_corners ? std::round(at) : at), from - 1));
  }
  return picks;
}

// A runtime may round either way where a sample lies just between two elements, unless the factor is a whole number.
bool resize_picks_alike(const Sampling& sampling, int64_t from, int64_t to) {
  if (to % from != 0 || (sampling.aligns_corners && from != to)) return false;
  const Ints picks = nearest_in_tflite(sampling, from, to);
  return std::ranges::equal(picks, count_up(0, to), {}, {}, [&](int64_t i) { return i / (to / from); });
}

void resize_nearest(Operator& op) {
  constexpr int64_t kMostPicks = 1 << 14;
  ImportGraph& g = op.g;
  const Sampling sampling{op.options.flag(0), op.options.flag(1)};
  Value* x = op.stored(0);
  const Ints from = to_constants(Dims{x->abstract.dim(1), x->abstract.dim(2)}).value_or(Ints());
  const Ints to = op.stored(1)->abstract.integers().value_or(Ints());
  const auto is_listable = [](const Ints& sizes) {
    return sizes.size() == 2 && std::ranges::min(sizes) > 0 && std::ranges::max(sizes) <= kMostPicks;
  };
  if (is_listable(from) && is_listable(to) &&
      !(resize_picks_alike(sampling, from[0], to[0]) && resize_picks_alike(sampling, from[1], to[1]))) {
    for (const int64_t axis : {1, 2}) {
      Value* picks = g.list(nearest_in_tflite(sampling, pin_size(g, x, axis), to[axis - 1]));
      x = g.op("Gather", {x, picks}, {{"axis", axis}});
    }
    return op.set(x);
  }
  if (sampling.aligns_corners && sampling.is_centered) fail("ONNX cannot both align corners and center pixels");
  const bool rounds = sampling.aligns_corners || sampling.is_centered;
  resize(op, {{"coordinate_transformation_mode", sampling.coordinates()},
              {"nearest_mode", std::string(rounds ? "round_prefer_ceil" : "floor")}});
}

// ---- Blocks ----

void move_blocks(Operator& op) {
  op.set_channels_last(op.g.op(op.rule.onnx, {op.channels_first(0)}, {{"blocksize", op.options.integer(0)}}));
}

// ONNX Runtime drops the quantizers around this op, and then has no kernel for int8. So the levels are moved as uint8.
void depth_to_space(Operator& op) {
  ImportGraph& g = op.g;
  Quantization shifted = op.input_info(0).quantization;
  if (!shifted || op.stored(0)->dtype() != DataType::Int8) return move_blocks(op);
  for (int64_t& zero : shifted.zero_points) zero -= std::numeric_limits<int8_t>::min();
  const auto as_unsigned = [&](Value* x) { return dequantize(g, quantize(g, x, shifted, DataType::Uint8), shifted); };
  Value* y = g.op("DepthToSpace", {as_unsigned(op.channels_first(0))}, {{"blocksize", op.options.integer(0)}});
  op.set_channels_last(as_unsigned(y));
}

// The block's size along each axis after the batch.
Ints block_of(Operator& op) {
  const Ints block = op.integers(1);
  if (block.empty() || std::ssize(block) >= rank_of(*op.stored(0)) || checked_count(block) < 1) {
    fail("{} cannot be cut into blocks of {}", op.stored(0)->abstract, block);
  }
  return block;
}

void space_to_batch(Operator& op) {
  ImportGraph& g = op.g;
  const Ints block = block_of(op);
  const int64_t count = std::ssize(block), rank = rank_of(*op.stored(0));
  Value *amounts = op.indices(2), *batch = g.list({0}), *channels = g.list(Ints(rank - count - 1, 0));
  Value* pads = g.concat({batch, pick(g, amounts, 1, 0), channels, batch, pick(g, amounts, 1, 1), channels}, 0);
  Value* x = g.op("Pad", {op.stored(0), pads, op.stored_zero(0)});

  // [batch, rows / block, block, ..., channels] becomes [block, ..., batch, rows / block, ..., channels].
  Values split{g.sizes(x, 0, 1)}, merged{g.op("Mul", {split[0], g.list({element_count(block)})})};
  Ints within, across{0};
  for (int64_t i = 0; i < count; ++i) {
    merged.push_back(g.op("Div", {g.sizes(x, i + 1, i + 2), g.list({block[i]})}));
    split.insert(split.end(), {merged.back(), g.list({block[i]})});
    across.push_back(2 * i + 1);
    within.push_back(2 * i + 2);
  }
  split.push_back(g.sizes(x, count + 1, rank));
  merged.push_back(split.back());
  for (const Ints& axes : {across, count_up(2 * count + 1, rank + count)})
    within.insert(within.end(), axes.begin(), axes.end());
  op.set(g.reshape(g.transpose(g.reshape(x, g.concat(split, 0)), within), g.concat(merged, 0)));
}

void batch_to_space(Operator& op) {
  ImportGraph& g = op.g;
  const Ints block = block_of(op);
  Value *x = op.stored(0), *crops = op.indices(2);
  const int64_t count = std::ssize(block), rank = rank_of(*x);
  Value* batch = g.op("Div", {g.sizes(x, 0, 1), g.list({element_count(block)})});
  Value* spatial = g.op("Mul", {g.sizes(x, 1, count + 1), g.list(block)});

  // [block, ..., batch, rows, ..., channels] becomes [batch, rows, block, ..., channels].
  Ints perm{count};
  for (int64_t i = 0; i < count; ++i) perm.insert(perm.end(), {count + 1 + i, i});
  for (const int64_t axis : count_up(2 * count + 1, rank + count)) perm.push_back(axis);
  Value* y = g.transpose(g.reshape(x, g.concat({g.list(block), batch, g.sizes(x, 1, rank)}, 0)), perm);
  y = g.reshape(y, g.concat({batch, spatial, g.sizes(x, count + 1, rank)}, 0));
  Value* ends = g.op("Sub", {spatial, pick(g, crops, 1, 1)});
  op.set(g.op("Slice", {y, pick(g, crops, 1, 0), ends, g.list(count_up(1, count + 1))}));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"AVERAGE_POOL_2D", plain_pool, "AveragePool"},
    {"BATCH_TO_SPACE_ND", batch_to_space},
    {"DEPTH_TO_SPACE", depth_to_space, "DepthToSpace"},
    {"L2_POOL_2D", l2_pool},
    {"MAX_POOL_2D", plain_pool, "MaxPool"},
    {"MaxPoolingWithArgmax2D", max_pool_with_argmax},
    {"MaxUnpooling2D", max_unpool},
    {"RESIZE_BILINEAR", resize_bilinear},
    {"RESIZE_NEAREST_NEIGHBOR", resize_nearest},
    {"SPACE_TO_BATCH_ND", space_to_batch},
    {"SPACE_TO_DEPTH", move_blocks, "SpaceToDepth"},
});

}  // namespace

RuleFamily image_ops() { return {"Pools and images", kRules}; }

}  // namespace lathe::tflite
