// Element types and the facts about them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace lathe {

// Numbered as in ONNX. `Undefined` also stands for "not known".
enum class DataType : uint8_t {
  Undefined,
  Float,
  Uint8,
  Int8,
  Uint16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Double,
  Uint32,
  Uint64,
  Complex64,
  Complex128,
  Bfloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  Uint4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  Uint2,
  Int2,
  Float6E2M3,
  Float6E3M2,
};

std::optional<DataType> data_type_from_number(int64_t number);
// Names are those of ONNX's text syntax: `float`, `int64`, `float8e4m3fn`.
std::optional<DataType> data_type_from_name(std::string_view name);
std::string_view to_string(DataType type);

// Bits of an element in a file. Nothing for strings and for `Undefined`.
std::optional<int> bit_width(DataType type);
// Bytes of an element in memory, where each element narrower than 8 bits has a byte of its own. Not for strings.
size_t element_size(DataType type);

bool is_float(DataType type);
// Booleans are not integers.
bool is_integer(DataType type);
bool is_signed_integer(DataType type);
bool is_complex(DataType type);

// Whether `wide` has a value equal to each value of `narrow`, signed zeros, infinities and NaN included.
bool holds_every_value(DataType wide, DataType narrow);
// Whether every integer from `low` to `high` is a value of `type`.
bool holds_integers(DataType type, int64_t low, int64_t high);

template <class T>
constexpr DataType data_type_of() {
  if constexpr (std::is_same_v<T, float>)
    return DataType::Float;
  else if constexpr (std::is_same_v<T, double>)
    return DataType::Double;
  else if constexpr (std::is_same_v<T, bool>)
    return DataType::Bool;
  else if constexpr (sizeof(T) == 1)
    return std::is_signed_v<T> ? DataType::Int8 : DataType::Uint8;
  else if constexpr (sizeof(T) == 2)
    return std::is_signed_v<T> ? DataType::Int16 : DataType::Uint16;
  else if constexpr (sizeof(T) == 4)
    return std::is_signed_v<T> ? DataType::Int32 : DataType::Uint32;
  else
    return std::is_signed_v<T> ? DataType::Int64 : DataType::Uint64;
}

}  // namespace lathe
