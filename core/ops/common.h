// Pieces that the records of many ops share.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ops/op.h"

namespace lathe {

// `axis` in [0, rank), or an `Error`.
int64_t normalize_axis(int64_t axis, int64_t rank);
// The same for each; an axis may not be repeated.
Ints normalize_axes(Ints axes, int64_t rank);

// A list that early opsets give as the attribute `name` and later ones as input `index`. Empty if it is not given,
// and nothing if it is not constant.
std::optional<Ints> attribute_or_input(const Inference& call, std::string_view name, size_t index);
Ints attribute_or_input(const Evaluation& call, std::string_view name, size_t index);
std::optional<Ints> attribute_or_input(const Node& node, std::string_view name, size_t index);

// The permutation of a Transpose of `rank` axes, checked.
Ints transpose_perm(const Operation& op, int64_t rank);

// Inference rules: the shape of the first input, and the broadcast of all inputs.
void same_shape_as_input(Inference& call);
void broadcast_inputs(Inference& call);

}  // namespace lathe
