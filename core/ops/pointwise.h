// What the records of elementwise ops share: following symbolic contents, and running a function of two operands.
#pragma once

#include <span>

#include "kernels/elementwise.h"
#include "ops/common.h"

namespace lathe {

// The elements of the inputs at one position. Any may be unknown, as those of omitted inputs are.
using Elements = std::span<const Dim>;
// The element of the output, or unknown. It is an exact integer whatever the type, and so never -0.
using ElementRule = Dim (*)(const Inference& call, Elements operands);

// Sets the contents of the output, whose type and shape are set, if any input has symbolic contents.
void follow_elements(Inference& call, ElementRule rule);

// The inference rule of an op that broadcasts all its inputs.
template <ElementRule kRule>
void broadcast_and_follow(Inference& call) {
  broadcast_inputs(call);
  follow_elements(call, kRule);
}

// The element rule that hands on the first operand.
Dim same_element(const Inference& call, Elements operands);
Dim absolute(const Dim& x);

// The kernel of an op with two inputs.
void run_binary(Evaluation& call, const BinaryFunction& function);

constexpr OpDef elementwise_op(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .infer = infer, .kernel = kernel, .elementwise = true};
}

constexpr OpDef commutative_op(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .infer = infer, .kernel = kernel, .elementwise = true, .commutative = true};
}

}  // namespace lathe
