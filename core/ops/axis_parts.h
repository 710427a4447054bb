// Pieces that axis behaviours share.
#pragma once

#include <string_view>

#include "ops/axes.h"

namespace lathe::axes {

// 0, 1, ... `count` - 1.
Ints labels_up_to(int64_t count);
inline int64_t rank_of(const Value* value) { return *value->abstract.rank(); }

// The first input and every output have the same axes.
std::optional<AxisMap> same_axes(const Node& node);

// Where each of `axes`, which may count from the back, is in the layout.
Ints renumbered(const Ints& axes, const Ints& order);
// Sets a list that early opsets give as the attribute `name` and later ones as input `index`.
void set_list(Relaid& relaid, std::string_view name, uint32_t index, const Ints& values);

}  // namespace lathe::axes
