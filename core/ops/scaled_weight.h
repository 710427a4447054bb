// Multiplying the weight of a convolution or a matrix product by a factor for each channel, as it is written.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace lathe {

// A weight seen as `[groups, rows, columns, taps]`, whose channels are the rows or else the columns of all groups.
struct WeightChannels {
  int64_t count() const { return groups * (are_rows ? rows : columns); }
  // `row` counts through all groups.
  int64_t channel(int64_t row, int64_t column) const { return are_rows ? row : row / rows * columns + column; }
  // The channels on the other side of the product.
  WeightChannels opposite() const { return {groups, rows, columns, taps, !are_rows}; }

  int64_t groups = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t taps = 1;
  bool are_rows = true;
};

// For a weight that is not empty. A large result is a recipe.
Tensor scaled_weight(const Tensor& weight, const WeightChannels& channels, std::span<const double> factors);

}  // namespace lathe
