#include "kernels/matrix_product.h"

#include <catch2/catch_test_macros.hpp>

#include "kernels/doubles.h"

namespace lathe {
namespace {

TEST_CASE("a product across several panels has the bits of the three plain loops", "[matrix-product]") {
  constexpr int64_t kRows = 3, kInner = 135, kColumns = 261;
  Doubles numbers(kInner * kColumns);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = 1 / (static_cast<double>(i % 97) - 48.5);
  const DoubleMatrix a{numbers.data(), kRows, kInner};
  for (const DoubleMatrix& b :
       {DoubleMatrix{numbers.data(), kInner, kColumns}, DoubleMatrix{numbers.data(), kColumns, kInner}.transposed()}) {
    Doubles expected(kRows * kColumns, 1), actual = expected;
    for (int64_t i = 0; i < kRows * kColumns; ++i) {
      for (int64_t k = 0; k < kInner; ++k) {
        expected[i] += a.data[i / kColumns * kInner + k] * b.data[k * b.row_stride + i % kColumns * b.column_stride];
      }
    }
    add_product(a, b, actual.data(), kColumns);
    CHECK((actual == expected));
  }
}

}  // namespace
}  // namespace lathe
