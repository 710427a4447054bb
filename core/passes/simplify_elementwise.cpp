// Shortens runs of elementwise ops.
//
//   before:  r = Relu(x)       after:  y = Clip(x, 0, 6)
//            y = Min(r, 6)
#include <algorithm>

#include "passes/arithmetic/affine.h"
#include "passes/arithmetic/clamp.h"
#include "passes/arithmetic/quantization.h"
#include "passes/arithmetic/runtime_fusions.h"
#include "passes/queries.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr std::string_view kClamps = "Relu|Clip|Min|Max";

Outcome merge_clamps(const Match& m, Rewriter& rw) {
  const auto outer = clamp_of(m["y"]);
  const auto inner = outer ? clamp_of(*outer->input) : std::nullopt;
  if (!inner) return rw.decline("it is not the second of two with known bounds");
  if (outer->low <= inner->low && inner->high <= outer->high) return rw.replace(m["y"], *outer->input);
  if (!has_sole_use(*outer->input)) return rw.decline("the first has other readers");
  if (m["y"].dtype() != DataType::Float && m["y"].dtype() != DataType::Float16) {
    return rw.decline("runtimes may have no Clip for {}", m["y"].dtype());
  }
  const auto clamped = [&](double bound) { return std::clamp(bound, outer->low, outer->high); };
  return rw.replace(m["y"], make_clamp({inner->input, clamped(inner->low), clamped(inner->high)}, rw));
}

// Runtimes fuse Relu and Clip with the convolution before them, and need not broadcast the bound.
Outcome extremum_into_clip(const Match& m, Rewriter& rw) {
  const auto clamp = clamp_of(m["y"]);
  if (!clamp || m["y"].dtype() != DataType::Float) return rw.decline("it does not bound floats by one known number");
  return rw.replace(m["y"], make_clamp(*clamp, rw));
}

Outcome drop_clamp_before_quantize(const Match& m, Rewriter& rw) {
  const auto clamp = clamp_of(m["x"]);
  const auto q = quantization_of(m.root);
  if (!clamp || !q || m["x"].producer()->kept) return rw.decline("the bounds or the scale are not known");
  if (q->quantized(clamp->low) != q->lowest || q->quantized(clamp->high) != q->highest) {
    return rw.decline("the bounds lie within the quantized range");
  }
  return rw.set_input(*m.root, 0, clamp->input);
}

Outcome drop_requantization(const Match& m, Rewriter& rw) {
  const auto q = quantization_of(m.root);
  if (!q || q != quantization_of(&m.node("real"))) return rw.decline("the two may differ in scale, zero point or type");
  return rw.replace(m["y"], m["x"]);
}

Outcome divide_by_denominator(const Match& m, Rewriter& rw) {
  if (!is_float(m["y"].dtype())) return rw.decline("a quotient of integers is rounded");
  if (!has_sole_use(m["inverse"])) return rw.decline("the reciprocal has other readers");
  if (m["inverse"].abstract.rank() != m["a"].abstract.rank()) return rw.decline("the 1 adds axes");
  rw.require_rounding_tolerance(m["y"]);
  return rw.replace(m["y"], rw.make("Div", {&m["b"], &m["a"]}));
}

// Sums of products start from +0, which only a negative factor on the whole sum turns into -0.
bool starts_from_zero(const Node& node) {
  return is_one_of(node, {"Conv", "ConvTranspose", "MatMul"}) || (node.is("Gemm") && node.number("alpha") > 0);
}

// Whether nothing that comes of `value` tells -0 from 0. Looks at `budget` readers at most.
bool hides_sign_of_zero(const Value& value, int& budget) {
  return !value.kept && std::ranges::all_of(value.uses(), [&](const Use& use) {
    const Node& reader = *use.node;
    if (--budget < 0 || !reader.def) return false;
    if (starts_from_zero(reader) ||
        is_one_of(reader, {"Abs", "Cos", "Equal", "Exp", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Log",
                           "LogSoftmax", "Shape", "Sigmoid", "Softmax"})) {
      return true;
    }
    // These turn a zero of the other sign into nothing worse.
    const bool hands_on = reader.def->moves.contains(use.index) || (reader.is("Div") && use.index == 0) ||
                          is_one_of(reader, {"Add", "Clip", "Erf", "Gelu", "LayerNormalization", "Mul", "Neg",
                                             "ReduceMean", "ReduceSum", "Relu", "Sub", "Tanh"});
    return hands_on && std::ranges::all_of(reader.outputs(), [&](const Value* output) {
             return !output || hides_sign_of_zero(*output, budget);
           });
  });
}

