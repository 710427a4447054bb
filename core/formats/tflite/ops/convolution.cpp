// Convolutions and matrix products.
#include <algorithm>
#include <array>
#include <optional>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"
#include "formats/tflite/window.h"

namespace lathe::tflite {
namespace {

constexpr size_t kData = 0, kWeights = 1, kBias = 2;

// The options have the width before the height.
Ints height_and_width(const Operator& op, int width_field, int32_t fallback = 0) {
  return {op.options.integer(width_field + 1, fallback), op.options.integer(width_field, fallback)};
}

Window window_3d(Operator& op) {
  enum : uint8_t { kStrideD = 1, kStrideW, kDilationD = 5, kDilationW };
  Window window{pads_to_same(op),
                {op.size(kWeights, 0), op.size(kWeights, 1), op.size(kWeights, 2)},
                height_and_width(op, kStrideW),
                height_and_width(op, kDilationW, 1)};
  window.strides.insert(window.strides.begin(), op.options.integer(kStrideD));
  window.dilations.insert(window.dilations.begin(), op.options.integer(kDilationD, 1));
  return window;
}

Ints kernel_2d(Operator& op) { return {op.size(kWeights, 1), op.size(kWeights, 2)}; }

// `order` takes the weights to ONNX's axes: outputs, inputs, then those of the kernel.
void convolve(Operator& op, const Window& window, const Ints& order, int activation_field) {
  const int64_t channels = op.size(kData, -1), per_group = op.size(kWeights, order[1]);
  if (per_group < 1 || channels % per_group != 0) fail("{} channels cannot form groups of {}", channels, per_group);
  Value* x = op.channels_first(kData);
  Attributes attributes = window_attributes(op.g, x, window, false);
  if (channels != per_group) attributes.emplace_back("group", channels / per_group);
  Value* weights = transposed(op.g, op.weights(kWeights), order);
  Value* y = op.g.op("Conv", {x, weights, op.bias(kBias, kData, kWeights)}, attributes);
  op.set_channels_last(op.activate(y, activation_field));
}

void conv_2d(Operator& op) {
  enum : uint8_t { kStrideW = 1, kActivation = 3, kDilationW };
  const Window window{pads_to_same(op), kernel_2d(op), height_and_width(op, kStrideW),
                      height_and_width(op, kDilationW, 1)};
  convolve(op, window, {0, 3, 1, 2}, kActivation);
}

void depthwise_conv_2d(Operator& op) {
  enum : uint8_t { kStrideW = 1, kActivation = 4, kDilationW };
  const Window window{pads_to_same(op), kernel_2d(op), height_and_width(op, kStrideW),
                      height_and_width(op, kDilationW, 1)};
  convolve(op, window, {3, 0, 1, 2}, kActivation);
}

constexpr int kActivation3d = 4;

void conv_3d(Operator& op) { convolve(op, window_3d(op), {4, 3, 0, 1, 2}, kActivation3d); }

// ---- Transposed convolutions: the gradient of a convolution whose input has the size of their result ----

// `surplus` is, for each spatial axis, the size of the result less the stride times that of the input.
Value* spread(ImportGraph& g, const Values& inputs, const Window& window, const Ints& surplus) {
  Ints before, after, added;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t excess = window.extent(axis) - window.strides[axis] - surplus[axis];
    if (window.is_same && (surplus[axis] > 0 || surplus[axis] <= -window.strides[axis])) {
      fail("the size of its result does not fit its input and its strides");
    }
    before.push_back(window.is_same ? std::max<int64_t>(excess, 0) / 2 : 0);
    after.push_back(std::max<int64_t>(excess - before.back(), 0));
    added.push_back(std::max<int64_t>(-excess, 0));
    if (added.back() >= window.strides[axis]) fail("its result is too large for its input and its strides");
  }
  before.insert(before.end(), after.begin(), after.end());
  Attributes attributes{{"kernel_shape", window.kernel}, {"strides", window.strides}, {"pads", before}};
  if (std::ranges::max(window.dilations) > 1) attributes.emplace_back("dilations", window.dilations);
  if (std::ranges::max(added) > 0) attributes.emplace_back("output_padding", added);
  return g.op("ConvTranspose", inputs, attributes);
}

// For sizes that only running reveals: the largest result that there can be, and then a part of it.
Value* spread_and_crop(ImportGraph& g, const Values& inputs, const Window& window, Value* sizes) {
  Window unpadded = window;
  unpadded.is_same = false;
  Ints largest;
  for (size_t axis = 0; axis < window.rank(); ++axis) largest.push_back(window.extent(axis) - 1);
  Value* starts =
      window.is_same ? g.op("Div", {total_padding(g, sizes, window), g.list({2})}) : g.list(Ints(window.rank(), 0));
  Value* axes = g.list(count_up(2, 2 + std::ssize(largest)));
  return g.op("Slice", {spread(g, inputs, unpadded, largest), starts, g.op("Add", {starts, sizes}), axes});
}

// Nothing unless it is the same for every input. Both shapes have their channels last.
std::optional<Ints> surplus_of(const Dims& result, const Value& data, const Window& window) {
  if (result.size() != window.rank() + 2) return std::nullopt;
  Dims surplus;
  for (int64_t axis = 1; axis <= std::ssize(window.strides); ++axis) {
    surplus.push_back(result[axis] - data.abstract.dim(axis) * window.strides[axis - 1]);
  }
  return to_constants(surplus);
}

// `order` takes the weights to ONNX's axes: inputs, outputs, then those of the kernel.
void convolve_transposed(Operator& op, const Window& window, const Ints& order, int activation_field) {
  constexpr size_t kResultShape = 0, kImage = 2, kLastBias = 3;
  ImportGraph& g = op.g;
  window.check();
  Value* shape = op.indices(kResultShape);
  const Values inputs{op.channels_first(kImage), transposed(g, op.real(kWeights), order),
                      op.bias(kLastBias, kImage, kWeights)};
  const auto surplus = surplus_of(shape->abstract.elements().value_or(Dims()), *op.stored(kImage), window);
  Value* y =
      surplus ? spread(g, inputs, window, *surplus) : spread_and_crop(g, inputs, window, g.slice(shape, 0, 1, -1));
  op.set_channels_last(op.activate(y, activation_field));
}

void transpose_conv(Operator& op) {
  enum : uint8_t { kStrideW = 1, kActivation = 3 };
  const Window window{pads_to_same(op), kernel_2d(op), height_and_width(op, kStrideW), {1, 1}};
  convolve_transposed(op, window, {3, 0, 1, 2}, kActivation);
}

void conv_3d_transpose(Operator& op) { convolve_transposed(op, window_3d(op), {4, 3, 0, 1, 2}, kActivation3d); }

// No input has the size of the result, so the file's declaration is taken, as TFLite's XNNPACK back end does.
void mediapipe_transpose_conv(Operator& op) {
  enum : uint8_t { kPadding, kStrideW, kStrideH, kFieldCount };
  const Ints fields = struct_fields(op, kFieldCount);
  const Window window{fields[kPadding] == kSameInStruct, kernel_2d(op), {fields[kStrideH], fields[kStrideW]}, {1, 1}};
  window.check();
  const Ints usual{window.is_same ? 0 : window.kernel[0] - window.strides[0],
                   window.is_same ? 0 : window.kernel[1] - window.strides[1]};
  const Ints surplus = surplus_of(to_dims(op.output_info().shape), *op.stored(kData), window).value_or(usual);
  const Values inputs{op.channels_first(kData), transposed(op.g, op.real(kWeights), {3, 0, 1, 2}),
                      op.bias(kBias, kData, kWeights)};
  op.set_channels_last(spread(op.g, inputs, window, surplus));
}

// ---- Matrix products ----

void fully_connected(Operator& op) {
  enum : uint8_t { kActivation, kIsShuffled, kKeepsAxes };
  ImportGraph& g = op.g;
  if (op.options.flag(kIsShuffled)) fail("shuffled weights are not supported");
  Value* x = op.stored(kData);
  Value* weights = op.weights(kWeights);
  Value* bias = op.bias(kBias, kData, kWeights);
  if (op.options.flag(kKeepsAxes) && x->abstract.rank() != 2) {
    Value* y = g.op("MatMul", {op.real(kData), transposed(g, weights, {1, 0})});
    return op.set(op.activate(bias ? g.op("Add", {y, bias}) : y, kActivation));
  }
  const int64_t width = op.size(kWeights, 1);
  if (x->abstract.rank() != 2 || !(x->abstract.dim(1) == width)) x = g.reshape(x, Ints{-1, width});
  op.set(op.activate(g.op("Gemm", {op.as_real(kData, x), weights, bias}, {{"transB", int64_t{1}}}), kActivation));
}

void batch_matmul(Operator& op) {
  Values operands{op.real(0), op.real(1)};
  for (const int i : {0, 1}) {
    if (const bool is_transposed = op.options.flag(i); !is_transposed) continue;
    Value* x = operands[i];
    operands[i] = transposed(op.g, x, moving_axis(rank_of(*x), axis_of(*x, -1), axis_of(*x, -2)));
  }
  Value* product = op.g.op("MatMul", operands);
  // An int32 result is the sum of the integer products, whatever scale it declares.
  if (is_float(product->dtype()) && op.output_info().type == DataType::Int32) {
    fail("an int32 product of quantized matrices is not supported");
  }
  op.set(product);
}

constexpr auto kRules = std::to_array<OpRule>({
    {"BATCH_MATMUL", batch_matmul},
    {"CONV_2D", conv_2d},
    {"CONV_3D", conv_3d},
    {"CONV_3D_TRANSPOSE", conv_3d_transpose},
    {"Convolution2DTransposeBias", mediapipe_transpose_conv},
    {"DEPTHWISE_CONV_2D", depthwise_conv_2d},
    {"FULLY_CONNECTED", fully_connected},
    {"TRANSPOSE_CONV", transpose_conv},
});

}  // namespace

RuleFamily convolution_ops() { return {"Convolutions and products", kRules}; }

}  // namespace lathe::tflite
