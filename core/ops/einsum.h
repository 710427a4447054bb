// The equation of an Einsum, as a label for each axis.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace lathe {

// A letter is its character code. The axes under an ellipsis are -1 for the last, -2 for the one before and so on,
// so that those which broadcast together have the same label.
struct EinsumEquation {
  std::vector<Ints> inputs;
  Ints output;  // Spelled out even if the equation leaves it implicit.
};

// An `Error` if the equation is malformed or does not fit inputs of these ranks.
EinsumEquation parse_einsum(std::string_view equation, std::span<const int64_t> ranks);

}  // namespace lathe