Outcome drop_added_zero(const Match& m, Rewriter& rw) {
  const Tensor zeros = plain_constant(&m["k"]);
  if (!zeros || !is_float(zeros.dtype())) return rw.decline("it adds no floats");
  // Most constants show at their first element that they are not all zeros.
  const auto are_zeros = [](const Tensor& tensor) {
    return std::ranges::all_of(to_doubles(tensor), [](double number) { return number == 0; });
  };
  Tensor first = Tensor::zeros(zeros.dtype(), {std::min<int64_t>(zeros.count(), 1)});
  zeros.read_stored(0, first.mutable_bytes());
  if (!are_zeros(first) || !are_zeros(zeros.loaded())) return rw.decline("{} is not zero", quote(m["k"].name));
  if (zeros.rank() > 0 && !same_shape(m["x"].shape(), m["y"].shape())) return rw.decline("it may broadcast");
  if (ends_runtime_fusion(*m.root)) return rw.decline("runtimes fuse it");
  int budget = 64;
  const Node* producer = m["x"].producer();
  if (!(producer && starts_from_zero(*producer)) && !hides_sign_of_zero(m["y"], budget)) {
    return rw.decline("it turns -0 into 0, which may show");
  }
  return rw.replace(m["y"], m["x"]);
}

Outcome give_x(const Match& m, Rewriter& rw) { return rw.replace(m["y"], m["x"]); }

Outcome swap_where_branches(const Match& m, Rewriter& rw) {
  return rw.set_inputs(*m.root, {&m["c"], &m["b"], &m["a"]});
}

}  // namespace

Pass simplify_elementwise() {
  constexpr std::string_view kIdempotent = "Abs|Ceil|Floor|Relu|Round|Sign";
  const Pattern inverse = one_of({op("Reciprocal", any("a")), op("Div", scalar(1), any("a"))}).as("inverse");
  return {
      .name = "simplify-elementwise",
      .summary = "Shortens runs of elementwise ops",
      .rules =
          {
              {"drop-repeated-op", "The second of two Abs, Ceil, Floor, Relu, Round or Sign",
               op(kIdempotent, op(kIdempotent).op_as("op").as("x")).op_as("op").as("y"), give_x},
              {"drop-double-negation", "Not of Not, and Neg of Neg",
               one_of({op("Not", op("Not", any("x"))), op("Neg", op("Neg", any("x")))}).as("y"), give_x},
              {"swap-where-branches", "Where on a negated condition",
               op("Where", op("Not", any("c")), any("a"), any("b")), swap_where_branches},
              {"merge-clamps", "Relu, Clip, and Min or Max with a constant become one", op(kClamps).as("y"),
               merge_clamps},
              {"extremum-into-clip", "Min or Max with one number becomes Clip or Relu", op("Min|Max").as("y"),
               extremum_into_clip},
              {"divide-by-denominator", "b * (1 / a) becomes b / a", op("Mul", any("b"), inverse).commuted().as("y"),
               divide_by_denominator},
              {"drop-added-zero", "x + 0, where the sign of zero cannot show",
               op("Add", any("x"), constant("k")).commuted().as("y"), drop_added_zero},
              {"drop-clamp-before-quantize", "A Relu or Clip that quantizing repeats",
               op("QuantizeLinear", op(kClamps).as("x"), rest()), drop_clamp_before_quantize},
              {"drop-requantization", "Dequantizing and quantizing with the same parameters",
               op("QuantizeLinear", op("DequantizeLinear", any("x"), rest()).as("real"), rest()).as("y"),
               drop_requantization},
          },
      .changes_rounding = true,
  };
}

}  // namespace lathe
