// Matrix products.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/arrange.h"
#include "kernels/matrix_product.h"
#include "kernels/requantize.h"
#include "kernels/strided.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Dims batch_of(const Dims& dims) { return {dims.begin(), dims.end() - std::min<ptrdiff_t>(std::ssize(dims), 2)}; }

Shape product_shape(const Inference& call, const Shape& a, const Shape& b) {
  if (!a || !b) return std::nullopt;
  call.require_equal(a->back(), b->size() == 1 ? b->back() : b->end()[-2], "the inner dimensions");
  Dims dims = b->size() <= 2 ? batch_of(*a) : *broadcast(batch_of(*a), batch_of(*b));
  if (a->size() > 1) dims.push_back(a->end()[-2]);
  if (b->size() > 1) dims.push_back(b->back());
  return dims;
}

template <size_t kRight>
void infer_matmul(Inference& call) {
  call.set_shape(0, product_shape(call, shape_with_axes(call, 0, 1), shape_with_axes(call, kRight, 1)));
}

void run_matmul(Evaluation& call) {
  call.set_output(0, cast(wide_matmul(call.input(0), call.input(1), call.output_dims(0)), call.output_dtype(0)));
}

// The permutation that swaps the last two axes, if `is_transposed` and there are two.
Ints get_operand_perm(size_t rank, bool is_transposed) {
  Ints perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  if (is_transposed && rank >= 2) std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

// From opset 29, A may have any rank but 0.
void infer_gemm(Inference& call) {
  Shape a = call.op.opset >= 29 ? shape_with_axes(call, 0, 1) : call.shape_of(0, 2);
  if (a) a = permuted(*a, get_operand_perm(a->size(), call.op.flag("transA")));
  call.set_shape(0, product_shape(call, a, permuted(call.shape_of(1, 2), get_operand_perm(2, call.op.flag("transB")))));
}

bool is_whole(double factor) { return std::trunc(factor) == factor && std::abs(factor) < 0x1p63; }

void run_gemm(Evaluation& call) {
  const auto operand = [&](size_t i, std::string_view flag) {
    return call.op.flag(flag) ? transpose(call.input(i), get_operand_perm(call.input(i).dims().size(), true))
                              : call.input(i);
  };
  const Ints dims = call.output_dims(0);
  const Tensor product = wide_matmul(operand(0, "transA"), operand(1, "transB"), dims);
  const double alpha = call.op.number("alpha"), beta = call.op.number("beta");
  // A `beta` of zero ignores C, even its infinities.
  const bool has_bias = call.has_input(2) && beta != 0;
  const Doubles bias = has_bias ? spread_doubles(call.input(2), dims) : Doubles();
  if (is_integer(product.dtype()) && is_whole(alpha) && is_whole(beta)) {
    const auto times = [](double factor, uint64_t term) { return static_cast<int64_t>(factor) * term; };
    const Ints exact_bias = has_bias ? to_integers(broadcast_to(call.input(2), dims)) : Ints();
    Ints y = to_integers(product);
    for (size_t i = 0; i < y.size(); ++i) y[i] = times(alpha, y[i]) + (has_bias ? times(beta, exact_bias[i]) : 0);
    return call.set_integers(0, y);
  }
  Doubles y = to_doubles(product);
  for (size_t i = 0; i < y.size(); ++i) y[i] = has_bias ? alpha * y[i] + beta * bias[i] : alpha * y[i];
  call.set_doubles(0, y);
}

void infer_grouped_matmul(Inference& call) {
  const Dims x = call.shape_of(0, 2), weights = call.shape_of(1, 3), indices = call.shape_of(2, 2);
  const bool is_transposed = call.op.flag("transB");
  call.require_equal(x[1], weights[is_transposed ? 2 : 1], "the inner dimensions");
  call.set_shape(0, Dims{call.require_equal(x[0], indices[0], "the rows of input and group_indices"), indices[1],
                         weights[is_transposed ? 1 : 2]});
}

void run_grouped_matmul(Evaluation& call) {
  const Ints dims = call.output_dims(0), groups = to_integers(call.input(2));
  const int64_t group_count = call.input(1).dim(0), inner = call.input(0).dim(1), columns = dims[2];
  const Doubles x = to_doubles(call.input(0)), bias = doubles_or(call, 3, group_count * columns);
  Doubles y = zero_doubles(dims);
  for (int64_t i = 0; i < std::ssize(groups); ++i) {
    if (groups[i] < 0 || groups[i] >= group_count) fail("group index {} is outside [0, {})", groups[i], group_count);
    const Doubles weights = to_doubles(element_along(call.input(1), 0, groups[i]));
    const DoubleMatrix matrix = call.op.flag("transB") ? DoubleMatrix{weights.data(), columns, inner}.transposed()
                                                       : DoubleMatrix{weights.data(), inner, columns};
    std::copy_n(&bias[groups[i] * columns], columns, &y[i * columns]);
    add_product({x.data() + i / dims[1] * inner, 1, inner}, matrix, &y[i * columns], 0);
  }
  call.set_doubles(0, y);
}

// A vector of scales or zero points of the left operand has one for each row.
Tensor per_row(const Tensor& parameter) {
  if (parameter.count() == 1) return parameter.reshaped({});
  return parameter.rank() == 1 ? parameter.reshaped({parameter.count(), 1}) : parameter;
}

Tensor centered(const Tensor& operand, const Tensor& zero_point) {
  Doubles values = to_doubles(operand);
  if (zero_point) {
    const Doubles zeros = spread_doubles(zero_point, operand.dims());
    for (size_t i = 0; i < values.size(); ++i) values[i] -= zeros[i];
  }
  return from_doubles(DataType::Double, operand.dims(), values);
}

// The product of inputs 0 and `right`, less their zero points. Sums of 8-bit products are exact in double.
Doubles centered_product(const Evaluation& call, size_t left_zero, size_t right, size_t right_zero) {
  return to_doubles(
      wide_matmul(centered(call.input(0), call.has_input(left_zero) ? per_row(call.input(left_zero)) : Tensor()),
                  centered(call.input(right), call.has_input(right_zero) ? call.input(right_zero) : Tensor()),
                  call.output_dims(0)));
}

void run_matmul_integer(Evaluation& call) { call.set_doubles(0, centered_product(call, 2, 1, 3)); }

void run_qlinear_matmul(Evaluation& call) {
  const Ints dims = call.output_dims(0);
  const auto spread = [&](const Tensor& parameter) {
    return spread_doubles(parameter.count() == 1 ? parameter.reshaped({}) : parameter, dims);
  };
  Doubles y = centered_product(call, 2, 3, 5);
  const Doubles a_scale = spread(per_row(call.input(1))), b_scale = spread(call.input(4));
  const Doubles y_scale = spread(per_row(call.input(6))), y_zero = spread(per_row(call.input(7)));
  const DataType type = call.output_dtype(0);
  if (!is_integer(type) || !is_integer(call.input(0).dtype()) || !is_integer(call.input(3).dtype())) {
    fail("QLinearMatMul cannot be run on 8-bit floats");
  }
  for (size_t i = 0; i < y.size(); ++i) y[i] = requantize(y[i], a_scale[i], b_scale[i], y_scale[i], y_zero[i], type);
  call.set_doubles(0, y);
}

// The Transpose that FusedMatMul applies to its left or its right operand.
Ints fused_perm(const Operation& op, bool left, size_t rank) {
  Ints perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  if (rank < 2) return perm;
  if (op.flag(left ? "transBatchA" : "transBatchB")) std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
  if (op.flag(left ? "transA" : "transB")) std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

void infer_fused_matmul(Inference& call) {
  const auto operand = [&](size_t i) -> Shape {
    const Shape& shape = shape_with_axes(call, i, 1);
    return shape ? permuted(*shape, fused_perm(call.op, i == 0, shape->size())) : shape;
  };
  call.set_shape(0, product_shape(call, operand(0), operand(1)));
}

void run_fused_matmul(Evaluation& call) {
  const auto operand = [&](size_t i) {
    return transpose(call.input(i), fused_perm(call.op, i == 0, call.input(i).dims().size()));
  };
  Doubles y = to_doubles(wide_matmul(operand(0), operand(1), call.output_dims(0)));
  multiply_per_channel(y, Doubles{call.op.number("alpha")}, 1);
  call.set_doubles(0, y);
}

void infer_matmul_nbits(Inference& call) {
  const Dims weights{count_attribute(call.op, "K"), count_attribute(call.op, "N")};
  call.set_shape(0, product_shape(call, shape_with_axes(call, 0, 1), weights));
}

// Element `index` of a row of `bits`-bit numbers, which fill each byte from its low end.
int unpack(const uint8_t* row, int64_t index, int64_t bits) {
  return row[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

const uint8_t* packed_rows(const Tensor& tensor, int64_t rows, int64_t row_bytes, std::string_view what) {
  if (tensor.dtype() != DataType::Uint8 || tensor.count() != rows * row_bytes) {
    fail("{} is {}, but must be {} rows of {} bytes", what, tensor, rows, row_bytes);
  }
  return tensor.values<uint8_t>().data();
}

// One for each block of each column of the weights.
Doubles block_zero_points(const Evaluation& call, int64_t columns, int64_t blocks, int64_t bits) {
  if (!call.has_input(3) || call.input(3).dtype() != DataType::Uint8) {
    return doubles_or(call, 3, columns * blocks, 1 << (bits - 1));
  }
  const int64_t row_bytes = (blocks * bits + 7) / 8;
  const uint8_t* packed = packed_rows(call.input(3), columns, row_bytes, "zero_points");
  Doubles zeros = zero_doubles({columns, blocks});
  for (int64_t i = 0; i < columns * blocks; ++i) zeros[i] = unpack(packed + i / blocks * row_bytes, i % blocks, bits);
  return zeros;
}

void run_matmul_nbits(Evaluation& call) {
  const int64_t inner = call.op.integer("K"), columns = call.op.integer("N"), bits = call.op.integer("bits");
  const int64_t block_size = count_attribute(call.op, "block_size"), blocks = (inner + block_size - 1) / block_size;
  if (bits != 2 && bits != 4 && bits != 8) fail("MatMulNBits cannot be run with {} bits", bits);
  if (block_size % 8 != 0) fail("block_size cannot be {}", block_size);
  if (call.op.flag("weight_prepacked")) fail("MatMulNBits cannot be run with weight_prepacked");
  if (call.has_input(4)) fail("MatMulNBits cannot be run with g_idx");
  const int64_t row_bytes = blocks * block_size * bits / 8;
  const uint8_t* packed = packed_rows(call.input(1), columns, row_bytes, "B");
  const Doubles scales = counted_doubles(call.input(2), columns * blocks, "scales");
  const Doubles zeros = block_zero_points(call, columns, blocks, bits);
  const Doubles a = to_doubles(call.input(0));

  // A band of columns at a time, since the weights take up to 32 times the memory once unpacked.
  constexpr int64_t kBand = 64;
  Doubles y = zero_doubles(call.output_dims(0)), band = zero_doubles({inner, kBand});
  for (int64_t first = 0; first < columns; first += kBand) {
    const int64_t width = std::min(kBand, columns - first);
    for (int64_t j = 0; j < width; ++j) {
      for (int64_t k = 0; k < inner; ++k) {
        const int64_t block = (first + j) * blocks + k / block_size;
        band[k * width + j] = (unpack(packed + (first + j) * row_bytes, k, bits) - zeros[block]) * scales[block];
      }
    }
    add_product({a.data(), std::ssize(a) / inner, inner}, {band.data(), inner, width}, y.data() + first, columns);
  }
  add_per_channel(y, doubles_or(call, 5, columns), 1);
  call.set_doubles(0, y);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "MatMul", .infer = infer_matmul<1>, .kernel = run_matmul, .precision = Precision::Gains},
    {.name = "Gemm", .infer = infer_gemm, .kernel = run_gemm, .precision = Precision::Gains},
    {.name = "GroupedMatMul",
     .infer = infer_grouped_matmul,
     .kernel = unless_empty<run_grouped_matmul>,
     .precision = Precision::Gains},
    {.name = "MatMulInteger", .infer = infer_matmul<1>, .kernel = run_matmul_integer},
    {.name = "QLinearMatMul",
     .infer = infer_matmul<3>,
     .kernel = run_qlinear_matmul,
     .precision = Precision::Sensitive},
    {.name = "FusedMatMul",
     .domain = kMicrosoft,
     .infer = infer_fused_matmul,
     .kernel = run_fused_matmul,
     .precision = Precision::Gains},
    {.name = "MatMulNBits",
     .domain = kMicrosoft,
     .infer = infer_matmul_nbits,
     .kernel = unless_empty<run_matmul_nbits>,
     .precision = Precision::Gains},
});

}  // namespace

OpFamily matmul_ops() { return kOps; }

}  // namespace lathe
