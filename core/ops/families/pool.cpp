// Pools over windows and over whole images.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/moments.h"
#include "kernels/strided.h"
#include "ops/kernel_support.h"
#include "ops/window.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_pool(Inference& call) {
  const Window window = window_of(call.op);
  Dims dims = call.shape_of(0, std::ssize(window.axes) + 2);
  for (size_t i = 0; i < window.axes.size(); ++i) dims[i + 2] = window.pooled_size(i, dims[i + 2]);
  call.set_shape(1, dims);
  call.set_shape(0, std::move(dims));
}

// The taps `first` up to `last` of a window fall within `begin` up to `end`.
struct TapRange {
  TapRange(const WindowAxis& axis, int64_t position, int64_t begin, int64_t end) {
    const auto taps_before = [&](int64_t limit) {
      return std::clamp<int64_t>((limit - axis.source(position, 0) + axis.dilation - 1) / axis.dilation, 0,
                                 axis.kernel);
    };
    first = taps_before(begin);
    last = std::max(first, taps_before(end));
  }

  int64_t first, last;
};

// What one position of the window covers.
struct Footprint {
  void move_to(const Window& window, std::span<const int64_t> image, const Ints& position) {
    offsets.assign(1, 0);
    padded_count = 1;
    for (size_t i = 0; i < image.size(); ++i) {
      const WindowAxis& axis = window.axes[i];
      const TapRange inside(axis, position[i], 0, image[i]);
      const TapRange padded(axis, position[i], -axis.pad_begin, image[i] + axis.pad_end);
      padded_count *= static_cast<double>(padded.last - padded.first);
      outer.swap(offsets);
      offsets.clear();
      for (const int64_t base : outer) {
        for (int64_t tap = inside.first; tap < inside.last; ++tap) {
          offsets.push_back(base * image[i] + axis.source(position[i], tap));
        }
      }
    }
  }

  Ints offsets;             // Within one channel, in row-major order.
  double padded_count = 0;  // The taps on the image or on its padding.
  Ints outer;
};

Ints pooled_dims(const Evaluation& call) {
  if (!call.inferred[0].static_shape()) fail("a pool with both dilations and a SAME auto_pad cannot be run");
  return call.output_dims(0);
}

// Sets the first output from `reduce(values, footprint, start of the channel in the input, index in the output)`.
template <class Reduce>
void pool(Evaluation& call, Reduce reduce) {
  const Ints &x_dims = call.input(0).dims(), y_dims = pooled_dims(call);
  const Window window = window_of(call.op).resolved(spatial(x_dims));
  const int64_t x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  if (x_plane == 0) fail("cannot pool {}, whose images are empty", call.input(0));
  const Doubles x = to_doubles(call.input(0));
  Doubles y = zero_doubles(y_dims), values;
  Footprint footprint;
  Ints position(window.axes.size());
  for (int64_t i = 0; i < y_plane; ++i, next_index(position, spatial(y_dims))) {
    footprint.move_to(window, spatial(x_dims), position);
    values.resize(footprint.offsets.size());
    for (int64_t c = 0; c < x_dims[0] * x_dims[1]; ++c) {
      for (size_t tap = 0; tap < values.size(); ++tap) values[tap] = x[c * x_plane + footprint.offsets[tap]];
      y[c * y_plane + i] = reduce(values, footprint, c * x_plane, c * y_plane + i);
    }
  }
  call.set_doubles(0, y);
}

// The first of the largest. NaN counts only where there is nothing else.
size_t largest(std::span<const double> values) {
  size_t best = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[best] || std::isnan(values[best])) best = i;
  }
  return best;
}

int64_t to_column_major(int64_t offset, std::span<const int64_t> image) {
  int64_t result = 0;
  for (size_t i = image.size(); i-- > 0; offset /= image[i]) result = result * image[i] + offset % image[i];
  return result;
}

void run_max_pool(Evaluation& call) {
  Tensor where = Tensor::allocate(DataType::Int64, call.outputs.size() > 1 ? pooled_dims(call) : Ints{0});
  const std::span<int64_t> indices = where.mutable_values<int64_t>();
  const bool column_major = call.op.flag("storage_order");
  const auto image = spatial(call.input(0).dims());
  pool(call, [&](const Doubles& values, const Footprint& footprint, int64_t channel_start, int64_t out) {
    if (values.empty()) fail("a window covers nothing but padding");
    const size_t best = largest(values);
    const int64_t offset = footprint.offsets[best];
    if (!indices.empty()) indices[out] = channel_start + (column_major ? to_column_major(offset, image) : offset);
    return values[best];
  });
  call.set_output(1, std::move(where));
}

