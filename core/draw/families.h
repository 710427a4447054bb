// The kinds of op that a drawing tells apart by colour.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/operation.h"

namespace lathe::draw {

enum class Family : uint8_t {
  Product,
  Activation,
  Normalization,
  Pooling,
  Arithmetic,
  Movement,
  Conversion,
  Control,
  Other,
  Value,
};

struct FamilyStyle {
  std::string_view name;
  // For light and for dark backgrounds. None is red, green or amber, which mark rewrites.
  std::string_view light;
  std::string_view dark;
};

// In the order of `Family`.
std::span<const FamilyStyle> family_styles();

Family family_of(const Operation& op);

}  // namespace lathe::draw
