// Convolutions, as matrix products with the input's patches. Patches are unfolded for a band of positions at a time.
#include <algorithm>
#include <array>

#include "kernels/interpolate.h"
#include "kernels/matrix_product.h"
#include "kernels/requantize.h"
#include "kernels/strided.h"
#include "ops/kernel_support.h"
#include "ops/window.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// The rank of a convolution's input and output, from whatever tells it.
std::optional<int64_t> convolution_rank(const Inference& call, size_t weights) {
  for (const size_t i : {size_t{0}, weights}) {
    if (const Shape& shape = shape_with_axes(call, i, 3)) return std::ssize(*shape);
  }
  const Ints kernel = call.op.integers("kernel_shape");
  return kernel.empty() ? std::nullopt : std::optional<int64_t>(std::ssize(kernel) + 2);
}

// Nothing if the kernel's shape is not known.
std::optional<Window> convolution_window(const Operation& op, const Dims& weights) {
  const std::optional<Ints> kernel = to_constants(std::span(weights).subspan(2));
  if (!kernel && op.integers("kernel_shape").empty()) return std::nullopt;
  Window window = window_of(op, kernel.value_or(Ints()));
  if (window.axes.size() + 2 != weights.size()) fail("kernel_shape must have {} elements", weights.size() - 2);
  return window;
}

// Runtimes refuse a result without positions, and what is inferred from its sizes counts on that.
void set_image_shape(Inference& call, Dims shape) {
  if (std::ranges::contains(std::span(shape).subspan(2), Dim(0))) fail("the input is too small for the kernel");
  call.set_shape(0, std::move(shape));
}

template <size_t kWeights>
void infer_conv(Inference& call) {
  const auto rank = convolution_rank(call, kWeights);
  if (!rank) return;
  const Dims x = call.shape_of(0, *rank), w = call.shape_of(kWeights, *rank);
  call.require_equal(x[1], w[1] * count_attribute(call.op, "group"), "the channels of the input and of the weights");
  Dims y{x[0], w[0]};
  const auto window = convolution_window(call.op, w);
  for (size_t i = 2; i < x.size(); ++i) y.push_back(window ? window->convolved_size(i - 2, x[i]) : Dim());
  set_image_shape(call, std::move(y));
}

void infer_conv_transpose(Inference& call) {
  const auto rank = convolution_rank(call, 1);
  if (!rank) return;
  const Dims x = call.shape_of(0, *rank), w = call.shape_of(1, *rank);
  call.require_equal(x[1], w[0], "the channels of the input and of the weights");
  Dims y{x[0], w[1] * count_attribute(call.op, "group")};
  const auto window = convolution_window(call.op, w);
  if (const Ints given = call.op.integers("output_shape"); !given.empty()) {
    // Exporters write it with or without the batch and the channels.
    if (given.size() != x.size() && given.size() + 2 != x.size()) fail("output_shape cannot be {}", given);
    y.insert(y.end(), given.end() - (*rank - 2), given.end());
  }
  for (size_t i = y.size(); i < x.size(); ++i) y.push_back(window ? window->transposed_size(i - 2, x[i]) : Dim());
  set_image_shape(call, std::move(y));
}

// Which element of an image lies under each tap of the window, for one band of the window's positions after another.
class Patches {
 public:
  Patches(Window window, std::span<const int64_t> image, std::span<const int64_t> positions)
      : window_(std::move(window)),
        image_(image),
        positions_(positions),
        next_(positions.size()),
        taps_(window_.taps()),
        total_(element_count(positions)) {
    for (const WindowAxis& axis : window_.axes) kernel_.push_back(axis.kernel);
  }

  // Moves to the next band, if there is one.
  bool advance() {
    first_ += width_;
    width_ = std::min(std::clamp<int64_t>(kMaxSources / taps_, 1, kMaxWidth), total_ - first_);
    sources_.resize(taps_ * width_);
    Ints tap(kernel_.size());
    for (int64_t column = 0; column < width_; ++column) {
      for (int64_t row = 0; row < taps_; ++row) {
        sources_[row * width_ + column] = source_of(tap);
        next_index(tap, kernel_);
      }
      next_index(next_, positions_);
    }
    return width_ > 0;
  }

