#include "ops/window.h"

#include <algorithm>

#include "support/error.h"

namespace lathe {
namespace {

// Keeps every product of two attributes within int64.
constexpr int64_t kMaxAttribute = int64_t{1} << 30;

void check_range(std::span<const int64_t> values, std::string_view name, int64_t least) {
  for (const int64_t value : values) {
    if (value < least || value > kMaxAttribute) fail("{} cannot contain {}", name, value);
  }
}

// An absent or empty list is filled with `least`.
Ints checked_list(const Operation& op, std::string_view name, size_t length, int64_t least) {
  Ints values = op.integers(name);
  if (values.empty()) values.assign(length, least);
  if (values.size() != length) fail("{} is {}, but must have {} elements", name, values, length);
  check_range(values, name, least);
  return values;
}

Padding padding_of(std::string_view auto_pad) {
  if (auto_pad == "SAME_UPPER") return Padding::SameUpper;
  if (auto_pad == "SAME_LOWER") return Padding::SameLower;
  if (auto_pad != "NOTSET" && auto_pad != "VALID" && !auto_pad.empty()) fail("auto_pad cannot be {}", quote(auto_pad));
  return Padding::Explicit;
}

void split_pads(WindowAxis& axis, int64_t total, Padding padding) {
  axis.pad_begin = padding == Padding::SameUpper ? total / 2 : (total + 1) / 2;
  axis.pad_end = total - axis.pad_begin;
}

Dim unpadded_transposed_size(const WindowAxis& axis, const Dim& size) {
  return (size - 1) * axis.stride + (axis.extent() + axis.output_padding);
}

}  // namespace

int64_t Window::taps() const {
  Ints kernel;
  for (const WindowAxis& axis : axes) kernel.push_back(axis.kernel);
  return element_count(kernel);
}

Dim Window::convolved_size(size_t axis, const Dim& size) const {
  const WindowAxis& along = axes[axis];
  if (padding != Padding::Explicit) return ceil_div(size, along.stride);
  return floor_div(size + (along.pad_begin + along.pad_end - along.extent() + along.stride), along.stride);
}

Dim Window::pooled_size(size_t axis, const Dim& size) const {
  const WindowAxis& along = axes[axis];
  if (padding != Padding::Explicit) return along.extent() == along.kernel ? convolved_size(axis, size) : Dim();
  if (ceil_mode) {
    // A window that would start past the input is dropped.
    const int64_t tail = std::min<int64_t>(along.pad_end - along.extent() + along.stride, 0);
    return ceil_div(size + (along.pad_begin + tail), along.stride);
  }
  const int64_t slack = along.pad_begin + along.pad_end - along.extent();
  if (size.is_constant()) return truncating_div(size + slack, along.stride) + 1;
  const bool may_overhang = along.stride > 1 && slack < -1;
  if (!may_overhang) return convolved_size(axis, size);
  // A window that overhangs by less than a stride gives one element. ONNX Runtime rejects an axis without any.
  const int64_t min_size = 1 - slack - along.stride;
  const Dim min_count = min_size <= 1 ? Dim(1) : maximum(minimum(size - (min_size - 1), 1), 0);
  return maximum(convolved_size(axis, size), min_count);
}

Dim Window::transposed_size(size_t axis, const Dim& size) const {
  const WindowAxis& along = axes[axis];
  const Dim full = unpadded_transposed_size(along, size);
  // SAME only crops, as in ONNX Runtime and in ONNX's own shape inference.
  if (padding != Padding::Explicit) return minimum(full, size * along.stride);
  return full - (along.pad_begin + along.pad_end);
}

Window Window::resolved(std::span<const int64_t> input) const {
  Window result = *this;
  result.padding = Padding::Explicit;
  for (size_t i = 0; i < axes.size() && padding != Padding::Explicit; ++i) {
    const int64_t last_start = input[i] == 0 ? 0 : (input[i] - 1) / axes[i].stride * axes[i].stride;
    const int64_t total = last_start - input[i] + axes[i].extent();
    // ONNX Runtime's convolutions skip one element less than its pools before they halve what is left unread.
    split_pads(result.axes[i], total < 0 && !is_pool ? total + 1 : total, padding);
  }
  return result;
}

Window window_of(const Operation& op, std::span<const int64_t> kernel) {
  Ints sizes = op.integers("kernel_shape");
  if (sizes.empty()) sizes.assign(kernel.begin(), kernel.end());
  if (sizes.empty()) fail("the kernel must have an axis");
  if (!kernel.empty() && !std::ranges::equal(sizes, kernel)) {
    fail("kernel_shape is {}, but the weights have {}", sizes, kernel);
  }
  check_range(sizes, "the kernel's shape", 1);

  const size_t rank = sizes.size();
  const std::string_view auto_pad = op.text("auto_pad", "NOTSET");
  const bool has_pads = auto_pad == "NOTSET" || auto_pad.empty();
  const Ints pads = has_pads ? checked_list(op, "pads", 2 * rank, 0) : Ints(2 * rank);
  const Ints strides = checked_list(op, "strides", rank, 1);
  const Ints dilations = checked_list(op, "dilations", rank, 1);
  const Ints output_padding = checked_list(op, "output_padding", rank, 0);

  Window window{
      .padding = padding_of(auto_pad), .ceil_mode = op.flag("ceil_mode"), .is_pool = op.op_type.ends_with("Pool")};
  window.axes.reserve(rank);
  for (size_t i = 0; i < rank; ++i) {
    window.axes.push_back({sizes[i], strides[i], dilations[i], pads[i], pads[rank + i], output_padding[i]});
  }
  return window;
}

Window transposed_window(const Operation& op, std::span<const int64_t> kernel, std::span<const int64_t> input,
                         std::span<const int64_t> output) {
  Window window = window_of(op, kernel);
  if (window.padding == Padding::Explicit && op.integers("output_shape").empty()) return window;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const Dim excess = unpadded_transposed_size(window.axes[i], input[i]) - output[i];
    if (!excess.is_constant()) fail("the result would be too large");
    split_pads(window.axes[i], std::max<int64_t>(excess.value(), 0), window.padding);
  }
  window.padding = Padding::Explicit;
  return window;
}

}  // namespace lathe
