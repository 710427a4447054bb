// Ops that slide a window over an image, and those that resize one.
#include <algorithm>
#include <array>
#include <utility>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

// Of a kernel, a stride, a dilation or a pad. It keeps the arithmetic on them from overflowing.
constexpr int64_t kLargestExtent = int64_t{1} << 30;

// An op's first input with its channels on axis 1, whatever layout the op has.
struct Image {
  explicit Image(const Call& call, int layout_position = Argument::kNoPosition)
      : g(call.g), is_turned(call.is_channels_last(layout_position)), x(turned(call.tensor(0))) {
    if (rank_of(*x) < 3) fail("{} is no image", x->abstract);
  }

  // The weights of a convolution have the layout of its images.
  Value* turned(Value* value) const { return is_turned ? channels_first(g, value) : value; }
  Value* turned_back(Value* y) const { return is_turned ? channels_last(g, y) : y; }
  size_t axes() const { return static_cast<size_t>(rank_of(*x) - 2); }
  Dim size(size_t axis) const { return x->abstract.dim(2 + static_cast<int64_t>(axis)); }
  // For a size that an attribute will rest on, so that the model refuses any other.
  void pin(size_t axis) {
    if (size(axis).is_constant()) pin_size(g, x, 2 + static_cast<int64_t>(axis));
  }

  ImportGraph& g;
  bool is_turned;
  Value* x;
};

void check_extents(const Ints& extents, int64_t least) {
  const auto is_sound = [least](int64_t extent) { return extent >= least && extent <= kLargestExtent; };
  if (!std::ranges::all_of(extents, is_sound)) fail("its window cannot have the extents {}", extents);
}

// From one number for all axes, one for each, or one for the batch and the channels too, as in (1, 1, h, w).
Ints per_axis(const Call& call, Argument argument, size_t axes, int64_t fallback = 1) {
  Ints given = call.integers(argument, Ints{fallback});
  check_extents(given, fallback);
  if (given.size() == 1) given.resize(axes, given[0]);
  if (given.size() == axes + 2) given.erase(given.begin(), given.begin() + 2);
  if (given.size() != axes) call.refuse(argument, lathe::format("does not suit an image of {} axes", axes));
  return given;
}

struct Window {
  int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

  Ints kernel;
  Ints strides;
  Ints dilations;
  // Those before each axis, and then those after each. Empty if they are such as to keep the size, by the stride.
  Ints pads;
};

// MindSpore lists the pads in a pair for each axis.
Ints explicit_pads(const Call& call, size_t axes) {
  Ints given = call.integers("pad_list", Ints{-1});
  if (std::ranges::contains(given, -1)) given = call.integers("pad", Ints{0});
  check_extents(given, 0);
  if (given.size() == 1) given.resize(2 * axes, given[0]);
  if (given.size() != 2 * axes) call.refuse("pad", "must have a pair for each axis of the image");
  Ints pads(2 * axes);
  for (size_t i = 0; i < pads.size(); ++i) pads[i / 2 + i % 2 * axes] = given[i];
  return pads;
}

Ints pads_by_mode(const Call& call, Argument mode, size_t axes) {
  const PadMode chosen = call.has(mode) ? call.pad_mode(mode) : PadMode::Explicit;
  if (chosen == PadMode::Same) return {};
  return chosen == PadMode::Valid ? Ints(2 * axes) : explicit_pads(call, axes);
}

Ints on_both_sides(const Ints& amounts) {
  Ints pads = amounts;
  pads.insert(pads.end(), amounts.begin(), amounts.end());
  return pads;
}

// The pads that keep the size, if they are the same for every size that the image can have.
std::optional<Ints> fixed_same_pads(Image& image, const Window& window) {
  Ints pads(2 * image.axes());
  for (size_t axis = 0; axis < image.axes(); ++axis) {
    const Dim size = image.size(axis), stride = window.strides[axis];
    const Dim total = window.span(axis) == 1 ? 0 : (ceil_div(size, stride) - 1) * stride + window.span(axis) - size;
    if (!total.is_constant()) return std::nullopt;
    if (window.span(axis) > 1 && window.strides[axis] > 1) image.pin(axis);
    pads[axis] = std::max<int64_t>(total.value(), 0) / 2;
    pads[axis + image.axes()] = std::max<int64_t>(total.value(), 0) - pads[axis];
  }
  return pads;
}

