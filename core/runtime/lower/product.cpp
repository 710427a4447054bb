// Tuned paths of matrix products, convolutions and pools, on reals and on 8-bit integers.
#include <algorithm>
#include <array>

#include "ops/window.h"
#include "runtime/lower/lowering.h"
#include "runtime/plan/products.h"

namespace lathe::plan {
namespace {

// The positions of the operands of a product. Those with zero points are integers.
struct Factors {
  size_t right = 1;
  std::optional<size_t> left_zero;
  std::optional<size_t> right_zero;

  bool are_integers() const { return left_zero.has_value(); }
};

constexpr Factors kIntegerFactors{1, 2, 3};
constexpr Factors kLinearFactors{3, 2, 5};

// A scale or zero point of a matrix: one, or a vector along `axis`, or an array that broadcasts.
View parameter(Lowering& op, size_t input, const Indices& dims, Index axis) {
  return op.input(input).rank() > 1 ? op.spread(input, dims) : op.along(input, dims, axis);
}

View centered(Lowering& op, const View& x, std::optional<size_t> zero, Index axis) {
  return zero && op.has_input(*zero) ? op.map(Code::kSub, {x, parameter(op, *zero, x.dims, axis)}) : x;
}

// With both operands as matrices, so the result may have an axis of one position too many.
View matrix_product(Lowering& op, const Factors& factors) {
  const bool pairs = factors.are_integers();
  const View packed = op.prepared(
      factors.right, {pairs ? kIntegerMatrix : kMatrix},
      [&](const View& given) {
        View b = given.rank() == 1 ? given.with_axis(1) : given;
        if (pairs) b = pair_up(op.program, centered(op, b, factors.right_zero, b.rank() - 1), b.rank() - 2);
        return pack(op.program, b, b.rank() - 2);
      },
      factors.right_zero);
  View a = op.input(0).rank() == 1 ? op.input(0).with_axis(0) : op.input(0);
  if (pairs) a = pair_up(op.program, centered(op, a, factors.left_zero, a.rank() - 2), a.rank() - 1);
  return multiply(op.program, a, packed, pairs);
}

void set_reshaped(Lowering& op, const View& result) { op.set(reshape(op.program, result, op.output_dims())); }

void gemm(Lowering& op) {
  const Indices dims = op.output_dims();
  const bool transposes_b = op.node.flag("transB");
  const View packed = op.prepared(1, {transposes_b ? kTransposedMatrix : kMatrix}, [&](const View& b) {
    return pack(op.program, transposes_b ? b.permuted({1, 0}) : b, 0);
  });
  const auto scaled = [&](const View& x, float factor) { return factor == 1 ? x : op.affine(x, factor); };
  View a = op.input(0).rank() == 1 ? op.input(0).with_axis(0) : op.input(0);
  if (op.node.flag("transA") && dims.size() > 1) {
    if (dims.size() > 2) return;
    a = a.permuted({1, 0});
  }
  const float beta = op.node.number("beta");
  std::optional<View> bias;
  if (op.has_input(2) && beta != 0) {
    op.spread(2, dims);  // Declines a bias that does not broadcast.
    bias = scaled(op.input(2), beta);
  }
  const View sums = multiply(op.program, a, packed);
  const View product = scaled(dims.size() == 1 ? reshape(op.program, sums, dims) : sums, op.node.number("alpha"));
  op.set(bias ? op.map(Code::kAdd, {product, *bias}) : product);
}

WindowAxes axes_of(const Window& window, const Indices& input, const Indices& output) {
  WindowAxes axes;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    const Indices numbers = to_indices({axis.kernel, axis.stride, axis.dilation, axis.pad_begin, axis.pad_end});
    // Declines a window that reaches too far for an `Index`.
    to_indices({axis.extent(), axis.source(output[i + 2], axis.kernel)});
    axes.push_back({input[i + 2], output[i + 2], numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]});
  }
  return axes;
}

Ints spatial_sizes(const Indices& dims) { return {dims.begin() + 2, dims.end()}; }

View convolution(Lowering& op, const Factors& factors) {
  const Indices x = op.dims(0);
  const Indices w = op.dims(factors.right);
  const auto groups = static_cast<Index>(op.node.integer("group"));
  const View image = centered(op, op.input(0), factors.left_zero, std::ssize(x));
  const WindowAxes axes = axes_of(window_of(op.node, spatial_sizes(w)).resolved(spatial_sizes(x)), x, op.output_dims());
  require(w[0] % groups == 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const simd::WindowAxis& axis = axes[i];
    require(axis.kernel == w[i + 2] && axis.pad_begin >= 0 && axis.pad_end >= 0 &&
            axis.source(axis.output - 1, axis.kernel - 1) < axis.input + axis.pad_end);
  }
  const Convolution method(op.program, axes, x[0], w, groups, factors.are_integers());
  const View weights = op.prepared(
      factors.right, {kFilters, method.form()},
      [&](const View& filters) { return method.prepare(op.program, centered(op, filters, factors.right_zero, 0)); },
      factors.right_zero);
  return method.apply(op.program, image, weights);
}

