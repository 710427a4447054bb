#include "ops/kernel_support.h"

#include <algorithm>

namespace lathe {

bool allocate_if_empty(Evaluation& call) {
  if (!std::ranges::all_of(call.inferred, [](const Abstract& output) { return output.count() == 0; })) return false;
  for (size_t i = 0; i < call.outputs.size(); ++i) call.allocate(i);
  return true;
}

Doubles doubles_or(const Evaluation& call, size_t input, int64_t count, double fallback) {
  if (call.has_input(input)) return counted_doubles(call.input(input), count, lathe::format("input {}", input));
  Doubles values = zero_doubles({count});
  std::ranges::fill(values, fallback);
  return values;
}

size_t choice_of(const Operation& op, std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::string_view value = op.text(name, *choices.begin());
  const auto* found = std::ranges::find(choices, value);
  if (found == choices.end()) fail("{} is {}, but must be one of {}", name, quote(value), join(choices, ", "));
  return found - choices.begin();
}

int64_t count_attribute(const Operation& op, std::string_view name, std::optional<int64_t> fallback) {
  const int64_t value = op.integer(name, fallback);
  if (value < 1 || value > int64_t{1} << 30) fail("{} cannot be {}", name, value);
  return value;
}

const Shape& shape_with_axes(const Inference& call, size_t input, int64_t least) {
  const Abstract& value = call.input(input);
  if (value.shape && value.rank() < least) fail("input {} is {}, but must have at least {} axes", input, value, least);
  return value.shape;
}

}  // namespace lathe
