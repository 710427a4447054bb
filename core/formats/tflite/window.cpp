#include "formats/tflite/window.h"

#include <algorithm>

#include "formats/tflite/nodes.h"

namespace lathe::tflite {
namespace {

constexpr int64_t kFirstSpatial = 2, kMostSteps = 1 << 30;

int64_t total_padding(const Window& window, size_t axis, int64_t size) {
  const int64_t stride = window.strides[axis];
  return std::max<int64_t>((size - 1) / stride * stride + window.extent(axis) - size, 0);
}

// An odd total has its larger half at the end.
Ints split_pads(const Ints& totals) {
  Ints pads;
  for (const int64_t total : totals) pads.push_back(total / 2);
  for (const int64_t total : totals) pads.push_back(total - total / 2);
  return pads;
}

Value* pad_to_same(ImportGraph& g, Value* x, const Window& window) {
  Value* total = total_padding(g, g.sizes(x, kFirstSpatial, rank_of(*x)), window);
  Value* before = g.op("Div", {total, g.list({2})});
  Value* none = g.list({0, 0});
  return g.op("Pad", {x, g.concat({none, before, none, g.op("Sub", {total, before})}, 0)});
}

}  // namespace

void Window::check() const {
  for (const Ints* list : {&kernel, &strides, &dilations}) {
    if (std::ranges::all_of(*list, [](int64_t number) { return number > 0 && number <= kMostSteps; })) continue;
    fail("no window has the size {}, the strides {} and the dilations {}", kernel, strides, dilations);
  }
}

Attributes window_attributes(ImportGraph& g, Value*& x, const Window& window, bool is_pool) {
  window.check();
  const bool is_dilated = std::ranges::max(window.dilations) > 1;
  Attributes attributes{{"kernel_shape", window.kernel}, {"strides", window.strides}};
  if (is_dilated) attributes.emplace_back("dilations", window.dilations);
  if (!window.is_same) return attributes;

  bool depends_on_size = false, skips_elements = false;
  Ints totals;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    depends_on_size |= window.strides[axis] > 1 && window.extent(axis) > 1;
    skips_elements |= window.extent(axis) < window.strides[axis];
    totals.push_back(window.extent(axis) - 1);
  }
  if (!depends_on_size) {
    attributes.emplace_back("pads", split_pads(totals));
  } else if (!is_dilated && !skips_elements) {
    // In the other cases ONNX Runtime refuses `auto_pad`, or crops where TFLite does not.
    attributes.emplace_back("auto_pad", std::string("SAME_UPPER"));
  } else if (is_pool) {
    for (size_t axis = 0; axis < window.rank(); ++axis) {
      totals[axis] = total_padding(window, axis, pin_size(g, x, kFirstSpatial + static_cast<int64_t>(axis)));
    }
    attributes.emplace_back("pads", split_pads(totals));
  } else {
    x = pad_to_same(g, x, window);
  }
  return attributes;
}

Value* total_padding(ImportGraph& g, Value* sizes, const Window& window) {
  Ints overhangs;
  for (size_t axis = 0; axis < window.rank(); ++axis) overhangs.push_back(window.extent(axis) - 1);
  Value* past_last_start = g.op("Mod", {g.op("Sub", {sizes, g.list({1})}), g.list(window.strides)});
  return g.op("Max", {g.op("Sub", {g.list(overhangs), past_last_start}), g.list({0})});
}

Ints struct_fields(Operator& op, size_t count) {
  const Range options = op.info.custom_options;
  if (options.size < count * sizeof(int32_t)) fail("its options have only {} bytes", options.size);
  std::vector<int32_t> fields(count);
  op.translator.file.flat().read(options.offset, std::as_writable_bytes(std::span(fields)));
  return {fields.begin(), fields.end()};
}

}  // namespace lathe::tflite