double sum_of(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

void run_average_pool(Evaluation& call) {
  const bool counts_padding = call.op.flag("count_include_pad");
  const Window window = window_of(call.op);
  const auto taps = static_cast<double>(window.taps());
  const bool is_dilated = std::ranges::any_of(window.axes, [](const WindowAxis& axis) { return axis.dilation > 1; });
  // Before opset 19 and without ceil_mode, ONNX Runtime counts every tap of a window that exceeds the padded input.
  const bool counts_all_taps = call.op.opset < 19 && !call.op.flag("ceil_mode");
  pool(call, [&](const Doubles& values, const Footprint& footprint, int64_t, int64_t) {
    // ONNX's node tests count these taps, and ONNX Runtime does not. Without dilation, it has PyTorch on its side.
    if (counts_padding && is_dilated && footprint.padded_count < taps) {
      fail("AveragePool cannot be run with count_include_pad where a dilated window exceeds the padded input");
    }
    const double padded_count = counts_all_taps ? taps : footprint.padded_count;
    return sum_of(values) / std::max(counts_padding ? padded_count : static_cast<double>(values.size()), 1.0);
  });
}

void run_lp_pool(Evaluation& call) {
  const int64_t p = count_attribute(call.op, "p");
  pool(call, [&](const Doubles& values, const Footprint&, int64_t, int64_t) { return lp_norm(values, p); });
}

void infer_global_pool(Inference& call) {
  Shape shape = shape_with_axes(call, 0, 2);
  if (shape) std::fill(shape->begin() + 2, shape->end(), 1);
  call.set_shape(0, std::move(shape));
}

template <class Reduce>
void pool_globally(Evaluation& call, Reduce reduce) {
  const Doubles x = to_doubles(call.input(0));
  if (x.empty()) fail("cannot pool {}, whose images are empty", call.input(0));
  Doubles y = zero_doubles(call.output_dims(0));
  const size_t plane = x.size() / y.size();
  for (size_t c = 0; c < y.size(); ++c) y[c] = reduce(std::span(x).subspan(c * plane, plane));
  call.set_doubles(0, y);
}

void run_global_max_pool(Evaluation& call) {
  pool_globally(call, [](std::span<const double> values) { return values[largest(values)]; });
}

void run_global_average_pool(Evaluation& call) {
  pool_globally(call,
                [](std::span<const double> values) { return sum_of(values) / static_cast<double>(values.size()); });
}

void run_global_lp_pool(Evaluation& call) {
  const int64_t p = count_attribute(call.op, "p");
  pool_globally(call, [&](std::span<const double> values) { return lp_norm(values, p); });
}

void infer_max_unpool(Inference& call) {
  const Window window = window_of(call.op);
  Dims dims = call.shape_of(0, std::ssize(window.axes) + 2);
  if (call.has_input(2)) return call.set_shape(0, call.input(2).elements().value_or(Dims(dims.size())));
  for (size_t i = 0; i < window.axes.size(); ++i) dims[i + 2] = window.transposed_size(i, dims[i + 2]);
  call.set_shape(0, std::move(dims));
}

// The indices count in the output, also where `output_shape` enlarges it, as in ONNX Runtime and PyTorch.
void run_max_unpool(Evaluation& call) {
  const Tensor& x = call.input(0);
  if (call.input(1).dims() != x.dims()) fail("the indices are {}, but the values {}", call.input(1), x);
  const Ints indices = to_integers(call.input(1));
  Tensor y = Tensor::zeros(x.dtype(), call.output_dims(0));
  for (int64_t i = 0; i < x.count(); ++i) {
    if (indices[i] < 0 || indices[i] >= y.count()) fail("index {} is outside {}", indices[i], y);
    copy_elements(x, i, y, indices[i], 1);
  }
  call.set_output(0, std::move(y));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "MaxPool", .infer = infer_pool, .kernel = unless_empty<run_max_pool>},
    {.name = "AveragePool", .infer = infer_pool, .kernel = unless_empty<run_average_pool>},
    {.name = "LpPool", .infer = infer_pool, .kernel = unless_empty<run_lp_pool>, .precision = Precision::Sensitive},
    {.name = "GlobalMaxPool", .infer = infer_global_pool, .kernel = unless_empty<run_global_max_pool>},
    {.name = "GlobalAveragePool",
     .infer = infer_global_pool,
     .kernel = unless_empty<run_global_average_pool>,
     .precision = Precision::Sensitive},
    {.name = "GlobalLpPool",
     .infer = infer_global_pool,
     .kernel = unless_empty<run_global_lp_pool>,
     .precision = Precision::Sensitive},
    {.name = "MaxUnpool", .infer = infer_max_unpool, .kernel = run_max_unpool},
});

}  // namespace

OpFamily pool_ops() { return kOps; }

}  // namespace lathe
