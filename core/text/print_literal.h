// Spells names, strings, numbers, types and tensors so that they are read back exactly.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ir/type.h"

namespace lathe {

// What to write for the names of dimensions that are no identifiers.
using DimSpellings = std::map<std::string, std::string>;

std::string print_string(std::string_view text);
// In quotes, unless it is an identifier that starts no type.
std::string print_name(std::string_view name);
// With a point or an exponent, without which an attribute would be read as an integer.
std::string print_float(float value);
// Nothing if the syntax has no such type, or if a part of it is unknown. A dimension's name that is no identifier
// is quoted or, given `spellings`, replaced by its entry there or else by `?`.
std::optional<std::string> print_type(const Type& type, const DimSpellings* spellings = nullptr);
Type type_of(const Tensor& tensor);
// Such as `{1, 2}`.
std::string print_elements(const Tensor& tensor);

}  // namespace lathe