  int64_t first() const { return first_; }
  int64_t width() const { return width_; }

  // Fills `taps` rows of `width` from one channel.
  void unfold(const double* image, double* rows) const {
    for (const int64_t source : sources_) *rows++ = source == kPadding ? 0 : image[source];
  }

  // Adds the same rows, which are `row_stride` apart, to one channel.
  void fold(const double* rows, int64_t row_stride, double* image) const {
    for (int64_t row = 0; row < taps_; ++row) {
      for (int64_t column = 0; column < width_; ++column) {
        const int64_t source = sources_[row * width_ + column];
        if (source != kPadding) image[source] += rows[row * row_stride + column];
      }
    }
  }

 private:
  static constexpr int64_t kMaxWidth = 256;
  static constexpr int64_t kMaxSources = 1 << 16;
  static constexpr int64_t kPadding = -1;

  int64_t source_of(const Ints& tap) const {
    int64_t offset = 0;
    for (size_t i = 0; i < tap.size(); ++i) {
      const int64_t at = window_.axes[i].source(next_[i], tap[i]);
      if (at < 0 || at >= image_[i]) return kPadding;
      offset = offset * image_[i] + at;
    }
    return offset;
  }

  Window window_;
  std::span<const int64_t> image_, positions_;
  Ints kernel_, next_, sources_;
  int64_t taps_, total_, first_ = 0, width_ = 0;
};

int64_t per_group(int64_t channels, int64_t groups) {
  if (channels % groups != 0) fail("{} channels cannot form {} groups", channels, groups);
  return channels / groups;
}

// `x` and `w` are the elements of the first input and of `weights`.
Doubles convolve(const Evaluation& call, const Doubles& x, const Tensor& weights, const Doubles& w) {
  const Ints &x_dims = call.input(0).dims(), y_dims = call.output_dims(0);
  Doubles y = zero_doubles(y_dims);
  if (w.empty()) return y;
  const int64_t groups = call.op.integer("group"), inputs = weights.dim(1), outputs = per_group(y_dims[1], groups);
  const int64_t x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  const int64_t taps = count_from(weights.dims(), 2), depth = inputs * taps;
  Patches patches(window_of(call.op, spatial(weights.dims())).resolved(spatial(x_dims)), spatial(x_dims),
                  spatial(y_dims));
  while (patches.advance()) {
    Doubles unfolded = zero_doubles({depth, patches.width()});
    for (int64_t block = 0; block < x_dims[0] * groups; ++block) {
      for (int64_t c = 0; c < inputs; ++c) {
        patches.unfold(x.data() + (block * inputs + c) * x_plane, &unfolded[c * taps * patches.width()]);
      }
      add_product({&w[block % groups * outputs * depth], outputs, depth}, {unfolded.data(), depth, patches.width()},
                  &y[block * outputs * y_plane + patches.first()], y_plane);
    }
  }
  return y;
}

void add_bias(const Evaluation& call, size_t input, Doubles& y) {
  if (!call.has_input(input)) return;
  const Ints dims = call.output_dims(0);
  add_per_channel(y, counted_doubles(call.input(input), dims[1], "the bias"), count_from(dims, 2));
}

void run_conv(Evaluation& call) {
  Doubles y = convolve(call, to_doubles(call.input(0)), call.input(1), to_doubles(call.input(1)));
  add_bias(call, 2, y);
  call.set_doubles(0, y);
}

// A scale or zero point of the weights, for each output channel.
Doubles per_filter(const Tensor& parameter, const Tensor& weights) {
  return spread_doubles(parameter, {weights.dim(0)});
}

Doubles convolve_centered(const Evaluation& call, size_t x_zero, size_t weights, size_t w_zero) {
  const Tensor& filters = call.input(weights);
  Doubles x = to_doubles(call.input(0)), w = to_doubles(filters);
  add_per_channel(x, Doubles{-doubles_or(call, x_zero, 1)[0]}, 1);
  if (call.has_input(w_zero)) {
    Doubles shifts = per_filter(call.input(w_zero), filters);
    for (double& shift : shifts) shift = -shift;
    add_per_channel(w, shifts, count_from(filters.dims(), 1));
  }
  return convolve(call, x, filters, w);
}

