#include "text/print_literal.h"

#include <array>
#include <charconv>
#include <cmath>

#include "support/format.h"
#include "tensor/convert.h"
#include "text/scanner.h"
#include "text/syntax.h"

namespace lathe {
namespace {

// ONNX's own parser takes a subnormal number for an underflow unless its digits are exact.
std::string exact_digits(double value) {
  constexpr int kMostDigits = 767;
  std::array<char, kMostDigits + 16> buffer{};
  char* end =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, std::chars_format::scientific, kMostDigits)
          .ptr;
  const std::string digits(buffer.data(), end);
  const size_t exponent = digits.find('e');
  return digits.substr(0, digits.find_last_not_of('0', exponent - 1) + 1) + digits.substr(exponent);
}

template <class T>
std::string spell_float(T value) {
  if (std::isnan(value)) return std::signbit(value) ? "-nan" : "nan";
  if (std::fpclassify(value) == FP_SUBNORMAL) return exact_digits(value);
  std::array<char, 32> buffer{};
  std::string digits(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
  if (digits.find_first_of(".ei") == std::string::npos) digits += ".0";
  return digits;
}

template <class Range, class Spell>
std::string in_braces(const Range& items, const Spell& spell) {
  std::string text = "{";
  for (const auto& item : items) text.append(text.size() > 1 ? ", " : "").append(spell(item));
  text += '}';
  return text;
}

std::string print_dim(const DeclaredDim& dim, const DimSpellings* spellings) {
  if (const auto* size = std::get_if<int64_t>(&dim.size)) return std::to_string(*size);
  const auto* label = std::get_if<std::string>(&dim.size);
  if (!label) return "?";
  if (is_identifier(*label)) return *label;
  if (!spellings) return print_string(*label);
  const auto found = spellings->find(*label);
  return found == spellings->end() ? "?" : found->second;
}

std::string print_tensor_type(const Type& type, const DimSpellings* spellings) {
  std::string text(to_string(type.dtype));
  if (!type.shape) return text + "[]";
  if (type.shape->empty()) return text;
  for (const DeclaredDim& dim : *type.shape)
    text += (&dim == type.shape->data() ? "[" : ",") + print_dim(dim, spellings);
  return text + "]";
}

}  // namespace

std::string print_string(std::string_view text) {
  size_t plain = 0;
  while (plain < text.size() && text[plain] != '"' && text[plain] != '\\') ++plain;
  std::string quoted;
  quoted.reserve(text.size() + 2);
  quoted.append("\"").append(text.substr(0, plain));
  for (const char c : text.substr(plain)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  quoted += '"';
  return quoted;
}

std::string print_name(std::string_view name) {
  // Newer versions of ONNX have one more type.
  const bool is_plain = is_identifier(name) && !type_kind_of(name) && name != "opaque";
  return is_plain ? std::string(name) : print_string(name);
}

std::string print_float(float value) { return spell_float(value); }

std::optional<std::string> print_type(const Type& type, const DimSpellings* spellings) {
  const bool is_container = type.kind == ValueKind::Sequence || type.kind == ValueKind::Optional;
  if (type.kind == ValueKind::Unknown || (!is_container && type.dtype == DataType::Undefined)) return std::nullopt;
  if (type.kind == ValueKind::Tensor) return print_tensor_type(type, spellings);
  const std::string_view keyword = kValueKindNames[static_cast<size_t>(type.kind)];
  if (type.kind == ValueKind::SparseTensor) return lathe::format("{}({})", keyword, print_tensor_type(type, spellings));
  const auto inner = type.inner.empty() ? std::nullopt : print_type(type.inner[0], spellings);
  if (!inner) return std::nullopt;
  return is_container ? lathe::format("{}({})", keyword, *inner)
                      : lathe::format("{}({}, {})", keyword, type.dtype, *inner);
}

Type type_of(const Tensor& tensor) { return declare(Abstract::tensor(tensor.dtype(), to_dims(tensor.dims()))); }

std::string print_elements(const Tensor& tensor) {
  if (tensor.dtype() == DataType::String) return in_braces(tensor.strings(), print_string);
  const auto spell_integer = [](auto value) { return std::to_string(value); };
  if (bit_width(tensor.dtype()) == 6) return in_braces(tensor.loaded().values<uint8_t>(), spell_integer);
  const DataType type = literal_type(tensor.dtype());
  StringSink stored;
  tensor.write_to(stored);
  const auto count = static_cast<int64_t>(tensor.stored_size() / element_size(type));
  const Tensor literals = Tensor::from_stored(type, {count}, bytes_of(stored.take()));
  if (type == DataType::Float) return in_braces(literals.values<float>(), spell_float<float>);
  if (type == DataType::Double) return in_braces(literals.values<double>(), spell_float<double>);
  if (type == DataType::Uint64) return in_braces(literals.values<uint64_t>(), spell_integer);
  return in_braces(to_integers(literals), spell_integer);
}

}  // namespace lathe
