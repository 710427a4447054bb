// Spells out MindIR files by hand, in the dialect of MindSpore 1.6 or in that of later releases.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/proto.h"
#include "tensor/tensor.h"

namespace lathe::proto::mindir {

using Names = std::vector<std::string>;

// The fields of a tensor without elements.
inline std::string type(const Ints& dims, DataType element = DataType::Float) {
  std::string fields;
  for (const int64_t size : dims) fields += number(1, size);
  return fields + number(2, static_cast<int64_t>(element));
}

inline std::string floats(const Ints& dims, const std::vector<float>& values) {
  return type(dims) + field(9, raw(values));
}

// These are the fields of an attribute, but for its name.
inline std::string integer(int64_t value) { return number(3, value) + number(16, 7); }
inline std::string truth(bool value) { return number(3, value ? 1 : 0) + number(16, 9); }
inline std::string real(float value) { return varint(2 << 3 | 5) + raw(std::vector{value}) + number(16, 1); }
inline std::string text(const std::string& value) { return field(5, value) + number(16, 8); }
inline std::string tensor(const std::string& fields) { return field(12, fields) + number(16, 19); }

inline std::string tuple(const Ints& values) {
  std::string fields = number(16, 20);
  for (const int64_t value : values) fields += field(17, number(10, value) + number(16, 7));
  return fields;
}

// The oldest dialect's, here with its numbers packed.
inline std::string flat_tuple(const std::string& form, const Ints& values) {
  std::string packed;
  for (const int64_t value : values) packed += varint(value);
  return field(10, packed) + field(15, "scalar:" + form) + number(16, 7);
}

using Settings = std::vector<std::pair<std::string, std::string>>;

// A graph whose ops are named on its nodes, as in the oldest dialect. Its output is the result of its last node.
struct Graph {
  Graph& input(const std::string& value, const std::string& declared = type({})) {
    fields += field(5, field(1, value) + field(2, declared));
    return *this;
  }

  Graph& weight(const std::string& value, const std::string& contents) {
    fields += field(3, field(7, value) + contents);
    return *this;
  }

  Graph& op(const std::string& result, const std::string& op_type, const Names& inputs, const Settings& settings = {}) {
    std::string node = field(2, result) + field(4, op_type);
    for (const std::string& value : inputs) node += field(1, value);
    for (const auto& [key, value] : settings) node += field(5, field(1, key) + value);
    fields += field(1, node);
    output = result;
    return *this;
  }

  Graph& constant(const std::string& result, const std::string& value) {
    return op(result, "Constant", {}, {{"value", value}});
  }

  std::string encoded() const { return field(2, name) + fields + field(6, field(1, output)); }

  std::string name = "main";
  std::string fields;
  std::string output;
};

inline std::string file(const Graph& main, const std::vector<Graph>& functions = {}) {
  std::string bytes = field(1, "0.1.1") + field(2, "MindSpore") + field(7, main.encoded());
  for (const Graph& function : functions) bytes += field(8, function.encoded());
  return bytes;
}

// To append to a file. A node refers to it as `REF::name`.
inline std::string primitive(const std::string& name, const std::string& op_type, const Settings& settings = {}) {
  std::string fields = field(1, name) + field(2, op_type);
  for (const auto& [key, value] : settings) fields += field(3, field(1, key) + value);
  return field(12, fields);
}

}  // namespace lathe::proto::mindir
