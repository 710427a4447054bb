#include "ir/type.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "support/format.h"

namespace lathe {
namespace {

// Broadcasts of axes such as `{attention_mask[0]}` make expressions that nobody can read. Longer ones are left blank.
constexpr size_t kMaxPositionalExpressionLength = 64;

// Names that exporters give to every dynamic dimension alike.
bool is_placeholder(std::string name) {
  constexpr auto kWords = std::to_array<std::string_view>({"none", "null", "unk", "unknown", "dynamic", "any"});
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name.find_first_not_of("?*_-+0123456789 ") == std::string::npos || std::ranges::contains(kWords, name);
}

// Tensors within a sequence or a map need not have the same shape, so only their numbers are believed.
Abstract believe(const Type& type, const std::string* name) {
  Abstract result{.kind = type.kind, .dtype = type.dtype};
  if (!type.inner.empty()) {
    result.inner =
        std::make_shared<Abstract>(believe(type.inner[0], type.kind == ValueKind::Optional ? name : nullptr));
  }
  if (!type.shape) return result;
  Dims& dims = result.shape.emplace();
  for (const DeclaredDim& dim : *type.shape) {
    const auto* number = std::get_if<int64_t>(&dim.size);
    const auto* label = std::get_if<std::string>(&dim.size);
    if (number && *number >= 0) {
      dims.emplace_back(*number);
    } else if (!name) {
      dims.emplace_back();
    } else {
      const bool is_named = label && !is_placeholder(*label);
      dims.emplace_back(Symbol{is_named ? *label : lathe::format("{}[{}]", *name, dims.size()), 0, kInputSizeBounds});
    }
  }
  return result;
}

}  // namespace

Abstract believe(const Type& type, const std::string& name) { return believe(type, &name); }

Type declare(const Abstract& value) {
  Type type{.kind = value.kind, .dtype = value.dtype};
  if (value.inner) type.inner.push_back(declare(*value.inner));
  if (!value.shape) return type;
  type.shape.emplace().reserve(value.shape->size());
  for (const Dim& dim : *value.shape) {
    DeclaredDim& declared = type.shape->emplace_back();
    if (dim.is_constant()) {
      declared.size = dim.value();
    } else if (dim.is_resolved()) {
      std::string text = to_string(dim);
      if (text.size() <= kMaxPositionalExpressionLength || !text.contains("]}")) declared.size = std::move(text);
    }
  }
  return type;
}

}  // namespace lathe
