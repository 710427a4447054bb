// Spells out protobuf by hand, so that tests of the reader do not rest on the writer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace lathe::proto {

inline std::string varint(int64_t number) {
  std::string bytes;
  auto rest = static_cast<uint64_t>(number);
  for (; rest > 127; rest >>= 7) bytes += static_cast<char>(rest | 128);
  return bytes + static_cast<char>(rest);
}

inline std::string number(int field, int64_t value) { return varint(field << 3) + varint(value); }

inline std::string field(int field, const std::string& body) {
  return varint(field << 3 | 2) + varint(std::ssize(body)) + body;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return std::string(text_of(std::as_bytes(std::span(values))));
}

inline std::string model(const std::string& graph, int ir_version = 10) {
  return number(1, ir_version) + field(7, graph) + field(8, number(2, 18));
}

// An initializer, as a field of a graph.
inline std::string weight(const std::string& name, int type, int64_t count, const std::string& data) {
  return field(5, number(1, count) + number(2, type) + field(8, name) + data);
}

inline std::string external(const std::string& location, const std::string& offset = "0") {
  return field(13, field(1, "location") + field(2, location)) + field(13, field(1, "offset") + field(2, offset)) +
         number(14, 1);
}

}  // namespace lathe::proto
