#include "ir/equality.h"

#include <algorithm>
#include <bit>

namespace lathe {
namespace {

bool same_float(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }

bool same_value(const AttributeValue& a, const AttributeValue& b) {
  if (a.index() != b.index()) return false;
  switch (static_cast<AttributeKind>(a.index())) {
    case AttributeKind::Int: return std::get<int64_t>(a) == std::get<int64_t>(b);
    case AttributeKind::Ints: return std::get<Ints>(a) == std::get<Ints>(b);
    case AttributeKind::Float: return same_float(std::get<float>(a), std::get<float>(b));
    case AttributeKind::Floats:
      return std::ranges::equal(std::get<std::vector<float>>(a), std::get<std::vector<float>>(b), same_float);
    case AttributeKind::String: return std::get<std::string>(a) == std::get<std::string>(b);
    case AttributeKind::Strings: return std::get<std::vector<std::string>>(a) == std::get<std::vector<std::string>>(b);
    case AttributeKind::Tensor: return same_bits(std::get<Tensor>(a), std::get<Tensor>(b));
    default: return false;
  }
}

AttributeValue default_of(const AttributeSpec& spec) {
  if (spec.kind == AttributeKind::String) return std::string(spec.text);
  if (spec.kind == AttributeKind::Float) return static_cast<float>(spec.number);
  return static_cast<int64_t>(spec.number);
}

}  // namespace

bool has_attribute(const Operation& op, const Attribute& attribute) {
  if (const Attribute* own = op.find(attribute.name)) {
    return own->reference.empty() && attribute.reference.empty() && same_value(own->value, attribute.value);
  }
  const AttributeSpec* spec = op.schema ? op.schema->attribute(attribute.name) : nullptr;
  return spec && spec->has_default && same_value(default_of(*spec), attribute.value);
}

bool same_operation(const Operation& a, const Operation& b) {
  const auto covers = [](const Operation& op, const Attributes& attributes) {
    return std::ranges::all_of(attributes, [&](const Attribute& attribute) { return has_attribute(op, attribute); });
  };
  return a.op_type == b.op_type && a.domain == b.domain && a.overload == b.overload && covers(a, b.attributes) &&
         covers(b, a.attributes);
}

}  // namespace lathe
