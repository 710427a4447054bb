// The words of patterns.
#include "rewrite/pattern.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace lathe {
namespace {

auto share(std::vector<Pattern> parts) { return std::make_shared<const std::vector<Pattern>>(std::move(parts)); }

}  // namespace

Pattern Pattern::as(std::string_view binding) const {
  Pattern copy = *this;
  copy.name = binding;
  return copy;
}

Pattern Pattern::where(Predicate predicate) const {
  Pattern copy = *this;
  copy.predicates.push_back(std::move(predicate));
  return copy;
}

Pattern Pattern::op_as(std::string_view binding) const {
  Pattern copy = *this;
  copy.op_name = binding;
  return copy;
}

Pattern Pattern::commuted() const {
  Pattern copy = *this;
  copy.either_order = true;
  return copy;
}

Pattern Pattern::with(Attributes required) const {
  Pattern copy = *this;
  copy.attributes = std::move(required);
  return copy;
}

Pattern any(std::string_view name) { return {.name = std::string(name)}; }

Pattern constant(std::string_view name) {
  return any(name).where([](const Value& value, const Match&) { return bool(value.abstract.constant); });
}

Pattern rest(std::string_view name) { return {.kind = Pattern::Kind::Rest, .name = std::string(name)}; }

Pattern scalar(double number) {
  const bool is_whole = std::trunc(number) == number && std::abs(number) < 0x1p53;
  return {.kind = Pattern::Kind::Scalar,
          .predicates = {[number](const Value& value, const Match&) { return value.abstract.number() == number; }},
          .tensor = is_whole ? Tensor::scalar(static_cast<int64_t>(number)) : Tensor::scalar(number)};
}

Pattern op(std::string_view names, std::vector<Pattern> inputs) {
  if (std::ranges::count(inputs, Pattern::Kind::Rest, &Pattern::kind) > 1) {
    throw Error(lathe::format("the pattern for {} has more than one rest()", quote(names)),
                "it would be unclear where one ends", "keep one, and divide its list in the rewrite");
  }
  Pattern pattern{.kind = Pattern::Kind::Op, .shared_parts = share(std::move(inputs))};
  for (size_t start = 0; start <= names.size(); start += pattern.ops.back().size() + 1) {
    pattern.ops.emplace_back(names.substr(start, names.find('|', start) - start));
  }
  return pattern;
}

Pattern detail::op_of(std::string_view names, std::span<const Pattern* const> inputs) {
  std::vector<Pattern> copies;
  copies.reserve(inputs.size());
  for (const Pattern* input : inputs) copies.push_back(*input);
  return op(names, std::move(copies));
}

Pattern one_of(std::vector<Pattern> alternatives) {
  return {.kind = Pattern::Kind::OneOf, .shared_parts = share(std::move(alternatives))};
}
Pattern none_of(std::vector<Pattern> excluded) {
  return {.kind = Pattern::Kind::NoneOf, .shared_parts = share(std::move(excluded))};
}
Pattern new_tensor(Tensor tensor) { return {.kind = Pattern::Kind::NewTensor, .tensor = std::move(tensor)}; }

Pattern new_parameter(std::string name, Tensor initial, bool trainable) {
  return {.kind = Pattern::Kind::NewParameter,
          .name = std::move(name),
          .tensor = std::move(initial),
          .is_trainable = trainable};
}

std::vector<std::string> root_ops(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Op && !std::ranges::contains(pattern.ops, "*")) return pattern.ops;
  if (pattern.kind != Pattern::Kind::OneOf) return {};
  std::vector<std::string> all;
  for (const Pattern& alternative : pattern.parts()) {
    const std::vector<std::string> ops = root_ops(alternative);
    if (ops.empty()) return {};
    std::ranges::copy_if(ops, std::back_inserter(all), [&](const auto& op) { return !std::ranges::contains(all, op); });
  }
  return all;
}

std::string qualified_op(const Operation& op) { return op.domain.empty() ? op.op_type : op.domain + "." + op.op_type; }

}  // namespace lathe
