// Turns spelled-out activations into the standard op, where the opset has it.
//
//   before:  s = Add(x, 3)       after:  y = HardSwish(x)
//            c = Clip(s, 0, 6)
//            p = Mul(x, c)
//            y = Div(p, 6)
#include <cmath>

#include "passes/arithmetic/affine.h"
#include "passes/arithmetic/clamp.h"
#include "passes/arithmetic/runtime_fusions.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// Replaces "y" with an op on "x".
Outcome fuse(std::string_view name, Value& x, const Match& m, Rewriter& rw, Attributes attributes = {}) {
  require_fusable(name, x, m["y"], rw);
  return rw.replace(m["y"], rw.make(name, {&x}, std::move(attributes)));
}

bool is_about_one(double number, DataType type) { return std::abs(number - 1) <= rounding_tolerance(type); }

Outcome fuse_gelu(const Match& m, Rewriter& rw) {
  return fuse("Gelu", m["x"], m, rw, m.find("tanh") ? Attributes{{"approximate", std::string("tanh")}} : Attributes{});
}

struct HardSigmoid {
  Value* input;
  Attributes attributes;
};

// `factor * Clip(a * x + b, 0, 1 / factor)`, where `clipped` is the Clip's result.
std::optional<HardSigmoid> hard_sigmoid_of(const Value& clipped, double factor) {
  const auto clamp = clamp_of(clipped);
  if (!clamp || clamp->low != 0 || !is_about_one(clamp->high * factor, clipped.dtype())) return std::nullopt;
  const auto chain = has_sole_use(*clamp->input) ? affine_chain_to(*clamp->input, kNoAxis) : std::nullopt;
  if (!chain || risks_cancellation(*chain)) return std::nullopt;
  const double beta = chain->at(0).shift * factor;
  if (std::abs(beta) > cancellation_limit(clipped.dtype())) return std::nullopt;
  return HardSigmoid{chain->input,
                     {{"alpha", static_cast<float>(chain->at(0).scale * factor)}, {"beta", static_cast<float>(beta)}}};
}

Outcome fuse_hard_sigmoid(const Match& m, Rewriter& rw) {
  const auto scale = scalar_scale(m["y"]);
  const auto found = scale ? hard_sigmoid_of(*scale->input, scale->at(0).scale) : hard_sigmoid_of(m["y"], 1);
  if (!found || (scale && !has_sole_use(*scale->input))) return rw.decline("it is no line cut off at 0 and 1");
  return fuse("HardSigmoid", *found->input, m, rw, found->attributes);
}

// The factor is applied to the product, or to its other operand.
Outcome fuse_hard_gate(const Match& m, Rewriter& rw) {
  const bool is_scaled_last = &m["p"] != &m["y"];
  const auto scale = scalar_scale(is_scaled_last ? m["y"] : m["x"]);
  const auto found = scale ? hard_sigmoid_of(m["clipped"], scale->at(0).scale) : std::nullopt;
  if (!found) return rw.decline("the gate is no line cut off at 0 and 1");
  if (!has_sole_use(m["clipped"]) || !has_sole_use(is_scaled_last ? m["p"] : m["x"])) {
    return rw.decline("a part of it has other readers");
  }
  require_fusable("HardSigmoid", *found->input, m["clipped"], rw);
  Value& gate = rw.make("HardSigmoid", {found->input}, found->attributes);
  return rw.replace(m["y"], rw.make("Mul", {is_scaled_last ? &m["x"] : scale->input, &gate}));
}

Outcome fuse_hard_swish(const Match& m, Rewriter& rw) {
  const Node& gate = m.node("gate");
  if (!is_about_one(6.0 * gate.number("alpha"), m["x"].dtype()) || gate.number("beta") != 0.5F) {
    return rw.decline("the gate is not that of HardSwish");
  }
  return fuse("HardSwish", m["x"], m, rw);
}

Outcome fuse_mish(const Match& m, Rewriter& rw) { return fuse("Mish", m["x"], m, rw); }

}  // namespace

Pass fuse_activations() {
  const Pattern x = any("x");
  const Pattern clipped = op("Clip").as("clipped");
  const Pattern gated = op("Mul", x, clipped).commuted().as("p");
  const auto scaled = [](const Pattern& value) { return op("Mul|Div", value, constant()).commuted(); };
  const auto gated_by = [&](const Pattern& gate) { return op("Mul", x, gate).commuted().as("y"); };
  return {
      .name = "fuse-activations",
      .summary = "Turns spelled-out activations into standard ops",
      .rules =
          {
              {"fuse-gelu", "Gelu, exact or by tanh, from opset 20", spelled_gelu().as("y"), fuse_gelu},
              {"fuse-hard-sigmoid", "A line cut off at 0 and 1 becomes HardSigmoid",
               one_of({scaled(clipped), clipped}).as("y"), fuse_hard_sigmoid},
              {"fuse-hard-gate", "x * Clip(x + 3, 0, 6) / 6 and the like become x * HardSigmoid(x)",
               one_of({scaled(gated), gated}).as("y"), fuse_hard_gate},
              {"fuse-hard-swish", "HardSwish, from opset 14", gated_by(op("HardSigmoid", x).as("gate")),
               fuse_hard_swish},
              {"fuse-mish", "Mish, from opset 18", gated_by(op("Tanh", op("Softplus", x))), fuse_mish},
          },
      .changes_rounding = true,
  };
}

}  // namespace lathe
