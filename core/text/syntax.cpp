#include "text/syntax.h"

#include <algorithm>

namespace lathe {

std::optional<ValueKind> type_kind_of(std::string_view word) {
  if (word.empty()) return std::nullopt;
  if (data_type_from_name(word).value_or(DataType::Undefined) != DataType::Undefined) return ValueKind::Tensor;
  const auto index = std::ranges::find(kValueKindNames, word) - kValueKindNames.begin();
  if (index == std::ssize(kValueKindNames)) return std::nullopt;
  return static_cast<ValueKind>(index);
}

DataType literal_type(DataType type) {
  if (type == DataType::Complex64) return DataType::Float;
  if (type == DataType::Complex128) return DataType::Double;
  const int bits = *bit_width(type);
  if (bits < 8 || (is_float(type) && bits == 8)) return DataType::Uint8;
  return is_float(type) && bits == 16 ? DataType::Uint16 : type;
}

}  // namespace lathe
