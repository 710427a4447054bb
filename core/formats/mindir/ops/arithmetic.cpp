// Elementwise ops of several operands, which broadcast as in NumPy.
#include <array>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"

namespace lathe::mindir {
namespace {

using Translate = Item (*)(const Call&, const char*);

// The file knows best, since releases have promoted in different ways.
DataType arithmetic_type(const Call& call) {
  const Item &a = call.item(0), &b = call.item(1);
  const DataType common = common_type(a, b);
  return a.kind == Item::Kind::Number && b.kind == Item::Kind::Number ? common : call.result_type(common);
}

// ONNX neither orders booleans nor computes with them.
DataType numeric(DataType type) { return type == DataType::Bool ? DataType::Int32 : type; }

Item arithmetic(const Call& call, const char* onnx) {
  const DataType type = arithmetic_type(call);
  return call.g.cast(call.g.op(onnx, {call.tensor(0, numeric(type)), call.tensor(1, numeric(type))}), type);
}

// The second operand is scaled by a third.
Item with_alpha(const Call& call, const char* onnx) {
  if (!call.has(2) || call.item(2).abstract().number() == 1) return arithmetic(call, onnx);
  const DataType type = arithmetic_type(call);
  return call.g.op(onnx, {call.tensor(0, type), call.g.op("Mul", {call.tensor(1, type), call.tensor(2, type)})});
}

template <Value* (*compute)(ImportGraph&, Value*, Value*)>
Item binary(const Call& call, const char*) {
  const DataType type = arithmetic_type(call);
  return compute(call.g, call.tensor(0, type), call.tensor(1, type));
}

Value* truncated_remainder(ImportGraph& g, Value* a, Value* b) { return g.op("Mod", {a, b}, {{"fmod", int64_t{1}}}); }

Value* squared_difference(ImportGraph& g, Value* a, Value* b) {
  Value* difference = g.op("Sub", {a, b});
  return g.op("Mul", {difference, difference});
}

Item divide_numbers(const Call& call, const char*) {
  const DataType type = arithmetic_type(call) == DataType::Double ? DataType::Double : DataType::Float;
  return call.g.op("Div", {call.tensor(0, type), call.tensor(1, type)});
}

Item comparison(const Call& call, const char* onnx) {
  const DataType type = numeric(common_type(call.item(0), call.item(1)));
  return call.g.op(onnx, {call.tensor(0, type), call.tensor(1, type)});
}

Item not_equal(const Call& call, const char*) { return call.g.op("Not", {comparison(call, "Equal").value}); }

Item logic(const Call& call, const char* onnx) {
  return call.g.op(onnx, {call.tensor(0, DataType::Bool), call.optional_tensor(1, DataType::Bool)});
}

Item negation(const Call& call, const char*) { return call.g.op("Neg", {call.tensor(0)}); }

template <Translate translate>
Item of_numbers(const Call& call, const char* onnx) {
  return Item::number(translate(call, onnx).value);
}

Item select_between(const Call& call, const char*) {
  const DataType type = call.result_type(common_type(call.item(1), call.item(2)));
  return choose(call.g, call.tensor(0, DataType::Bool), call.tensor(1, type), call.tensor(2, type));
}

Item masked_fill(const Call& call, const char*) {
  Value* x = call.tensor(0);
  return choose(call.g, call.tensor(1, DataType::Bool), call.tensor(2, x->dtype()), x);
}

Item add_all(const Call& call, const char*) {
  const Values terms = call.tensors(0);
  Value* sum = terms[0];
  for (Value* term : std::span(terms).subspan(1)) sum = call.g.op("Add", {sum, term});
  return sum;
}

Item clamp_to_numbers(const Call& call, const char*) {
  const DataType type = call.result_type(call.item(0).dtype());
  return call.g.op("Clip", {call.tensor(0, type), call.optional_tensor(1, type), call.optional_tensor(2, type)});
}

Item clamp_to_tensors(const Call& call, const char*) {
  const DataType type = call.result_type(call.item(0).dtype());
  Value* x = call.tensor(0, type);
  if (call.has(1)) x = call.g.op("Max", {x, call.tensor(1, type)});
  return call.has(2) ? call.g.op("Min", {x, call.tensor(2, type)}) : x;
}

constexpr auto kOps = std::to_array<Op>({
    {"Add AddV2 TensorAdd", arithmetic, "Add"},
    {"Sub", arithmetic, "Sub"},
    {"Mul Muls", arithmetic, "Mul"},
    {"RealDiv Div Divs", arithmetic, "Div"},
    {"Pow PowTensorScalar PowScalarTensor", arithmetic, "Pow"},
    {"Maximum", arithmetic, "Max"},
    {"Minimum", arithmetic, "Min"},
    {"AddExt AddScalar", with_alpha, "Add"},
    {"SubExt SubScalar", with_alpha, "Sub"},
    {"FloorDiv FloorDivScalar", binary<floor_divide>},
    {"FloorMod RemainderTensorTensor RemainderTensorScalar", binary<floor_remainder>},
    {"Mod", binary<truncated_remainder>},
    {"SquaredDifference", binary<squared_difference>},
    {"Neg", negation},
    {"AddN", add_all},
    {"Equal EqScalar", comparison, "Equal"},
    {"NotEqual", not_equal},
    {"Less LessScalar", comparison, "Less"},
    {"LessEqual", comparison, "LessOrEqual"},
    {"Greater", comparison, "Greater"},
    {"GreaterEqual GreaterEqualScalar", comparison, "GreaterOrEqual"},
    {"LogicalAnd", logic, "And"},
    {"LogicalOr", logic, "Or"},
    {"LogicalXor", logic, "Xor"},
    {"LogicalNot", logic, "Not"},
    {"Select SelectV2", select_between},
    {"MaskedFill MaskedFillScalar", masked_fill},
    {"ClampScalar", clamp_to_numbers},
    {"ClampTensor ClipByValue", clamp_to_tensors},
    {"ScalarAdd scalar_add", of_numbers<arithmetic>, "Add"},
    {"ScalarSub scalar_sub", of_numbers<arithmetic>, "Sub"},
    {"ScalarMul scalar_mul", of_numbers<arithmetic>, "Mul"},
    {"ScalarDiv", of_numbers<divide_numbers>},
    {"ScalarFloorDiv ScalarFloordiv", of_numbers<binary<floor_divide>>},
    {"ScalarMod", of_numbers<binary<floor_remainder>>},
    {"ScalarUsub", of_numbers<negation>},
    {"ScalarEq scalar_eq", of_numbers<comparison>, "Equal"},
    {"ScalarLt scalar_lt", of_numbers<comparison>, "Less"},
    {"ScalarLe scalar_le", of_numbers<comparison>, "LessOrEqual"},
    {"ScalarGt scalar_gt", of_numbers<comparison>, "Greater"},
    {"ScalarGe scalar_ge", of_numbers<comparison>, "GreaterOrEqual"},
    {"BoolNot bool_not", of_numbers<logic>, "Not"},
});

int category(DataType type) { return is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

}  // namespace

Ops arithmetic_ops() { return kOps; }

DataType common_type(const Item& a, const Item& b) {
  const DataType first = a.dtype(), second = b.dtype();
  if (category(first) != category(second)) return category(first) > category(second) ? first : second;
  if (a.kind != b.kind) return a.kind == Item::Kind::Tensor ? first : second;
  if (first == second || holds_every_value(first, second)) return first;
  if (holds_every_value(second, first)) return second;
  return is_float(first) ? DataType::Float : DataType::Int64;
}

}  // namespace lathe::mindir
