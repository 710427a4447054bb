// What a node does, apart from where it stands in a graph: an op and its attributes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/schema.h"
#include "ir/type.h"
#include "tensor/tensor.h"

namespace lathe {

class Graph;
struct Function;
struct OpDef;

inline constexpr std::string_view kMicrosoft = "com.microsoft";

// Files may also spell the standard domain "ai.onnx".
inline std::string standard_domain_as_empty(std::string_view domain) {
  return std::string(domain == "ai.onnx" ? "" : domain);
}

struct SparseTensor {
  Tensor values;
  Tensor indices;  // int64: [count] into the flattened tensor, or [count, rank].
  Ints dims;
};

// The alternatives are in the order of `AttributeKind`.
using AttributeValue = std::variant<std::monostate, float, int64_t, std::string, Tensor, Graph*, std::vector<float>,
                                    Ints, std::vector<std::string>, std::vector<Tensor>, std::vector<Graph*>,
                                    SparseTensor, std::vector<SparseTensor>, Type, std::vector<Type>>;

// A value of that kind that holds nothing yet.
AttributeValue blank_value(AttributeKind kind);

struct Attribute {
  Attribute(std::string name = {}, AttributeValue value = {});  // NOLINT(google-explicit-constructor)
  // Out of line, so that the variant's code is compiled once.
  Attribute(const Attribute&);
  Attribute(Attribute&&) noexcept;
  Attribute& operator=(const Attribute&);
  Attribute& operator=(Attribute&&) noexcept;
  ~Attribute();

  AttributeKind kind() const { return static_cast<AttributeKind>(value.index()); }

  std::string name;
  AttributeValue value;
  // Within a function, the caller's attribute that this one stands for. `value` then gives only the kind.
  std::string reference;
  Extra extra;
};

using Attributes = std::vector<Attribute>;

struct Operation {
  // Whether this is the op of the standard domain with that name, and one that we know.
  bool is(std::string_view name) const { return def != nullptr && domain.empty() && op_type == name; }

  const Attribute* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  // Null if the attribute is absent or of another kind.
  template <class T>
  const T* get(std::string_view name) const {
    const Attribute* attribute = find(name);
    return attribute ? std::get_if<T>(&attribute->value) : nullptr;
  }

  // The attribute, else the schema's default, else `fallback`, else an `Error`.
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  float number(std::string_view name, std::optional<float> fallback = {}) const;
  std::string_view text(std::string_view name, std::optional<std::string_view> fallback = {}) const;
  bool flag(std::string_view name) const { return integer(name, 0) != 0; }
  Ints integers(std::string_view name, Ints fallback = {}) const;
  // An attribute that names an element type, or `fallback` if it is absent or 0.
  DataType data_type(std::string_view name, DataType fallback = DataType::Undefined) const;
  Graph& graph(std::string_view name) const;

  // Adds the attribute, or replaces the one of that name.
  void set(Attribute attribute);
  void remove(std::string_view name);

  // The graphs among the attributes, in order.
  std::vector<Graph*> subgraphs() const;

  std::string op_type;
  std::string domain;  // Empty for the standard domain.
  std::string overload;
  Attributes attributes;

  // Set by `bind_ops`. An op with neither `def` nor `callee` is unknown. With `def` comes `schema`, which the node
  // fits.
  int opset = 0;
  const Schema* schema = nullptr;
  const OpDef* def = nullptr;
  const Function* callee = nullptr;
};

}  // namespace lathe