void run_conv_integer(Evaluation& call) { call.set_doubles(0, convolve_centered(call, 2, 1, 3)); }

void run_qlinear_conv(Evaluation& call) {
  Doubles y = convolve_centered(call, 2, 3, 5);
  add_bias(call, 8, y);
  const Doubles w_scale = per_filter(call.input(4), call.input(3));
  const double x_scale = doubles_or(call, 1, 1)[0], y_scale = doubles_or(call, 6, 1)[0];
  const double y_zero = doubles_or(call, 7, 1)[0];
  const size_t plane = count_from(call.output_dims(0), 2);
  const DataType type = call.output_dtype(0);
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = requantize(y[i], x_scale, w_scale[i / plane % w_scale.size()], y_scale, y_zero, type);
  }
  call.set_doubles(0, y);
}

void run_conv_transpose(Evaluation& call) {
  const Ints &x_dims = call.input(0).dims(), &w_dims = call.input(1).dims(), y_dims = call.output_dims(0);
  const Doubles x = to_doubles(call.input(0)), w = to_doubles(call.input(1));
  const int64_t groups = call.op.integer("group"), inputs = per_group(x_dims[1], groups), outputs = w_dims[1];
  const int64_t x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  const int64_t taps = count_from(w_dims, 2), depth = count_from(w_dims, 1);
  Doubles y = zero_doubles(y_dims);
  Patches patches(transposed_window(call.op, spatial(w_dims), spatial(x_dims), spatial(y_dims)), spatial(y_dims),
                  spatial(x_dims));
  while (!x.empty() && patches.advance()) {
    const int64_t width = patches.width();
    for (int64_t block = 0; block < x_dims[0] * groups; ++block) {
      Doubles unfolded = zero_doubles({depth, width});
      add_product(DoubleMatrix{&w[block % groups * inputs * depth], inputs, depth}.transposed(),
                  {&x[block * inputs * x_plane + patches.first()], inputs, width, x_plane}, unfolded.data(), width);
      for (int64_t c = 0; c < outputs; ++c) {
        patches.fold(&unfolded[c * taps * width], width, &y[(block * outputs + c) * y_plane]);
      }
    }
  }
  add_bias(call, 2, y);
  call.set_doubles(0, y);
}

// The patches of a DeformConv, in which each tap is moved by an offset and weighed by a mask.
class DeformedPatches {
 public:
  explicit DeformedPatches(const Evaluation& call)
      : x_dims_(call.input(0).dims()),
        kernel_(spatial(call.input(1).dims())),
        window_(window_of(call.op, kernel_)),
        offset_groups_(count_attribute(call.op, "offset_group")),
        group_size_(per_group(x_dims_[1], offset_groups_)),
        positions_(count_from(call.output_dims(0), 2)),
        taps_(window_.taps()),
        x_(to_doubles(call.input(0))),
        tap_(kernel_.size()) {
    const int64_t count = element_count(Ints{x_dims_[0], offset_groups_, taps_, positions_});
    offsets_ = counted_doubles(call.input(2), count * std::ssize(kernel_), "offset");
    mask_ = doubles_or(call, 4, count, 1);
  }

  // Fills the taps of every channel of an image at one position, which is given flat and by axis.
  void unfold(int64_t image, int64_t flat, const Ints& position, Doubles& patch) {
    const int64_t plane = count_from(x_dims_, 2), rank = std::ssize(kernel_);
    for (int64_t row = 0; row < offset_groups_ * taps_; ++row, next_index(tap_, kernel_)) {
      const int64_t entry = image * offset_groups_ * taps_ + row, first_channel = row / taps_ * group_size_;
      stencil_.reset();
      for (int64_t i = 0; i < rank; ++i) {
        const auto regular = static_cast<double>(window_.axes[i].source(position[i], tap_[i]));
        stencil_.extend(linear_taps(regular + offsets_[(entry * rank + i) * positions_ + flat]), x_dims_[i + 2]);
      }
      for (int64_t c = first_channel; c < first_channel + group_size_; ++c) {
        patch[c * taps_ + row % taps_] =
            stencil_.sample(x_.data() + (image * x_dims_[1] + c) * plane) * mask_[entry * positions_ + flat];
      }
    }
  }

