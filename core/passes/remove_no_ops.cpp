// Removes nodes whose result is one of their inputs.
//
//   before:  y = Mul(x, 1)       after:  readers of y read x
#include <algorithm>
#include <cmath>

#include "analysis/contents.h"
#include "analysis/effects.h"
#include "ops/parameters.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Outcome drop_if_same_shape(Value& x, Value& y, Rewriter& rw) {
  if (!same_shape(x.shape(), y.shape())) return rw.decline("{} may differ from {}", y.abstract, x.abstract);
  return rw.replace(y, x);
}

Outcome drop_identity(const Match& m, Rewriter& rw) { return rw.replace(m["y"], m["x"]); }

Outcome drop_inference_dropout(const Match& m, Rewriter& rw) {
  const Node& dropout = *m.root;
  if (has_effects(dropout)) return rw.decline("it may be in training mode");
  if (dropout.output(1) && !dropout.output(1)->uses().empty()) return rw.decline("its mask is read");
  return rw.replace(m["y"], m["x"]);
}

Outcome drop_same_shape(const Match& m, Rewriter& rw) { return drop_if_same_shape(m["x"], m["y"], rw); }

Outcome drop_whole_slice(const Match& m, Rewriter& rw) {
  const auto axes = slice_axes(*m.root);
  if (!axes || !std::ranges::all_of(*axes, [](const SliceAxis& axis) { return axis.step == 1; })) {
    return rw.decline("it may skip or reverse elements");
  }
  return drop_if_same_shape(m["x"], m["y"], rw);
}

Outcome drop_zero_pad(const Match& m, Rewriter& rw) {
  const auto amounts = pad_amounts(*m.root);
  if (!amounts || !std::ranges::all_of(*amounts, [](const Dim& amount) { return amount == 0; })) {
    return rw.decline("it may pad or crop");
  }
  return rw.replace(m["y"], m["x"]);
}

Outcome drop_single_operand(const Match& m, Rewriter& rw) {
  if (m.root->outputs().size() > 1) return rw.decline("it has several outputs");
  return rw.replace(m["y"], m["x"]);
}

Outcome drop_empty_concat_operands(const Match& m, Rewriter& rw) {
  Node& concat = *m.root;
  Values filled = concat.inputs();
  std::erase_if(filled, [&](const Value* part) { return part->abstract.dim(concat.integer("axis")) == 0; });
  if (filled.empty() || filled.size() == concat.inputs().size())
    return rw.decline("it has no empty part beside a full one");
  return rw.set_inputs(concat, filled);
}

// -0 + 0 is 0, so for floats it is -0 that is neutral in a sum.
bool is_neutral(const Node& node, double element) {
  const bool has_signed_zero = is_float(node.output()->dtype());
  if (node.is("Add")) return element == 0 && (!has_signed_zero || std::signbit(element));
  if (node.is("Sub")) return element == 0 && !std::signbit(element);
  return element == (node.is("Or") || node.is("Xor") ? 0 : 1);
}

Outcome drop_neutral_operand(const Match& m, Rewriter& rw) {
  const Tensor& operand = m["k"].abstract.constant;
  const auto is_neutral_here = [&](double element) { return is_neutral(*m.root, element); };
  if (operand.count() > kMaxEvaluated || !std::ranges::all_of(to_doubles(operand), is_neutral_here)) {
    return rw.decline("{} is not neutral", quote(m["k"].name));
  }
  return operand.rank() == 0 ? rw.replace(m["y"], m["x"]) : drop_if_same_shape(m["x"], m["y"], rw);
}

}  // namespace

Pass remove_no_ops() {
  const auto on_x = [](std::string_view ops) { return op(ops, any("x"), rest()).as("y"); };
  return {
      .name = "remove-no-ops",
      .summary = "Removes nodes that hand on an input unchanged",
      .rules =
          {
              {"drop-identity", "Identity", on_x("Identity"), drop_identity},
              {"drop-inference-dropout", "Dropout outside training", on_x("Dropout"), drop_inference_dropout},
              {"drop-same-shape", "A Reshape, Expand or the like that keeps the shape",
               on_x("Reshape|Flatten|Squeeze|Expand|Tile"), drop_same_shape},
              {"drop-whole-slice", "A Slice that takes everything", on_x("Slice"), drop_whole_slice},
              {"drop-zero-pad", "A Pad that adds nothing", on_x("Pad"), drop_zero_pad},
              {"drop-single-operand", "Concat, Sum, Mean, Min or Max of one input, and Split into one part",
               one_of({op("Concat|Sum|Mean|Min|Max", any("x")).as("y"), on_x("Split")}), drop_single_operand},
              {"drop-empty-concat-operands", "Parts of a Concat that are empty", op("Concat"),
               drop_empty_concat_operands},
              {"drop-neutral-operand", "x - 0, x * 1, x / 1, x ^ 1 and their logical kin",
               one_of({op("Add|Mul|And|Or|Xor", any("x"), constant("k")).commuted(),
                       op("Sub|Div|Pow", any("x"), constant("k"))})
                   .as("y"),
               drop_neutral_operand},
          },
  };
}

}  // namespace lathe
