// Finding elements of any type in a list of keys that an attribute gives.
#pragma once

#include <initializer_list>
#include <string_view>

#include "ir/operation.h"

namespace lathe {

// The first of these attributes that the op has and that is not empty, as a tensor; else no tensor.
Tensor list_attribute(const Operation& op, std::initializer_list<std::string_view> names);

// For each of `items`, the position of the first equal key, or -1. All NaN are equal, and so are 0 and -0.
Ints find_keys(const Tensor& keys, const Tensor& items);
// The same, but an `Error` if a key is repeated: runtimes differ on which one counts.
Ints find_unique_keys(const Tensor& keys, const Tensor& items);

}  // namespace lathe
