// Whether one value can take the place of another, judged by their inferred types.
#pragma once

#include <algorithm>
#include <functional>

#include "abstract/abstract.h"

namespace lathe {

// Whether the two differ in kind, element type or rank, or have a pair of dimensions for which `dims_conflict` is true.
inline bool have_type_conflict(const Abstract& a, const Abstract& b, bool (*dims_conflict)(const Dim&, const Dim&)) {
  if (a.kind == ValueKind::Unknown || b.kind == ValueKind::Unknown) return false;
  if (a.kind != b.kind) return true;
  if (a.dtype != b.dtype && a.dtype != DataType::Undefined && b.dtype != DataType::Undefined) return true;
  if (a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, std::not_fn(dims_conflict))) return true;
  return a.length != 0 && b.length != 0 && have_type_conflict(a.element(), b.element(), dims_conflict);
}

}  // namespace lathe
