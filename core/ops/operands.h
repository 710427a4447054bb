// An op with what is known of its inputs, seen alike from an inference rule, a kernel or a pass.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ops/op.h"

namespace lathe {

// The elements of an integer tensor, some perhaps unknown. Nothing if not even their number is known.
std::optional<Dims> integer_list(const Abstract& value);
// The element of a tensor that has one, if it is an integer.
Dim only_element(const Abstract& value);

class Operands {
 public:
  Operands(const Inference& call);   // NOLINT(google-explicit-constructor)
  Operands(const Evaluation& call);  // NOLINT(google-explicit-constructor)
  Operands(const Node& node);        // NOLINT(google-explicit-constructor)
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;

  bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i] != nullptr; }
  // Unknown if omitted.
  const Abstract& input(size_t i) const;
  // The `integer_list` of input `index`, or the attribute `name` of early opsets. Empty if neither is given.
  std::optional<Dims> list(std::string_view name, size_t index) const;
  // The same, if it is all numbers.
  std::optional<Ints> numbers(std::string_view name, size_t index) const;

  const Operation& op;
  size_t output_count;

 private:
  std::vector<Abstract> data_;
  std::vector<const Abstract*> inputs_;
};

}  // namespace lathe
