// Pairing the inputs and outputs of two models: by name, or by position if the names differ.
#pragma once

#include <vector>

#include "ir/model.h"

namespace lathe {

struct InputPairing {
  // For each required input of the first model: the index of the second model's, and its declared type.
  std::vector<size_t> indices;
  std::vector<Abstract> second_types;
  // The inputs of each model that have a default of one type and shape in both.
  Values first_defaults;
  Values second_defaults;
};

// Throws an `Error` if the numbers or the types of the required inputs differ.
InputPairing pair_inputs(const Graph& first, const Graph& second);

// For each of `first`, the index of its counterpart in `second`, which has as many values.
std::vector<size_t> pair_values(const Values& first, const Values& second);

}  // namespace lathe
