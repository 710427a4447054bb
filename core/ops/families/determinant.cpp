// Det: the determinant of each matrix in a batch.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/scratch.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_det(Inference& call) {
  const Abstract& input = call.input(0);
  if (!input.shape) return;
  call.require_equal(input.dim(-2), input.dim(-1), "the sides of the matrix");
  call.set_shape(0, Dims(input.shape->begin(), input.shape->end() - 2));
}

// Gaussian elimination with partial pivoting, in place.
double determinant(double* matrix, size_t size) {
  double result = 1;
  for (size_t k = 0; k < size; ++k) {
    double* top = matrix + k * size;
    double* pivot = top;
    for (size_t i = k + 1; i < size; ++i) {
      if (std::abs(matrix[i * size + k]) > std::abs(pivot[k]) || std::isnan(matrix[i * size + k]))
        pivot = matrix + i * size;
    }
    if (pivot != top) {
      std::swap_ranges(top, top + size, pivot);
      result = -result;
    }
    result *= top[k];
    for (size_t i = k + 1; i < size && top[k] != 0; ++i) {
      double* row = matrix + i * size;
      const double factor = row[k] / top[k];
      for (size_t j = k + 1; j < size; ++j) row[j] -= factor * top[j];
    }
  }
  return result;
}

void run_det(Evaluation& call) {
  std::vector<double> matrices = to_doubles(call.input(0)), result = zeros_for_output(call);
  const auto size = static_cast<size_t>(call.input(0).dims().back());
  for (size_t i = 0; i < result.size(); ++i) result[i] = determinant(matrices.data() + i * size * size, size);
  call.set_doubles(0, result);
}

constexpr auto kOps =
    std::to_array<OpDef>({{.name = "Det", .infer = infer_det, .kernel = run_det, .precision = Precision::Sensitive}});

}  // namespace

OpFamily determinant_ops() { return kOps; }

}  // namespace lathe
