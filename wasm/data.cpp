#include "data.h"

#include <algorithm>

#include "host.h"
#include "support/error.h"

namespace lathe {
namespace {

using emscripten::val;

Tensor tensor_from(const val& given) {
  const DataType type = type_from(given["type"]);
  Ints dims;
  for (const double size : emscripten::vecFromJSArray<double>(given["dims"]))
    dims.push_back(static_cast<int64_t>(size));
  const auto count = static_cast<uint64_t>(element_count(dims));
  const val data = given["data"];
  if (data["length"].as<double>() != static_cast<double>(count) * (type == DataType::String ? 1 : element_size(type)))
    fail("the data does not have the {} elements of {}{}", count, type, dims);
  if (type == DataType::String)
    return Tensor::from_strings(std::move(dims), emscripten::vecFromJSArray<std::string>(data));
  Tensor tensor = Tensor::allocate(type, std::move(dims));
  view_of(tensor.mutable_bytes()).call<void>("set", data);
  if (type == DataType::Bool) {
    for (std::byte& element : tensor.mutable_bytes()) element = std::min(element, std::byte{1});
  }
  return tensor;
}

val tensor_to_value(const Tensor& tensor) {
  val object = val::object();
  object.set("type", std::string(to_string(tensor.dtype())));
  object.set("dims", val::array(std::vector<double>(tensor.dims().begin(), tensor.dims().end())));
  if (tensor.dtype() == DataType::String) {
    object.set("data", val::array(tensor.strings().begin(), tensor.strings().end()));
  } else {
    const Tensor loaded = tensor.loaded();
    object.set("data", view_of(loaded.bytes()).call<val>("slice"));
  }
  return object;
}

val number(int64_t value) { return val(static_cast<double>(value)); }

// Undefined for the kinds that JavaScript is not given.
val value_of(const Attribute& attribute) {
  const AttributeValue& value = attribute.value;
  switch (attribute.kind()) {
    case AttributeKind::Float: return val(std::get<float>(value));
    case AttributeKind::Int: return number(std::get<int64_t>(value));
    case AttributeKind::String: return val(std::get<std::string>(value));
    case AttributeKind::Tensor: return to_value(std::get<Tensor>(value));
    case AttributeKind::Floats: return val::array(std::get<std::vector<float>>(value));
    case AttributeKind::Ints: return array_of(std::get<Ints>(value), number);
    case AttributeKind::Strings: return val::array(std::get<std::vector<std::string>>(value));
    default: return val::undefined();
  }
}

}  // namespace

DataType type_from(const val& name) {
  const auto text = name.as<std::string>();
  const DataType type = data_type_from_name(text).value_or(DataType::Undefined);
  if (type == DataType::Undefined) fail("there is no element type {}", quote(text));
  return type;
}

Datum datum_from(const val& given) {
  if (given.isNull()) return {};
  if (given.hasOwnProperty("dims")) return tensor_from(given);
  if (!given.isArray()) return Datum::map(tensor_from(given["keys"]), tensor_from(given["values"]));
  std::vector<Datum> items;
  for (const val& item : emscripten::vecFromJSArray<val>(given)) items.push_back(datum_from(item));
  return Datum::sequence(std::move(items));
}

val to_value(const Datum& datum) {
  if (datum.kind == Datum::Kind::None) return val::null();
  if (datum.kind == Datum::Kind::Tensor) return tensor_to_value(datum.tensor);
  if (datum.kind == Datum::Kind::Map) {
    val map = val::object();
    map.set("keys", tensor_to_value(datum.items[0].tensor));
    map.set("values", tensor_to_value(datum.items[1].tensor));
    return map;
  }
  val items = val::array();
  for (const Datum& item : datum.items) items.call<void>("push", to_value(item));
  return items;
}

NamedData named_data_from(const val& entries) {
  NamedData data;
  for (const val& entry : emscripten::vecFromJSArray<val>(entries)) {
    const auto name = entry[0].as<std::string>();
    try {
      data.emplace_back(name, datum_from(entry[1]));
    } catch (Error& error) {
      error.node = "input " + quote(name);
      throw;
    }
  }
  return data;
}

val to_entries(const NamedData& data) {
  val entries = val::array();
  for (const auto& [name, datum] : data)
    entries.call<void>("push", val::array(std::vector{val(name), to_value(datum)}));
  return entries;
}

val to_entries(const Attributes& attributes) {
  return array_of(attributes, [](const Attribute& attribute) {
    return val::array(std::vector{val(attribute.name), value_of(attribute)});
  });
}

}  // namespace lathe
