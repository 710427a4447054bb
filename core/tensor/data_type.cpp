#include "tensor/data_type.h"

#include <array>

#include "support/error.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

enum class Kind : uint8_t { Other, Float, Signed, Unsigned, Complex };

struct Facts {
  std::string_view name;
  int bits;
  Kind kind;
};

constexpr auto kFacts = std::to_array<Facts>({
    {"undefined", 0, Kind::Other},      {"float", 32, Kind::Float},     {"uint8", 8, Kind::Unsigned},
    {"int8", 8, Kind::Signed},          {"uint16", 16, Kind::Unsigned}, {"int16", 16, Kind::Signed},
    {"int32", 32, Kind::Signed},        {"int64", 64, Kind::Signed},    {"string", 0, Kind::Other},
    {"bool", 8, Kind::Other},           {"float16", 16, Kind::Float},   {"double", 64, Kind::Float},
    {"uint32", 32, Kind::Unsigned},     {"uint64", 64, Kind::Unsigned}, {"complex64", 64, Kind::Complex},
    {"complex128", 128, Kind::Complex}, {"bfloat16", 16, Kind::Float},  {"float8e4m3fn", 8, Kind::Float},
    {"float8e4m3fnuz", 8, Kind::Float}, {"float8e5m2", 8, Kind::Float}, {"float8e5m2fnuz", 8, Kind::Float},
    {"uint4", 4, Kind::Unsigned},       {"int4", 4, Kind::Signed},      {"float4e2m1", 4, Kind::Float},
    {"float8e8m0", 8, Kind::Float},     {"uint2", 2, Kind::Unsigned},   {"int2", 2, Kind::Signed},
    {"float6e2m3", 6, Kind::Float},     {"float6e3m2", 6, Kind::Float},
});

const Facts& facts(DataType type) { return kFacts[static_cast<size_t>(type)]; }

// The largest value of an integer type is 2 to this power, less one.
int value_bits(DataType type) { return facts(type).bits - (is_signed_integer(type) ? 1 : 0); }

bool holds_float_format(const FloatFormat& wide, const FloatFormat& narrow) {
  return wide.specials == FloatFormat::Specials::Ieee && wide.mantissa_bits >= narrow.mantissa_bits &&
         wide.largest >= narrow.largest && wide.bias + wide.mantissa_bits > narrow.bias + narrow.mantissa_bits;
}

}  // namespace

std::optional<DataType> data_type_from_number(int64_t number) {
  if (number <= 0 || number >= std::ssize(kFacts)) return std::nullopt;
  return static_cast<DataType>(number);
}

std::optional<DataType> data_type_from_name(std::string_view name) {
  for (size_t i = 1; i < kFacts.size(); ++i) {
    if (kFacts[i].name == name) return static_cast<DataType>(i);
  }
  return std::nullopt;
}

std::string_view to_string(DataType type) { return facts(type).name; }

std::optional<int> bit_width(DataType type) {
  return facts(type).bits == 0 ? std::nullopt : std::optional(facts(type).bits);
}

size_t element_size(DataType type) {
  LATHE_ASSERT(facts(type).bits != 0);
  return (facts(type).bits + 7) / 8;
}

bool is_float(DataType type) { return facts(type).kind == Kind::Float; }
bool is_integer(DataType type) { return facts(type).kind == Kind::Unsigned || is_signed_integer(type); }
bool is_signed_integer(DataType type) { return facts(type).kind == Kind::Signed; }
bool is_complex(DataType type) { return facts(type).kind == Kind::Complex; }

bool holds_every_value(DataType wide, DataType narrow) {
  if (wide == narrow) return wide != DataType::Undefined;
  if (narrow == DataType::Bool) return holds_integers(wide, 0, 1);
  if (is_float(narrow)) return is_float(wide) && holds_float_format(float_format(wide), float_format(narrow));
  if (!is_integer(narrow) || narrow == DataType::Uint64) return false;
  const auto high = static_cast<int64_t>((uint64_t{1} << value_bits(narrow)) - 1);
  return holds_integers(wide, is_signed_integer(narrow) ? -high - 1 : 0, high);
}

bool holds_integers(DataType type, int64_t low, int64_t high) {
  if (type == DataType::Bool) return low >= 0 && high <= 1;
  if (is_float(type)) {
    const int64_t limit = int64_t{2} << float_format(type).mantissa_bits;
    return type != DataType::Float8E8M0 && low >= -limit && high <= limit;
  }
  if (!is_integer(type) || (low < 0 && !is_signed_integer(type))) return false;
  const int bits = value_bits(type);
  return bits >= 63 || (low >= -(int64_t{1} << bits) && high < int64_t{1} << bits);
}

}  // namespace lathe
