// Sampling images at the points of a grid, whose coordinates run from -1 to 1 and start with the last axis.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/interpolate.h"
#include "kernels/strided.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_grid_sample(Inference& call) {
  const Shape& known = call.input(0).shape ? shape_with_axes(call, 0, 3) : shape_with_axes(call, 1, 3);
  if (!known) return;
  const int64_t rank = std::ssize(*known);
  const Dims x = call.shape_of(0, rank), grid = call.shape_of(1, rank);
  call.require_equal(grid.back(), rank - 2, "the numbers of coordinates and of spatial axes");
  Dims y{call.require_equal(x[0], grid[0], "the batches of the input and of the grid"), x[1]};
  y.insert(y.end(), grid.begin() + 1, grid.end() - 1);
  call.set_shape(0, std::move(y));
}

double reflect(double at, double low, double high) {
  if (at >= low && at <= high) return at;
  const double range = high - low, phase = range > 0 ? std::fmod(std::abs(at - low), 2 * range) : 0;
  return low + (phase > range ? 2 * range - phase : phase);
}

class GridSampler {
 public:
  explicit GridSampler(const Evaluation& call)
      : mode_(call.op.opset >= 20 ? choice_of(call.op, "mode", {"linear", "nearest", "cubic"})
                                  : choice_of(call.op, "mode", {"bilinear", "nearest", "bicubic"})),
        padding_(choice_of(call.op, "padding_mode", {"zeros", "border", "reflection"})),
        aligns_corners_(call.op.flag("align_corners")),
        is_double_(call.input(1).dtype() == DataType::Double) {}

  void add_axis(Stencil& stencil, double coordinate, int64_t size) const {
    const double at = is_double_ ? unnormalize(coordinate, size) : unnormalize(static_cast<float>(coordinate), size);
    const auto extend = [&](auto taps) {
      for (Tap& tap : taps) tap.index = padded(tap.index, size);
      stencil.extend(taps, size);
    };
    switch (mode_) {
      case kLinear: return extend(linear_taps(at));
      case kNearest: return extend(std::array{Tap{floor_index(std::rint(at)), 1}});
      default: return extend(cubic_taps(at, -0.75));
    }
  }

 private:
  enum Mode : uint8_t { kLinear, kNearest, kCubic };
  enum Padding : uint8_t { kZeros, kBorder, kReflection };

  // In the grid's own precision, which decides the ties of the nearest mode.
  template <class T>
  double unnormalize(T coordinate, int64_t size) const {
    const auto length = static_cast<T>(size);
    return aligns_corners_ ? (coordinate + 1) / 2 * (length - 1) : ((coordinate + 1) * length - 1) / 2;
  }

  int64_t padded(int64_t index, int64_t size) const {
    if (padding_ == kZeros) return index;
    if (padding_ == kBorder) return std::clamp<int64_t>(index, 0, size - 1);
    const double margin = aligns_corners_ ? 0 : 0.5;
    return floor_index(reflect(static_cast<double>(index), -margin, static_cast<double>(size - 1) + margin));
  }

  size_t mode_, padding_;
  bool aligns_corners_, is_double_;
};

void run_grid_sample(Evaluation& call) {
  const Ints &x_dims = call.input(0).dims(), y_dims = call.output_dims(0);
  const Doubles x = to_doubles(call.input(0)), grid = to_doubles(call.input(1));
  if (x.empty()) fail("cannot sample {}", call.input(0));
  const int64_t axes = std::ssize(x_dims) - 2, x_plane = count_from(x_dims, 2), y_plane = count_from(y_dims, 2);
  const GridSampler sampler(call);
  Doubles y = zero_doubles(y_dims);
  Stencil stencil;
  for (int64_t point = 0; point < y_dims[0] * y_plane; ++point) {
    stencil.reset();
    for (int64_t i = 0; i < axes; ++i) sampler.add_axis(stencil, grid[(point + 1) * axes - 1 - i], x_dims[i + 2]);
    const int64_t first = point / y_plane * y_dims[1];
    for (int64_t c = first; c < first + y_dims[1]; ++c)
      y[c * y_plane + point % y_plane] = stencil.sample(&x[c * x_plane]);
  }
  call.set_doubles(0, y);
}

void infer_affine_grid(Inference& call) {
  const Dim length = call.shape_of(1, 1)[0], rank = length.is_constant() ? length : call.shape_of(0, 3)[1] + 2;
  if (!rank.is_constant()) return;
  if (rank != 4 && rank != 5) fail("size must have 4 or 5 elements, not {}", rank);
  Dims dims = call.input(1).elements().value_or(Dims(rank.value()));
  dims.erase(dims.begin() + 1);
  dims.push_back(rank - 2);
  call.set_shape(0, std::move(dims));
}

void run_affine_grid(Evaluation& call) {
  const Ints dims = call.output_dims(0), points(dims.begin(), dims.end() - 1);
  const int64_t axes = dims.back();
  Doubles grid = zero_doubles(dims);  // First, since it bounds the batch size that is multiplied below.
  const Doubles theta = counted_doubles(call.input(0), dims[0] * axes * (axes + 1), "theta");
  const bool aligns_corners = call.op.flag("align_corners");
  Ints index(points.size());
  const auto coordinate = [&](int64_t axis) {
    const auto at = static_cast<double>(index[axis]), size = static_cast<double>(dims[axis]);
    return (aligns_corners ? 2 * at / std::max(size - 1, 1.0) : (2 * at + 1) / size) - 1;
  };
  for (auto out = grid.begin(); out != grid.end(); next_index(index, points)) {
    for (int64_t i = 0; i < axes; ++i, ++out) {
      const double* row = &theta[(index[0] * axes + i) * (axes + 1)];
      *out = row[axes];
      for (int64_t j = 0; j < axes; ++j) *out += row[j] * coordinate(axes - j);
    }
  }
  call.set_doubles(0, grid);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "GridSample",
     .infer = infer_grid_sample,
     .kernel = unless_empty<run_grid_sample>,
     .precision = Precision::Sensitive},
    {.name = "AffineGrid",
     .infer = infer_affine_grid,
     .kernel = unless_empty<run_affine_grid>,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily grid_ops() { return kOps; }

}  // namespace lathe
