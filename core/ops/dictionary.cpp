#include "ops/dictionary.h"

#include <bit>
#include <cmath>
#include <unordered_map>

#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Integers that are equal exactly where the numbers are.
Ints codes_of(const Tensor& numbers) {
  if (!is_float(numbers.dtype())) return to_integers(numbers);
  Ints codes;
  for (const double value : to_doubles(numbers))
    codes.push_back(std::isnan(value) ? -1 : std::bit_cast<int64_t>(value + 0.0));
  return codes;
}

template <class Key, class Range>
Ints find_in(const Range& keys, const Range& items) {
  std::unordered_map<Key, int64_t> positions;
  for (size_t i = 0; i < keys.size(); ++i) positions.try_emplace(keys[i], i);
  Ints found;
  found.reserve(items.size());
  for (const auto& item : items) {
    const auto entry = positions.find(item);
    found.push_back(entry == positions.end() ? -1 : entry->second);
  }
  return found;
}

Tensor as_tensor(const AttributeValue& value) {
  if (const auto* integers = std::get_if<Ints>(&value)) return Tensor::list(*integers);
  if (const auto* numbers = std::get_if<std::vector<float>>(&value))
    return Tensor::of({std::ssize(*numbers)}, *numbers);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value))
    return Tensor::from_strings({std::ssize(*texts)}, *texts);
  return std::get<Tensor>(value);
}

}  // namespace

Tensor list_attribute(const Operation& op, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const Attribute* attribute = op.find(name);
    if (!attribute) continue;
    if (Tensor list = as_tensor(attribute->value); list.count() > 0) return list;
  }
  return {};
}

Ints find_keys(const Tensor& keys, const Tensor& items) {
  const bool is_text = items.dtype() == DataType::String;
  if (!keys || is_text != (keys.dtype() == DataType::String) || is_float(keys.dtype()) != is_float(items.dtype())) {
    fail("no attribute gives keys of type {}", items.dtype());
  }
  return is_text ? find_in<std::string_view>(keys.strings(), items.strings())
                 : find_in<int64_t>(codes_of(keys), codes_of(items));
}

Ints find_unique_keys(const Tensor& keys, const Tensor& items) {
  Ints found = find_keys(keys, items);
  int64_t position = 0;
  for (const int64_t first : find_keys(keys, keys)) {
    if (first != position) fail("key {} repeats key {}", position, first);
    ++position;
  }
  return found;
}

}  // namespace lathe