View add_bias(Lowering& op, const View& y, size_t input) {
  if (!op.has_input(input)) return y;
  require(op.dims(input) == Indices{y.dims[1]});
  return op.map(Code::kAdd, {y, op.along(input, y.dims, 1)});
}

void transposed_convolution(Lowering& op) {
  const Indices x = op.dims(0);
  const Indices w = op.dims(1);
  const Indices y = op.output_dims();
  const auto groups = static_cast<Index>(op.node.integer("group"));
  if (x.size() > 4 || x[1] % groups != 0) return;
  const WindowAxes axes =
      axes_of(transposed_window(op.node, spatial_sizes(w), spatial_sizes(x), spatial_sizes(y)), y, x);
  for (size_t i = 0; i < axes.size(); ++i) require(axes[i].kernel == w[i + 2]);
  const View packed = op.prepared(1, {kTransposedFilters, groups},
                                  [&](const View& filters) { return pack_transposed(op.program, filters, groups); });
  op.set(add_bias(op, convolve_transposed(op.program, op.input(0), axes, packed), 2));
}

void pool_input(Lowering& op, simd::Pooling pooling) {
  const View x = op.input(0);
  if (x.rank() > 4 || op.node.output(1)) return;
  const WindowAxes axes = axes_of(window_of(op.node).resolved(spatial_sizes(x.dims)), x.dims, op.output_dims());
  for (const simd::WindowAxis& axis : axes) {
    const bool meets_image = axis.source(0, axis.kernel - 1) >= 0 && axis.source(axis.output - 1, 0) < axis.input;
    require(meets_image && axis.dilation <= axis.input && axis.kernel <= 2 * axis.input + simd::kSlack);
    // The reference kernel knows where the count of taps beyond the padding is another, or disputed.
    const bool overhangs = axis.source(axis.output - 1, axis.kernel - 1) >= axis.input + axis.pad_end;
    if (overhangs && pooling == simd::Pooling::kAverageWithPads &&
        (!op.node.flag("ceil_mode") || op.node.has("dilations")))
      return;
  }
  op.set(pool(op.program, x, axes, pooling));
}

void global_max_pool(Lowering& op) {
  const View x = op.input(0);
  if (x.rank() != 3 && x.rank() != 4) return;
  WindowAxes axes;
  for (Index axis = 2; axis < x.rank(); ++axis) axes.push_back({.input = x.dims[axis], .kernel = x.dims[axis]});
  op.set(pool(op.program, x, axes, simd::Pooling::kMax));
}

// The sums of an integer product come as floats, which is right only if that is what they are to become.
bool is_only_cast_to_float(const Value& sums) {
  return std::ranges::all_of(
      sums.uses(), [](const Use& use) { return use.node->is("Cast") && use.node->data_type("to") == DataType::Float; });
}

// The inputs are the operands' scales and the output's scale and zero point, as QLinearMatMul and QLinearConv have
// them.
View requantize(Lowering& op, const View& sums, Index left_axis, Index right_axis) {
  require(is_integer(op.dtype(0)) && is_integer(op.dtype(3)) && is_integer(op.output_dtype()));
  const View scales =
      op.map(Code::kMul, {parameter(op, 1, sums.dims, left_axis), parameter(op, 4, sums.dims, right_axis)});
  const View factor = op.map(Code::kDiv, {scales, parameter(op, 6, sums.dims, left_axis)});
  return to_levels(op, op.map(Code::kMul, {sums, factor}), parameter(op, 7, sums.dims, left_axis));
}

void linear_matmul(Lowering& op) {
  const View sums = matrix_product(op, kLinearFactors);
  set_reshaped(op, requantize(op, sums, sums.rank() - 2, sums.rank() - 1));
}

void linear_convolution(Lowering& op) {
  const View sums = add_bias(op, convolution(op, kLinearFactors), 8);
  op.set(requantize(op, sums, sums.rank(), 1));
}

constexpr auto kPaths = std::to_array<TunedOp>({
    {"MatMul", [](Lowering& op) { set_reshaped(op, matrix_product(op, {})); }},
    {"Gemm", gemm},
    {"Conv", [](Lowering& op) { op.set(add_bias(op, convolution(op, {}), 2)); }},
    {"ConvTranspose", transposed_convolution},
    {"MaxPool", [](Lowering& op) { pool_input(op, simd::Pooling::kMax); }, Takes::Arrays},
    {"GlobalMaxPool", global_max_pool, Takes::Arrays},
    {"AveragePool",
     [](Lowering& op) {
       pool_input(op, op.node.flag("count_include_pad") ? simd::Pooling::kAverageWithPads : simd::Pooling::kAverage);
     }},
    {"MatMulInteger",
     [](Lowering& op) {
       if (is_only_cast_to_float(*op.node.output())) set_reshaped(op, matrix_product(op, kIntegerFactors));
     },
     Takes::All},
    {"ConvInteger",
     [](Lowering& op) {
       if (is_only_cast_to_float(*op.node.output())) op.set(convolution(op, kIntegerFactors));
     },
     Takes::All},
    {"QLinearMatMul", linear_matmul, Takes::All},
    {"QLinearConv", linear_convolution, Takes::All},
});

}  // namespace

TunedOps product_paths() { return kPaths; }

}  // namespace lathe::plan
