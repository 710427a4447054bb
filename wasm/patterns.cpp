#include "patterns.h"

#include <algorithm>
#include <cmath>

#include "data.h"
#include "ops/registry.h"
#include "rewrite/target.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using emscripten::val;
using emscripten::vecFromJSArray;
using Doubles = std::vector<double>;

bool are_whole(const Doubles& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::trunc(number) == number; });
}

Ints to_ints(const Doubles& numbers) { return to_integers(Tensor::of({std::ssize(numbers)}, numbers)); }

// In the newest version of the op that has the attribute.
AttributeKind kind_in_schema(const Operation& op, const std::string& name) {
  AttributeKind kind = AttributeKind::Undefined;
  for (const Schema& schema : all_schemas()) {
    if (schema.name != op.op_type || schema.domain != op.domain) continue;
    if (const AttributeSpec* spec = schema.attribute(name)) kind = spec->kind;
  }
  return kind;
}

AttributeValue attribute_value(const std::string& form, const val& value, AttributeKind wanted) {
  if (form == "tensor") return constant_from(value);
  if (form == "string" && wanted == AttributeKind::Int) return static_cast<int64_t>(type_from(value[0]));
  if (form == "string") return value[0].as<std::string>();
  if (form == "strings" || (wanted == AttributeKind::Strings && value["length"].as<int>() == 0))
    return vecFromJSArray<std::string>(value);
  const Doubles numbers = vecFromJSArray<double>(value);
  const bool are_floats = form.starts_with("float") || wanted == AttributeKind::Float ||
                          wanted == AttributeKind::Floats || !are_whole(numbers);
  if (!form.ends_with('s')) return are_floats ? AttributeValue(static_cast<float>(numbers[0])) : to_ints(numbers)[0];
  return are_floats ? AttributeValue(std::vector<float>(numbers.begin(), numbers.end())) : to_ints(numbers);
}

// A misspelt name would never match, and nothing would tell why.
void require_op(const std::string& name) {
  if (name == "*" || name.contains('.')) return;
  const auto is_it = [&](const Schema& schema) { return schema.domain.empty() && schema.name == name; };
  if (std::ranges::any_of(all_schemas(), is_it)) return;
  throw Error(lathe::format("there is no standard op {}", quote(name)), {}, suggest_op(name));
}

}  // namespace

Tensor constant_from(const val& given) {
  const Tensor tensor = datum_from(given).tensor;
  return given["castTo"].isUndefined() ? tensor : cast(tensor, type_from(given["castTo"]));
}

Ints integers_from(const val& list) { return to_ints(vecFromJSArray<double>(list)); }

Attributes attributes_from(const val& given, const std::string& op) {
  Attributes attributes;
  for (const val& entry : vecFromJSArray<val>(given)) {
    const auto name = entry["name"].as<std::string>();
    if (name.empty()) fail("an attribute needs a name");
    const AttributeKind wanted = kind_in_schema(operation_named(op), name);
    attributes.emplace_back(name, attribute_value(entry["kind"].as<std::string>(), entry["value"], wanted));
  }
  return attributes;
}

Pattern PatternReader::read(const val& given, const MakePredicate& make_predicate) {
  std::vector<Pattern> parts;
  for (const val& part : vecFromJSArray<val>(given["parts"])) parts.push_back(read(part, make_predicate));
  Pattern pattern = read_word(given, std::move(parts));
  for (const std::string& name : pattern.ops) require_op(name);
  pattern.name = given["name"].as<std::string>();
  pattern.op_name = given["opName"].as<std::string>();
  pattern.either_order = given["commuted"].isTrue();
  pattern.attributes = attributes_from(given["attributes"], pattern.ops.empty() ? "" : pattern.ops[0]);
  if (!make_predicate) return pattern;
  for (const val& function : vecFromJSArray<val>(given["predicates"]))
    pattern.predicates.push_back(make_predicate(function));
  return pattern;
}

Pattern PatternReader::read_word(const val& given, std::vector<Pattern> parts) {
  const auto kind = given["kind"].as<std::string>();
  if (kind == "op") return op(given["ops"].as<std::string>(), std::move(parts));
  if (kind == "constant") return constant();
  if (kind == "rest") return rest();
  if (kind == "scalar") return scalar(given["number"].as<double>());
  if (kind == "oneOf") return one_of(std::move(parts));
  if (kind == "noneOf") return none_of(std::move(parts));
  if (kind == "newTensor") return new_tensor(constant_from(given["tensor"]));
  if (kind != "newParameter") return any();
  Tensor& initial = parameters_[given["parameter"]["id"].as<int>()];
  if (!initial) initial = constant_from(given["tensor"]);
  return new_parameter({}, initial, given["parameter"]["trainable"].isTrue());
}

}  // namespace lathe
