// Elementwise arithmetic and logic.
#include <array>
#include <numbers>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

void with_activation(Operator& op) { op.set(op.activate(op.g.op(op.rule.onnx, {op.real(0), op.real(1)}), 0)); }

void add_n(Operator& op) {
  Value* sum = op.real(0);
  for (size_t i = 1; i < op.input_count(); ++i) sum = op.g.op("Add", {sum, op.real(i)});
  op.set(sum);
}

void square(Operator& op) {
  Value* x = op.real(0);
  op.set(op.g.op("Mul", {x, x}));
}

void squared_difference(Operator& op) {
  Value* difference = op.g.op("Sub", {op.real(0), op.real(1)});
  op.set(op.g.op("Mul", {difference, difference}));
}

void rsqrt(Operator& op) { op.set(op.g.op("Reciprocal", {op.g.op("Sqrt", {op.real(0)})})); }

void floor_div(Operator& op) { op.set(floor_divide(op.g, op.real(0), op.real(1))); }
void floor_mod(Operator& op) { op.set(floor_remainder(op.g, op.real(0), op.real(1))); }

void atan2(Operator& op) {
  ImportGraph& g = op.g;
  Value *y = op.real(0), *x = op.real(1);
  // The sum has the sign of `v`, even if that is a zero or an infinity.
  const auto has_sign_bit = [&](Value* v) {
    return g.op("Less", {g.op("Add", {v, g.op("Reciprocal", {v})}), like(g, v, 0)});
  };
  Value* is_origin = g.op("Equal", {g.op("Add", {g.op("Abs", {y}), g.op("Abs", {x})}), like(g, x, 0)});
  Value* angle = g.op("Where", {is_origin, y, g.op("Atan", {g.op("Div", {y, x})})});
  Value* turn = g.op("Where", {has_sign_bit(y), like(g, x, -std::numbers::pi), like(g, x, std::numbers::pi)});
  op.set(g.op("Where", {has_sign_bit(x), g.op("Add", {angle, turn}), angle}));
}

void not_equal(Operator& op) { op.set(op.g.op("Not", {op.g.op("Equal", {op.real(0), op.real(1)})})); }

void select_v2(Operator& op) { op.set(choose(op.g, op.stored(0), op.real(1), op.real(2))); }

// A vector of conditions picks whole rows.
void select_v1(Operator& op) {
  Value *condition = op.stored(0), *if_true = op.real(1);
  if (rank_of(*condition) == 1) condition = op.g.unsqueeze(condition, count_up(1, rank_of(*if_true)));
  op.set(choose(op.g, condition, if_true, op.real(2)));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"ABS", translate_directly, "Abs"},
    {"ADD", with_activation, "Add"},
    {"ADD_N", add_n},
    {"ATAN2", atan2},
    {"CEIL", translate_directly, "Ceil"},
    {"COS", translate_directly, "Cos"},
    {"DIV", with_activation, "Div"},
    {"EQUAL", translate_directly, "Equal"},
    {"EXP", translate_directly, "Exp"},
    {"FLOOR", translate_directly, "Floor"},
    {"FLOOR_DIV", floor_div},
    {"FLOOR_MOD", floor_mod},
    {"GREATER", translate_directly, "Greater"},
    {"GREATER_EQUAL", translate_directly, "GreaterOrEqual"},
    {"LESS", translate_directly, "Less"},
    {"LESS_EQUAL", translate_directly, "LessOrEqual"},
    {"LOG", translate_directly, "Log"},
    {"LOGICAL_AND", translate_directly, "And"},
    {"LOGICAL_NOT", translate_directly, "Not"},
    {"LOGICAL_OR", translate_directly, "Or"},
    {"MAXIMUM", translate_directly, "Max"},
    {"MINIMUM", translate_directly, "Min"},
    {"MUL", with_activation, "Mul"},
    {"NEG", translate_directly, "Neg"},
    {"NOT_EQUAL", not_equal},
    {"POW", translate_directly, "Pow"},
    {"ROUND", translate_directly, "Round"},
    {"RSQRT", rsqrt},
    {"SELECT", select_v1},
    {"SELECT_V2", select_v2},
    {"SIGN", translate_directly, "Sign"},
    {"SIN", translate_directly, "Sin"},
    {"SQRT", translate_directly, "Sqrt"},
    {"SQUARE", square},
    {"SQUARED_DIFFERENCE", squared_difference},
    {"SUB", with_activation, "Sub"},
});

}  // namespace

RuleFamily arithmetic_ops() { return {"Arithmetic and logic", kRules}; }

}  // namespace lathe::tflite