 private:
  const Ints& x_dims_;
  std::span<const int64_t> kernel_;
  Window window_;
  int64_t offset_groups_, group_size_, positions_, taps_;
  Doubles x_, offsets_, mask_;
  Ints tap_;
  Stencil stencil_;
};

void run_deform_conv(Evaluation& call) {
  const Ints y_dims = call.output_dims(0);
  const Doubles w = to_doubles(call.input(1));
  const int64_t groups = call.op.integer("group"), outputs = per_group(y_dims[1], groups);
  const int64_t depth = count_from(call.input(1).dims(), 1), plane = count_from(y_dims, 2);
  DeformedPatches patches(call);
  Doubles y = zero_doubles(y_dims), patch = zero_doubles({groups, depth});
  Ints position(y_dims.size() - 2);
  for (int64_t i = 0; i < y_dims[0] * plane; ++i, next_index(position, spatial(y_dims))) {
    const int64_t image = i / plane, flat = i % plane;
    patches.unfold(image, flat, position, patch);
    for (int64_t group = 0; group < groups; ++group) {
      add_product({w.data() + group * outputs * depth, outputs, depth}, {patch.data() + group * depth, depth, 1},
                  &y[(image * groups + group) * outputs * plane + flat], plane);
    }
  }
  add_bias(call, 3, y);
  call.set_doubles(0, y);
}

void infer_col2im(Inference& call) {
  const Dims x = call.shape_of(0, 3);
  call.require_equal(call.shape_of(1, 1)[0], call.shape_of(2, 1)[0], "the lengths of image_shape and block_shape");
  const auto image = call.input(1).elements(), block = call.input(2).elements();
  if (!image && !block) return;
  Dims y = image ? *image : Dims(block->size());
  y.insert(y.begin(), {x[0], block ? floor_div(x[1], product(*block)) : Dim()});
  call.set_shape(0, std::move(y));
}

void run_col2im(Evaluation& call) {
  const Tensor& input = call.input(0);
  const Ints y_dims = call.output_dims(0);
  const Window window = window_of(call.op, to_integers(call.input(2)));
  Dims sizes;
  for (size_t i = 0; i < window.axes.size(); ++i) sizes.push_back(window.convolved_size(i, y_dims[i + 2]));
  const Ints positions = to_constants(sizes).value_or(Ints{-1});
  const int64_t taps = window.taps(), plane = count_from(y_dims, 2), length = input.dim(2);
  if (input.dim(1) % taps != 0 || checked_count(positions) != length) {
    fail("{} does not hold the blocks of an image of {}", input, spatial(y_dims));
  }
  const Doubles x = to_doubles(input);
  Doubles y = zero_doubles(y_dims);
  Patches patches(window, spatial(y_dims), positions);
  while (!x.empty() && patches.advance()) {
    for (int64_t c = 0; c < y_dims[0] * y_dims[1]; ++c) {
      patches.fold(&x[c * taps * length + patches.first()], length, &y[c * plane]);
    }
  }
  call.set_doubles(0, y);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Conv", .infer = infer_conv<1>, .kernel = unless_empty<run_conv>, .precision = Precision::Gains},
    {.name = "ConvInteger", .infer = infer_conv<1>, .kernel = unless_empty<run_conv_integer>},
    {.name = "QLinearConv", .infer = infer_conv<3>, .kernel = unless_empty<run_qlinear_conv>},
    {.name = "ConvTranspose",
     .infer = infer_conv_transpose,
     .kernel = unless_empty<run_conv_transpose>,
     .precision = Precision::Gains},
    {.name = "DeformConv",
     .infer = infer_conv<1>,
     .kernel = unless_empty<run_deform_conv>,
     .precision = Precision::Sensitive},
    {.name = "Col2Im", .infer = infer_col2im, .kernel = unless_empty<run_col2im>},
});

}  // namespace

OpFamily convolution_ops() { return kOps; }

}  // namespace lathe
