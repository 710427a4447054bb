// Facts about ONNX's text syntax that reading and writing share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ir/type.h"

namespace lathe {

// In the order of `AttributeKind`.
inline constexpr auto kAttributeKindNames = std::to_array<std::string_view>(
    {"", "float", "int", "string", "tensor", "graph", "floats", "ints", "strings", "tensors", "graphs", "sparse_tensor",
     "sparse_tensors", "type_proto", "type_protos"});

// In the order of `ValueKind`. A tensor's type starts with its element type instead.
inline constexpr auto kValueKindNames =
    std::to_array<std::string_view>({"", "", "sparse_tensor", "seq", "optional", "map"});

// The field of FunctionProto that a function's `extra` holds its doc_string in.
inline constexpr uint32_t kFunctionDocField = 8;

// The kind of type that starts with `word`.
std::optional<ValueKind> type_kind_of(std::string_view word);

// The type of the numbers that spell a tensor: a complex element is two floats, a float of 16 bits or fewer is its
// bits, and elements of 2 or 4 bits are packed into bytes. Side by side, these numbers are the tensor's stored bytes,
// except that a 6-bit element has a number of its own.
DataType literal_type(DataType type);

}  // namespace lathe
