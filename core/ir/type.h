// A type as a file declares it, kept apart from what inference finds so that it is written back unchanged.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "abstract/abstract.h"

namespace lathe {

// Fields of a binary ONNX message that the IR does not model, still encoded. They are written back as they came.
using Extra = std::string;

struct DeclaredDim {
  std::variant<std::monostate, int64_t, std::string> size;
  Extra extra;
};

struct Type {
  ValueKind kind = ValueKind::Unknown;
  DataType dtype = DataType::Undefined;  // For a map, of the keys.
  std::optional<std::vector<DeclaredDim>> shape;
  std::vector<Type> inner;  // One for a sequence, an optional or a map.
  Extra extra;
};

// ONNX's ValueInfoProto, less the name.
struct Annotation {
  std::optional<Type> type;
  Extra extra;
};

// An input's dynamic dimensions are taken to fit int32, as the exporters that cast shapes to that type assume.
inline constexpr Bounds kInputSizeBounds{0, 0x7FFFFFFF};

// The declared type of the input `name`, with one symbol for each `dim_param`. A dimension that is negative, unnamed or
// named by a placeholder becomes a symbol of its own, such as `x[2]`. Inference starts from `get_input_types` instead.
Abstract believe(const Type& type, const std::string& name);

// The declaration of what is known. Dimensions that do not follow from the inputs' are left blank.
Type declare(const Abstract& value);

}  // namespace lathe
