#include "formats/npy.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "ops/evaluate.h"
#include "support/error.h"

namespace lathe {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint64_t kMaxHeader = 1 << 16;

constexpr auto kTypes = std::to_array<std::pair<std::string_view, DataType>>({
    {"b1", DataType::Bool},
    {"i1", DataType::Int8},
    {"i2", DataType::Int16},
    {"i4", DataType::Int32},
    {"i8", DataType::Int64},
    {"u1", DataType::Uint8},
    {"u2", DataType::Uint16},
    {"u4", DataType::Uint32},
    {"u8", DataType::Uint64},
    {"f2", DataType::Float16},
    {"f4", DataType::Float},
    {"f8", DataType::Double},
    {"c8", DataType::Complex64},
    {"c16", DataType::Complex128},
});

[[noreturn]] void refuse(std::string cause) {
  throw Error("cannot read this .npy file", std::move(cause), "save an array of numbers with numpy.save");
}

std::string read_text(const Source& source, uint64_t offset, uint64_t size) {
  if (offset + size > source.size()) refuse("it is cut short");
  return read_range(source, offset, size);
}

// The header is a Python dictionary. This is what stands between `open` and `close` after the key.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
  const size_t start = header.find(open, header.find(':', header.find(key)));
  const size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
  if (end == std::string_view::npos) refuse(lathe::format("its header has no {}", key));
  return header.substr(start + 1, end - start - 1);
}

DataType parse_type(std::string_view text) {
  const bool is_little_endian = text.starts_with('<') || text.starts_with('|');
  for (const auto& [code, type] : kTypes) {
    if (is_little_endian && text.substr(1) == code) return type;
  }
  refuse(lathe::format("its type {} is no little-endian number", quote(text)));
}

Ints parse_shape(std::string_view text) {
  Ints dims;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), dims.emplace_back());
    if (error != std::errc() || std::ssize(dims) > kMaxRank) refuse("its shape is malformed");
    at = static_cast<size_t>(end - text.data());
  }
  return dims;
}

}  // namespace

Tensor read_npy(const SourcePtr& source) {
  const std::string start = read_text(*source, 0, kMagic.size() + 2);
  if (!start.starts_with(kMagic)) refuse("it does not begin as one does");
  const std::string length = read_text(*source, start.size(), start[kMagic.size()] == 1 ? 2 : 4);
  uint64_t header_size = 0;
  for (size_t i = length.size(); i-- > 0;) header_size = header_size << 8 | static_cast<uint8_t>(length[i]);
  if (header_size > kMaxHeader) refuse("its header is too long");
  const std::string header = read_text(*source, start.size() + length.size(), header_size);

  const DataType type = parse_type(entry(header, "'descr'", '\'', '\''));
  Ints dims = parse_shape(entry(header, "'shape'", '(', ')'));
  const uint64_t offset = start.size() + length.size() + header_size;
  const std::optional<int64_t> count = checked_count(dims);
  if (!count || stored_size(type, *count) != source->size() - offset) refuse("its size does not agree with its shape");
  const bool is_fortran = entry(header, "'fortran_order'", ':', ',').find("True") != std::string_view::npos;
  if (is_fortran) std::ranges::reverse(dims);
  const Tensor tensor = Tensor::from_source(type, std::move(dims), source, offset).loaded();
  return is_fortran ? apply("Transpose", {tensor}) : tensor;
}

}  // namespace lathe
