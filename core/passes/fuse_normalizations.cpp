// Turns spelled-out normalizations into the standard op, where the opset has it.
//
//   before:  d = Sub(x, ReduceMean(x))                         after:  y = LayerNormalization(x, s, b)
//            n = Div(d, Sqrt(Add(ReduceMean(Pow(d, 2)), e)))
//            y = Add(Mul(n, s), b)
#include <algorithm>

#include "ops/common.h"
#include "ops/parameters.h"
#include "passes/arithmetic/runtime_fusions.h"
#include "passes/queries.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// How many axes the node reduces, if they are the last ones and it keeps them. Else 0.
int64_t trailing_axes(const Node& mean, int64_t rank) {
  const auto given = attribute_or_input(mean, "axes", 1);
  if (!given || !mean.flag("keepdims")) return 0;
  const Ints axes = reduced_axes(mean, *given, rank);
  return !axes.empty() && axes[0] == rank - std::ssize(axes) ? std::ssize(axes) : 0;
}

// The operand with the shape `dims`, if it has that but for leading ones that add no axes to `x`. Else null.
Value* as_parameter(Value& operand, const Ints& dims, const Value& x, Rewriter& rw) {
  const auto shape = operand.abstract.static_shape();
  if (shape == dims) return &operand;
  if (!shape || shape->size() < dims.size() || std::ssize(*shape) > x.abstract.rank() ||
      element_count(*shape) != element_count(dims) || !std::equal(dims.rbegin(), dims.rend(), shape->rbegin()) ||
      !operand.is_constant() || !operand.abstract.constant || !has_sole_use(operand)) {
    return nullptr;
  }
  return &rw.constant(operand.abstract.constant.reshaped(dims), operand.name);
}

// If the only reader of `y` is that op with such an operand, gives the operand and moves `y` past the op.
Value* take_operand(Value*& y, std::string_view op_type, const Ints& dims, Rewriter& rw) {
  const Node* reader = sole_reader(*y);
  if (!reader || !reader->is(op_type)) return nullptr;
  Value* operand = as_parameter(*reader->input(1 - y->uses()[0].index), dims, *y, rw);
  if (operand) y = reader->output();
  return operand;
}

Outcome fuse_normalization(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  const bool is_centered = m.find("mean") != nullptr;
  const std::string_view name = is_centered ? "LayerNormalization" : "RMSNormalization";
  require_fusable(name, x, m["y"], rw);
  if (!x.shape()) return rw.decline("the rank is not known");
  const int64_t rank = *x.abstract.rank();
  const int64_t count = trailing_axes(m.node("mean_square"), rank);
  if (count == 0 || (is_centered && trailing_axes(m.node("mean"), rank) != count)) {
    return rw.decline("the means are not over the same last axes");
  }
  const auto dims = to_constants(std::span(*x.shape()).last(static_cast<size_t>(count)));
  if (!dims || element_count(*dims) == 0) return rw.decline("the sizes of those axes are not known");
  const auto epsilon = m["epsilon"].abstract.number();
  if (!(epsilon >= 0)) return rw.decline("epsilon is not one number, 0 or more");

  Value* y = &m["y"];
  Value* scale = nullptr;
  Value* bias = nullptr;
  if (m.find("scale")) {
    scale = as_parameter(m["scale"], *dims, x, rw);
    bias = as_parameter(m["bias"], *dims, x, rw);
    if (!scale || !bias) return rw.decline("the scale or the bias does not have the shape of those axes");
  } else {
    scale = take_operand(y, "Mul", *dims, rw);
    if (is_centered) bias = take_operand(y, "Add", *dims, rw);
  }
  rw.insert_before(*y->producer());
  if (!scale) {
    scale = &rw.make("ConstantOfShape", {&rw.constant(Tensor::list(*dims), "shape")},
                     {{"value", scalar_of(x.dtype(), 1).reshaped({1})}});
  }
  return rw.replace(*y,
                    rw.make(name, {&x, scale, bias}, {{"axis", -count}, {"epsilon", static_cast<float>(*epsilon)}}));
}

}  // namespace

Pass fuse_normalizations() {
  return {
      .name = "fuse-normalizations",
      .summary = "Turns spelled-out normalizations into standard ops",
      .rules = {{"fuse-normalization", "LayerNormalization from opset 17, and RMSNormalization from 23",
                 one_of({spelled_normalization(), distributed_normalization()}).as("y"), fuse_normalization}},
      .changes_rounding = true,
  };
}

}  // namespace lathe
