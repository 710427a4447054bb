// Whether enough is known of a value for a file to declare its type.
#pragma once

#include "abstract/abstract.h"

namespace lathe {

inline bool is_fully_typed(const Abstract& value) {
  if (value.kind == ValueKind::Unknown) return false;
  const bool needs_dtype = value.kind != ValueKind::Sequence && value.kind != ValueKind::Optional;
  return (!needs_dtype || value.dtype != DataType::Undefined) && (!value.inner || is_fully_typed(*value.inner));
}

}  // namespace lathe