Attributes attributes_of(Image& image, const Window& window) {
  check_extents(window.kernel, 1);
  Attributes attributes{{"kernel_shape", window.kernel}, {"strides", window.strides}};
  const bool is_dilated = window.dilations != Ints(image.axes(), 1);
  if (is_dilated) attributes.emplace_back("dilations", window.dilations);
  if (!window.pads.empty()) {
    attributes.emplace_back("pads", window.pads);
    return attributes;
  }
  // Runtimes refuse automatic padding with a dilation, and disagree on it where a stride skips elements.
  if (!is_dilated && std::ranges::equal(window.strides, window.kernel, std::less_equal())) {
    attributes.emplace_back("auto_pad", std::string("SAME_UPPER"));
  } else if (const auto pads = fixed_same_pads(image, window)) {
    attributes.emplace_back("pads", *pads);
  } else {
    fail("with this stride, its padding depends on the dynamic sizes of {}", image.x->abstract);
  }
  return attributes;
}

Ints kernel_of(const Image& image, const Value& weights) {
  const auto shape = weights.abstract.static_shape();
  if (!shape || shape->size() != image.axes() + 2) fail("the weights {} do not suit the image", weights.abstract);
  Ints kernel(shape->begin() + 2, shape->end());
  check_extents(kernel, 1);
  return kernel;
}

Value* convolved(Image& image, Value* weights, Value* bias, const Window& window, int64_t groups) {
  Attributes attributes = attributes_of(image, window);
  attributes.emplace_back("group", groups);
  return image.turned_back(image.g.op("Conv", {image.x, weights, bias}, std::move(attributes)));
}

Window convolution_window(const Call& call, const Image& image, const Value& weights) {
  const size_t axes = image.axes();
  return {kernel_of(image, weights), per_axis(call, call.has("stride") ? "stride" : "strides", axes),
          per_axis(call, call.has("dilation") ? "dilation" : "dilations", axes), pads_by_mode(call, "pad_mode", axes)};
}

int64_t group_count(const Call& call) { return call.integer("group", call.integer("groups", 1)); }

Item convolution(const Call& call, const char*) {
  Image image(call);
  Value* weights = image.turned(call.tensor(1));
  return convolved(image, weights, call.optional_tensor(2), convolution_window(call, image, *weights),
                   group_count(call));
}

// The weights are [multiplier, channels, h, w].
Item depthwise_convolution(const Call& call, const char*) {
  Image image(call);
  Value* weights = image.turned(call.tensor(1));
  const Window window = convolution_window(call, image, *weights);
  if (image.axes() != 2) fail("{} is no image of two axes", image.x->abstract);
  const int64_t channels = weights->abstract.dim(1).value();
  weights = call.g.reshape(call.g.transpose(weights, {1, 0, 2, 3}), Ints{-1, 1, window.kernel[0], window.kernel[1]});
  return convolved(image, weights, nullptr, window, channels);
}

Item convolution_as_in_pytorch(const Call& call, const char*) {
  Image image(call);
  Value* weights = call.tensor(1);
  const size_t axes = image.axes();
  const Window window{kernel_of(image, *weights), per_axis(call, 3, axes), per_axis(call, 5, axes),
                      on_both_sides(per_axis(call, 4, axes, 0))};
  return convolved(image, weights, call.optional_tensor(2), window, call.integer(6, 1));
}

// Unlike in the other ops, the four strides and dilations are in the order of the layout.
Ints transposed_steps(const Call& call, const Image& image, const char* name) {
  const Ints given = call.integers(name, Ints{1});
  if (!image.is_turned || given.size() != 4) return per_axis(call, name, 2);
  check_extents(given, 1);
  return {given[1], given[2]};
}

// The third input is the shape of the result, which decides what is cut from its end, or added there.
Item transposed_convolution(const Call& call, const char*) {
  Image image(call);
  Value* weights = image.turned(call.tensor(1));
  const auto wanted = call.vector({2, "input_sizes"})->abstract.elements();
  if (image.axes() != 2 || !wanted || wanted->size() != 4) call.refuse(2, "must be the shape of an image");
  Window window{kernel_of(image, *weights), transposed_steps(call, image, "stride"),
                transposed_steps(call, image, "dilation"), pads_by_mode(call, "pad_mode", 2)};
  const bool is_same = window.pads.empty();
  window.pads.resize(4);
  Ints added(2);
  for (size_t axis = 0; axis < 2; ++axis) {
    const Dim size = (*wanted)[axis + (image.is_turned ? 1 : 2)];
    const Dim excess = (image.size(axis) - 1) * window.strides[axis] + window.span(axis) - size;
    if (!excess.is_constant() || std::abs(static_cast<double>(excess.value())) > kLargestExtent) {
      call.refuse(2, "must follow from the size of the image");
    }
    if (is_same) window.pads[axis] = std::max<int64_t>(excess.value(), 0) / 2;
    window.pads[axis + 2] = std::max<int64_t>(excess.value() - window.pads[axis], 0);
    added[axis] = window.pads[axis] + window.pads[axis + 2] - excess.value();
  }
  Attributes attributes = attributes_of(image, window);
  attributes.emplace_back("output_padding", added);
  attributes.emplace_back("group", group_count(call));
  return image.turned_back(call.g.op("ConvTranspose", {image.x, weights}, std::move(attributes)));
}

