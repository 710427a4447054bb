// Elementwise ops, casts and reductions, alone and in the chains that optimizers rewrite.
#include <cmath>

#include "fuzz/draft.h"

namespace lathe::fuzz {
namespace {

Value* binary(Draft& d, std::string_view op_type, Value* x, Value* other) {
  return d.one_in(3) ? d.op(op_type, {other, x}) : d.op(op_type, {x, other});
}

Value* scalar(Draft& d, const Value* like, double value) { return d.filled(d.type(like), {}, value); }

Value* clip(Draft& d, Value* x) {
  const double low = d.one_of({-1.0, 0.0, 0.0, 0.5}), high = d.one_of({0.25, 1.0, 6.0});
  if (d.opset() < 11) return d.op("Clip", {x}, {{"min", static_cast<float>(low)}, {"max", static_cast<float>(high)}});
  Values inputs{x, d.one_in(4) ? nullptr : scalar(d, x, low)};
  if (!d.one_in(4) || !inputs[1]) inputs.push_back(scalar(d, x, high));
  return d.op("Clip", inputs);
}

void unary(Draft& d) {
  Value* x = d.one_in(3) ? d.any() : d.real();
  const auto op_type = d.one_of({"Neg",
                                 "Abs",
                                 "Relu",
                                 "Identity",
                                 "Floor",
                                 "Ceil",
                                 "Round",
                                 "Sign",
                                 "Exp",
                                 "Sin",
                                 "Cos",
                                 "Erf",
                                 "Atan",
                                 "Asinh",
                                 "Softsign",
                                 "Softplus",
                                 "IsNaN",
                                 "Dropout",
                                 "ThresholdedRelu",
                                 "Shrink"});
  x = d.op(op_type, {x});
  if (d.one_in(3)) d.op(op_type, {x});
}

void activations(Draft& d) {
  Value* x = activation(d, d.real());
  if (d.one_in(2)) activation(d, x);
}

void of_positive(Draft& d) {
  Value* x = d.real();
  Value* positive = d.op("Add", {d.op("Abs", {x}), scalar(d, x, 0.5)});
  Value* result = d.one_in(2) ? d.op(d.one_of({"Sqrt", "Log", "Reciprocal"}), {positive})
                              : d.op("Pow", {positive, scalar(d, x, d.one_of({0.0, 0.5, 1.0, 2.0, 3.0, -1.0, -0.5}))});
  if (d.one_in(2))
    d.op("Div", {d.one_in(2) ? scalar(d, x, 1) : d.like(x), d.one_in(2) ? positive : d.op("Exp", {result})});
}

void chain(Draft& d) {
  Value* x = d.one_in(3) ? d.any() : d.real();
  for (int64_t links = d.between(1, 3); links > 0; --links) {
    if (d.one_in(5)) {
      x = d.op(d.one_in(4) && !is_float(d.type(x)) ? "Mod" : "Div", {x, scalar(d, x, d.one_of({1.0, 2.0, -3.0, 4.0}))});
    } else {
      const auto op_type = d.one_of({"Add", "Add", "Mul", "Mul", "Sub", "Min", "Max", "Sum", "Mean", "PRelu"});
      x = binary(d, op_type, x, d.partner(x));
    }
  }
}

void variadic(Draft& d) {
  Values inputs{d.real()};
  for (int64_t more = d.between(0, 3); more > 0; --more) inputs.push_back(d.partner(inputs[0]));
  d.op(d.one_of({"Sum", "Min", "Max", "Mean"}), inputs);
}

void twins(Draft& d) {
  Value* x = d.real();
  Value* other = d.partner(x);
  const auto op_type = d.one_of({"Add", "Sub", "Mul", "Max"});
  Value* first = binary(d, op_type, x, other);
  Value* second = binary(d, op_type, x, other);
  d.op(d.one_of({"Add", "Sub", "Mul"}), {first, second});
}

void logic(Draft& d) {
  Value* x = d.any();
  const auto compare = [&] {
    const auto op_type = d.one_of({"Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"});
    return binary(d, op_type, x, d.partner(x));
  };
  Value* test =
      d.one_in(5) ? d.filled(DataType::Bool, Ints(d.between(0, 2), 1), static_cast<double>(d.flag())) : compare();
  while (d.one_in(2)) {
    const auto op_type = d.one_of({"And", "Or", "Xor"});
    test = d.one_in(2) ? d.op("Not", {test}) : d.op(op_type, {test, d.one_in(2) ? compare() : d.partner(test)});
  }
  if (d.one_in(4)) {
    d.op("Mul", {d.cast(test, d.type(x)), x});
  } else {
    d.op("Where", {test, d.one_in(2) ? x : d.partner(x), d.partner(x)});
  }
}

void casts(Draft& d) {
  Value* const start = d.any();
  Value* x = start;
  for (int64_t links = d.between(1, 3); links > 0; --links) {
    const DataType to =
        d.one_of({DataType::Float, DataType::Float, DataType::Double, DataType::Float16, DataType::Bfloat16,
                  DataType::Int64, DataType::Int32, DataType::Int8, DataType::Bool, d.type(start)});
    x = d.opset() >= 15 && d.one_in(6) ? d.op("CastLike", {x, d.filled(to, {}, 0)}) : d.cast(x, to);
    if (d.one_in(4)) x = d.one_in(2) ? transpose(d, x, d.permutation(d.rank(x))) : d.op(d.one_of({"Relu", "Neg"}), {x});
  }
  if (d.one_in(2)) d.cast(x, d.type(start));
}

void quantize(Draft& d) {
  Value* x = d.real();
  const DataType type = d.one_of({DataType::Int8, DataType::Uint8});
  for (int64_t pairs = d.between(1, 2); pairs > 0; --pairs) {
    Value* scale = d.filled(DataType::Float, {}, d.one_of({0.125, 0.03125}));
    Value* zero = d.filled(type, {}, d.one_of({0.0, 9.0}));
    x = d.op("QuantizeLinear", {d.one_in(3) ? clip(d, x) : x, scale, zero});
    if (d.one_in(3)) x = transpose(d, x, d.permutation(d.rank(x)));
    x = d.op("DequantizeLinear", {x, scale, zero});
  }
}

void reduce(Draft& d) {
  Value* x = d.one_in(4) ? d.any() : d.real(1);
  const auto op_type = d.one_of({"ReduceSum", "ReduceMean", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd",
                                 "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSumExp"});
  for (int64_t times = d.one_of({1, 1, 2}); times > 0; --times) {
    const Ints axes = d.axes(d.rank(x));
    const int64_t keeps = d.flag();
    if (d.one_in(6)) {
      x = d.op(op_type, {x}, {{"keepdims", keeps}});
    } else {
      x = d.op_with(op_type, x, {{"axes", axes}}, {{"keepdims", keeps}});
      if (d.one_in(3)) x = d.op_with(keeps ? "Squeeze" : "Unsqueeze", x, {{"axes", axes}});
    }
  }
}

void along_axis(Draft& d) {
  Value* x = d.real(1);
  const int64_t axis = d.axis(x);
  switch (d.between(0, 4)) {
    case 0: d.op(d.one_of({"ArgMax", "ArgMin"}), {x}, {{"axis", axis}, {"keepdims", d.flag()}}); break;
    case 1: d.op("CumSum", {x, d.constant(Tensor::scalar(axis))}, {{"reverse", d.flag()}}); break;
    case 2: d.op("TopK", {x, d.list({1})}, {{"axis", axis}}, 2); break;
    default: d.op(d.one_of({"Softmax", "Softmax", "LogSoftmax", "Hardmax"}), {x}, {{"axis", axis}});
  }
}

// As exporters spell out GELU, HardSwish and Swish, sometimes with a wrong number.
void spelled_activation(Draft& d) {
  Value* x = d.real();
  const auto number = [&](double value) { return scalar(d, x, d.one_in(10) ? value * 1.25 : value); };
  if (d.one_in(3)) {
    Value* erf = d.op("Erf", {d.op("Div", {x, number(std::sqrt(2.0))})});
    Value* product = binary(d, "Mul", x, binary(d, "Add", erf, number(1)));
    binary(d, "Mul", product, number(0.5));
  } else if (d.opset() >= 11 && d.one_in(2)) {
    Value* gate = d.op("Clip", {binary(d, "Add", x, number(3)), number(0), number(6)});
    d.op("Div", {d.one_in(3) ? gate : binary(d, "Mul", x, gate), number(6)});
  } else {
    Value* gate =
        d.one_in(2) ? d.op("Sigmoid", {x}) : d.op("HardSigmoid", {x}, {{"alpha", d.one_of({1.0F / 6, 0.2F})}});
    binary(d, "Mul", x, gate);
  }
}

void spelled_normalization(Draft& d) {
  Value* x = d.real(2);
  const Ints axes = d.one_in(4) ? d.axes(d.rank(x)) : Ints{d.opset() >= 11 ? -1 : d.rank(x) - 1};
  const auto mean = [&](Value* of) { return d.op_with("ReduceMean", of, {{"axes", axes}}); };
  Value* centred = d.one_in(3) ? x : d.op("Sub", {x, mean(x)});
  Value* square = d.one_in(2) ? d.op("Pow", {centred, scalar(d, x, 2)}) : d.op("Mul", {centred, centred});
  Value* y = d.op("Div", {centred, d.op("Sqrt", {d.op("Add", {mean(square), scalar(d, x, 0.001)})})});
  for (const char* op_type : {"Mul", "Add"}) {
    Value* factor = d.one_in(4) ? d.partner(y) : d.weights(DataType::Float, {d.fixed_size(y, -1)});
    y = binary(d, op_type, y, factor);
  }
}

void of_constants(Draft& d) {
  Value* x = d.real();
  Value* folded = d.op(d.one_of({"Neg", "Abs", "Identity", "Transpose"}), {d.partner(x)});
  binary(d, "Add", x, d.op("Mul", {folded, d.partner(folded)}));
}

constexpr auto kRecipes = std::to_array<Recipe>({
    {4, unary},
    {3, activations},
    {2, of_positive},
    {8, chain},
    {1, variadic},
    {2, twins},
    {4, logic},
    {5, casts},
    {1, quantize},
    {4, reduce},
    {3, along_axis},
    {2, spelled_activation},
    {2, spelled_normalization},
    {2, of_constants},
});

}  // namespace

Value* activation(Draft& d, Value* x) {
  if (d.one_in(3)) return clip(d, x);
  return d.op(d.one_of({"Relu", "Relu", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "Elu", "Selu", "HardSigmoid",
                        "HardSwish", "Gelu", "Mish", "Celu"}),
              {x});
}

std::span<const Recipe> arithmetic_recipes() { return kRecipes; }

}  // namespace lathe::fuzz
