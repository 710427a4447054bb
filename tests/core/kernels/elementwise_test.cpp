// Elementwise routines on tensors that span several chunks.
#include "kernels/elementwise.h"

#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "tensor/convert.h"

namespace lathe {

TEST_CASE("combine broadcasts across the borders of chunks") {
  constexpr int64_t kWidth = 5001;
  Ints row(kWidth), expected(2 * kWidth);
  std::iota(row.begin(), row.end(), 0);
  std::iota(expected.begin(), expected.end(), 7);
  const Ints dims{2, kWidth};
  const Tensor grid = combine(Tensor::list(row), Tensor::of({2, 1}, Ints{0, kWidth}), DataType::Int64, dims, kAddition);
  CHECK(to_integers(combine(Tensor::scalar(int64_t{7}), grid, DataType::Int64, dims, kAddition)) == expected);
}

}  // namespace lathe