Item pool(const Call& call, const char* onnx) {
  Image image(call, 4);
  const size_t axes = image.axes();
  const Argument kernel(1, call.has("ksize") ? "ksize" : "kernel_size"),
      mode(3, call.has("padding") ? "padding" : "pad_mode");
  const Window window{per_axis(call, kernel, axes), per_axis(call, {2, "strides"}, axes), Ints(axes, 1),
                      pads_by_mode(call, mode, axes)};
  Attributes attributes = attributes_of(image, window);
  if (call.integer("divisor_override", 0) != 0) call.refuse("divisor_override", "must be 0");
  if (call.pad_mode(mode) == PadMode::Explicit) {
    if (call.flag("ceil_mode")) attributes.emplace_back("ceil_mode", int64_t{1});
    if (call.flag("count_include_pad")) attributes.emplace_back("count_include_pad", int64_t{1});
  }
  return image.turned_back(call.g.op(onnx, {image.x}, std::move(attributes)));
}

// nn.MaxPool2d uses this when it is given pads.
Item max_pool_with_indices(const Call& call, const char*) {
  Image image(call);
  const size_t axes = image.axes();
  const Window window{per_axis(call, "ksize", axes), per_axis(call, "strides", axes), per_axis(call, "dilation", axes),
                      on_both_sides(per_axis(call, "pads", axes, 0))};
  Attributes attributes = attributes_of(image, window);
  if (call.flag("ceil_mode")) attributes.emplace_back("ceil_mode", int64_t{1});
  return Item::tuple({call.g.op("MaxPool", {image.x}, std::move(attributes)), Item::unusable("the indices of a pool")});
}

Item adaptive_average_pool(const Call& call, const char*) {
  Image image(call);
  const Ints wanted = call.integers({1, "output_size"});
  if (wanted.size() != image.axes()) call.refuse("output_size", "must have a size for each axis of the image");
  if (wanted == Ints(wanted.size(), 1)) return call.g.op("GlobalAveragePool", {image.x});
  Ints kernel;
  for (const int64_t count : wanted) {
    const Dim size = image.size(kernel.size());
    const bool divides = count > 0 && size.is_constant() && size.value() % count == 0;
    if (!divides && count != -1) call.refuse("output_size", "must divide the sizes of the image");
    if (divides) image.pin(kernel.size());
    kernel.push_back(divides ? size.value() / count : 1);
  }
  return call.g.op("AveragePool", {image.x}, {{"kernel_shape", kernel}, {"strides", kernel}});
}

Item resize(const Call& call, const char* mode) {
  ImportGraph& g = call.g;
  const Image image(call);
  const bool aligns = call.flag({2, "align_corners"}), centers = call.flag({3, "half_pixel_centers"});
  const std::string coordinates = aligns ? "align_corners" : centers ? "half_pixel" : "asymmetric";
  Attributes attributes{{"mode", std::string(mode)}, {"coordinate_transformation_mode", coordinates}};
  if (std::string_view(mode) == "nearest") {
    attributes.emplace_back("nearest_mode", std::string(aligns || centers ? "round_prefer_ceil" : "floor"));
  }
  Value* sizes = g.concat({g.sizes(image.x, 0, 2), call.vector({1, "size"})}, 0);
  return image.turned_back(g.op("Resize", {image.x, nullptr, nullptr, sizes}, std::move(attributes)));
}

constexpr auto kOps = std::to_array<Op>({
    {"Conv2D Conv3D", convolution},
    {"Conv2DExt", convolution_as_in_pytorch},
    {"DepthwiseConv2dNative", depthwise_convolution},
    {"Conv2DTranspose Conv2DBackpropInput", transposed_convolution},
    {"MaxPool MaxPool3D", pool, "MaxPool"},
    {"AvgPool AvgPool3D", pool, "AveragePool"},
    {"MaxPool3DWithArgmax", max_pool_with_indices},
    {"AdaptiveAvgPool2D AdaptiveAvgPool2DExt", adaptive_average_pool},
    {"ResizeNearestNeighbor ResizeNearestNeighborV2", resize, "nearest"},
    {"ResizeBilinear ResizeBilinearV2", resize, "linear"},
});

}  // namespace

Ops window_ops() { return kOps; }

}  // namespace lathe::mindir
