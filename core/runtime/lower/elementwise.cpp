// Tuned paths of the elementwise ops.
#include <array>
#include <cmath>
#include <numbers>

#include "runtime/lower/lowering.h"
#include "tensor/float_format.h"

namespace lathe::plan {
namespace {

template <Code kCode>
void unary(Lowering& op) {
  op.set(op.map(kCode, {op.input(0)}));
}

View combine(Lowering& op, Code code) {
  View result = op.input(0);
  for (size_t i = 1; op.has_input(i); ++i) result = op.map(code, {result, op.input(i)});
  return result;
}

template <Code kCode>
void variadic(Lowering& op) {
  op.set(combine(op, kCode));
}

template <Code kCode>
void reversed(Lowering& op) {
  op.set(op.map(kCode, {op.input(1), op.input(0)}));
}

// Powers that need no logarithm.
void power(Lowering& op) {
  const std::optional<double> exponent = op.call.input(1).number();
  if (!exponent || op.dims(0) != op.output_dims()) return;
  const View x = op.input(0);
  if (*exponent == 1) {
    op.set(x);
  } else if (*exponent == 2 || *exponent == 3 || *exponent == 4) {
    const View square = op.map(Code::kMul, {x, x});
    op.set(*exponent == 2 ? square : op.map(Code::kMul, {square, *exponent == 3 ? x : square}));
  } else if (*exponent == -1) {
    op.set(op.map(Code::kDiv, {View::scalar(1), x}));
  } else if (std::abs(*exponent) == 0.5) {
    // Unlike a square root, a power of -0 is 0 and one of -infinity is infinity.
    const View is_lowest = op.map(Code::kEqual, {x, View::scalar(Parameters().low)});
    const View root =
        op.map(Code::kSelect, {is_lowest, View::scalar(Parameters().high), op.map(Code::kSqrt, {op.affine(x, 1, 0)})});
    op.set(*exponent > 0 ? root : op.map(Code::kDiv, {View::scalar(1), root}));
  }
}

// A bound that is left out is the end of the type's finite range.
void clip(Lowering& op) {
  const auto bound = [&](std::string_view attribute, size_t index, double sign) {
    if (op.has_input(index)) {
      require(op.input(index).count() == 1);
      return *op.input(index).reshaped({});
    }
    if (op.node.opset < 11) return View::scalar(op.node.number(attribute));
    return View::scalar(static_cast<float>(sign * float_format(op.output_dtype()).largest));
  };
  const View low = bound("min", 1, -1);
  const View high = bound("max", 2, 1);
  if (low.number() && high.number() && *low.number() <= *high.number()) {
    op.set(op.map(Code::kClamp, {op.input(0)}, {.low = *low.number(), .high = *high.number()}));
  } else {
    op.set(op.map(Code::kMin, {op.map(Code::kMax, {op.input(0), low}), high}));
  }
}

View gelu(Lowering& op, const View& x, bool with_tanh) {
  constexpr float kSlope = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  if (!with_tanh)
    return op.map(Code::kMul, {x, op.map(Code::kErf, {x}, {1 / std::numbers::sqrt2_v<float>, 1})}, {0.5F});
  // (1 + tanh(t)) / 2 is sigmoid(2t).
  const View factor = op.map(Code::kMul, {x, x}, {2 * kSlope * 0.044715F, 2 * kSlope});
  return op.map(Code::kMul, {x, op.map(Code::kSigmoid, {op.map(Code::kMul, {x, factor})})});
}

void standard_gelu(Lowering& op) {
  const std::string_view approximation = op.node.text("approximate", "none");
  if (approximation == "none" || approximation == "tanh") op.set(gelu(op, op.input(0), approximation == "tanh"));
}

template <bool kWithTanh>
void biased_gelu(Lowering& op) {
  const View x = op.input(0);
  require(!op.has_input(1) || (x.rank() > 0 && op.dims(1) == Indices{x.dims.back()}));
  op.set(gelu(op, op.has_input(1) ? op.map(Code::kAdd, {x, op.input(1)}) : x, kWithTanh));
}

void swish(Lowering& op) {
  const View x = op.input(0);
  const float alpha = op.node.number("alpha");
  op.set(op.map(Code::kMul, {x, op.map(Code::kSigmoid, {alpha == 1 ? x : op.affine(x, alpha)})}));
}

// For x below zero, scale * (exp(x * rate) - 1). That is 2t / (1 - t) with t = tanh(x * rate / 2), which keeps the
// precision near zero.
View exponential_unit(Lowering& op, float scale, float rate) {
  const View x = op.input(0);
  const View t = op.map(Code::kTanh, {x}, {rate / 2});
  const View below = op.map(Code::kDiv, {op.affine(t, 2 * scale), op.affine(t, -1, 1)});
  return op.map(Code::kSelect, {op.map(Code::kLess, {x, View::scalar(0)}), below, x});
}

void celu(Lowering& op) {
  const float alpha = op.node.number("alpha");
  if (alpha > 0) op.set(exponential_unit(op, alpha, 1 / alpha));
}

// A view of int32 is the result of an integer product, which has been rounded to float for just this.
void convert(Lowering& op) {
  const DataType from = op.dtype(0);
  const DataType to = op.output_dtype();
  if (is_real(to)) {
    op.set(holds_every_value(to, from) ? op.input(0) : op.round_to(to, op.input(0)));
  } else if (to == from && op.has_view(0)) {
    op.set(op.input(0));
  }
}

void select(Lowering& op) { op.set(op.map(Code::kSelect, {op.input(0), op.input(1), op.input(2)})); }

constexpr auto kPaths = std::to_array<TunedOp>({
    {"Add", variadic<Code::kAdd>},
    {"Sub", variadic<Code::kSub>},
    {"Mul", variadic<Code::kMul>},
    {"Div", variadic<Code::kDiv>},
    {"Sum", variadic<Code::kAdd>},
    {"Max", variadic<Code::kMax>},
    {"Min", variadic<Code::kMin>},
    {"PRelu", variadic<Code::kPrelu>},
    {"Mean",
     [](Lowering& op) {
       op.set(op.map(Code::kDiv, {combine(op, Code::kAdd), View::scalar(static_cast<float>(op.call.inputs.size()))}));
     }},
    {"Pow", power},
    {"Abs", unary<Code::kAbs>},
    {"Ceil", unary<Code::kCeil>},
    {"Erf", unary<Code::kErf>},
    {"Exp", unary<Code::kExp>},
    {"Floor", unary<Code::kFloor>},
    {"Log", unary<Code::kLog>},
    {"Round", unary<Code::kRound>},
    {"Sigmoid", unary<Code::kSigmoid>},
    {"Softplus", unary<Code::kSoftplus>},
    {"Sqrt", unary<Code::kSqrt>},
    {"Tanh", unary<Code::kTanh>},
    {"Neg", [](Lowering& op) { op.set(op.affine(op.input(0), -1)); }},
    {"Reciprocal", [](Lowering& op) { op.set(op.map(Code::kDiv, {View::scalar(1), op.input(0)})); }},
    {"Relu", [](Lowering& op) { op.set(op.map(Code::kClamp, {op.input(0)}, {.low = 0})); }},
    {"LeakyRelu", [](Lowering& op) { op.set(op.map(Code::kLeakyRelu, {op.input(0)}, {op.node.number("alpha")})); }},
    {"HardSigmoid",
     [](Lowering& op) {
       op.set(op.map(Code::kHardSigmoid, {op.input(0)}, {op.node.number("alpha"), op.node.number("beta"), 0, 1}));
     }},
    {"HardSwish", [](Lowering& op) { op.set(op.map(Code::kHardSwish, {op.input(0)}, {1.0F / 6, 0.5F, 0, 1})); }},
    {"Mish",
     [](Lowering& op) {
       op.set(op.map(Code::kMul, {op.input(0), op.map(Code::kTanh, {op.map(Code::kSoftplus, {op.input(0)})})}));
     }},
    {"Softsign",
     [](Lowering& op) {
       op.set(op.map(Code::kDiv, {op.input(0), op.affine(op.map(Code::kAbs, {op.input(0)}), 1, 1)}));
     }},
    {"Elu", [](Lowering& op) { op.set(exponential_unit(op, op.node.number("alpha"), 1)); }},
    {"Selu",
     [](Lowering& op) {
       op.set(op.affine(exponential_unit(op, op.node.number("alpha"), 1), op.node.number("gamma")));
     }},
    {"Celu", celu},
    {"Clip", clip},
    {"Gelu", standard_gelu},
    {"Swish", swish},
    {"Where", select},
    {"Cast", convert, Takes::Arrays},
    {"CastLike", convert, Takes::Arrays},
    {"Equal", variadic<Code::kEqual>, Takes::Arrays},
    {"Less", variadic<Code::kLess>, Takes::Arrays},
    {"LessOrEqual", variadic<Code::kLessOrEqual>, Takes::Arrays},
    {"Greater", reversed<Code::kLess>, Takes::Arrays},
    {"GreaterOrEqual", reversed<Code::kLessOrEqual>, Takes::Arrays},
    {"And", variadic<Code::kMin>, Takes::Arrays},
    {"Or", variadic<Code::kMax>, Takes::Arrays},
    {"Not", [](Lowering& op) { op.set(op.affine(op.input(0), -1, 1)); }, Takes::Arrays},
    {"Gelu", standard_gelu, Takes::Reals, kMicrosoft},
    {"QuickGelu", swish, Takes::Reals, kMicrosoft},
    {"BiasGelu", biased_gelu<false>, Takes::Reals, kMicrosoft},
    {"FastGelu", biased_gelu<true>, Takes::Reals, kMicrosoft},
});

}  // namespace

TunedOps elementwise_paths() { return kPaths; }

}  // namespace lathe::plan
