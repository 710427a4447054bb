#include "ir/operation.h"

#include <algorithm>

#include "support/error.h"

namespace lathe {
namespace {

template <class Stored, class Result, class Default>
Result scalar(const Operation& op, std::string_view name, const std::optional<Result>& fallback,
              Default AttributeSpec::* preset) {
  if (const auto* value = op.get<Stored>(name)) return *value;
  const AttributeSpec* spec = op.schema ? op.schema->attribute(name) : nullptr;
  if (spec && spec->has_default) return static_cast<Result>(spec->*preset);
  if (!fallback) fail("the attribute {} is missing", quote(name));
  return *fallback;
}

}  // namespace

const AttributeSpec* Schema::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

AttributeValue blank_value(AttributeKind kind) {
  AttributeValue value;
  [&]<size_t... Kinds>(std::index_sequence<Kinds...>) {
    ((static_cast<size_t>(kind) == Kinds ? void(value.emplace<Kinds>()) : void()), ...);
  }(std::make_index_sequence<std::variant_size_v<AttributeValue>>());
  return value;
}

Attribute::Attribute(std::string name, AttributeValue value) : name(std::move(name)), value(std::move(value)) {}
Attribute::Attribute(const Attribute&) = default;
Attribute::Attribute(Attribute&&) noexcept = default;
Attribute& Attribute::operator=(const Attribute&) = default;
Attribute& Attribute::operator=(Attribute&&) noexcept = default;
Attribute::~Attribute() = default;

const Attribute* Operation::find(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

int64_t Operation::integer(std::string_view name, std::optional<int64_t> fallback) const {
  return scalar<int64_t>(*this, name, fallback, &AttributeSpec::number);
}

float Operation::number(std::string_view name, std::optional<float> fallback) const {
  return scalar<float>(*this, name, fallback, &AttributeSpec::number);
}

std::string_view Operation::text(std::string_view name, std::optional<std::string_view> fallback) const {
  return scalar<std::string>(*this, name, fallback, &AttributeSpec::text);
}

Ints Operation::integers(std::string_view name, Ints fallback) const {
  if (const auto* values = get<Ints>(name)) return *values;
  return fallback;
}

DataType Operation::data_type(std::string_view name, DataType fallback) const {
  const int64_t number = integer(name, 0);
  if (number == 0) return fallback;
  const auto type = data_type_from_number(number);
  if (!type) fail("the attribute {} is {}, which names no element type", quote(name), number);
  return *type;
}

Graph& Operation::graph(std::string_view name) const {
  Graph* const* body = get<Graph*>(name);
  if (!body || !*body) fail("the attribute {} is missing", quote(name));
  return **body;
}

void Operation::set(Attribute attribute) {
  const auto found = std::ranges::find(attributes, attribute.name, &Attribute::name);
  (found == attributes.end() ? attributes.emplace_back() : *found) = std::move(attribute);
}

void Operation::remove(std::string_view name) {
  std::erase_if(attributes, [name](const Attribute& attribute) { return attribute.name == name; });
}

std::vector<Graph*> Operation::subgraphs() const {
  std::vector<Graph*> graphs;
  for (const Attribute& attribute : attributes) {
    if (const auto* one = std::get_if<Graph*>(&attribute.value); one && *one) graphs.push_back(*one);
    if (const auto* many = std::get_if<std::vector<Graph*>>(&attribute.value)) {
      graphs.insert(graphs.end(), many->begin(), many->end());
    }
  }
  return graphs;
}

}  // namespace lathe
