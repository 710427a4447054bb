#include "passes/arithmetic/runtime_fusions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/effects.h"
#include "passes/shapes/reshapes.h"

namespace lathe {
namespace {

constexpr size_t kMaxFusedNodes = 32;

Pattern about(double number) {
  return any().where([number](const Value& value, const Match&) {
    const auto found = value.abstract.number();
    return found && std::abs(*found - number) <= rounding_tolerance(value.dtype()) * number;
  });
}

Pattern times(const Pattern& a, const Pattern& b) { return op("Mul", a, b).commuted(); }
Pattern plus(const Pattern& a, const Pattern& b) { return op("Add", a, b).commuted(); }

Pattern scaled(const Pattern& value, double factor) {
  return one_of({times(value, about(factor)), op("Div", value, about(1 / factor))});
}

Pattern squared(const Pattern& value) { return one_of({op("Pow", value, scalar(2)), op("Mul", value, value)}); }

Pattern gelu_pattern() {
  constexpr double kCubic = 0.044715;
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Pattern x = any("x");
  const Pattern cube = one_of({op("Pow", x, scalar(3)), times(squared(x), x)});
  const Pattern cubic_term = one_of({scaled(cube, kCubic), times(times(scaled(x, kCubic), x), x)});
  const Pattern square_term = one_of({scaled(squared(x), kCubic), times(scaled(x, kCubic), x)});
  const Pattern inner =
      one_of({scaled(plus(x, cubic_term), kSlope), times(scaled(x, kSlope), plus(square_term, scalar(1)))});
  const Pattern curve = one_of({op("Erf", scaled(x, 1 / std::numbers::sqrt2)), op("Tanh", inner).as("tanh")});
  const Pattern gate = plus(curve, scalar(1));
  return one_of({scaled(times(x, gate), 0.5), times(scaled(x, 0.5), gate), times(x, scaled(gate, 0.5))});
}

Pattern mean_of_x() { return op("ReduceMean", any("x"), rest()).as("mean"); }
Pattern centered_x() { return op("Sub", any("x"), mean_of_x()); }

Pattern over_root_mean_square(const Pattern& numerator, const Pattern& value) {
  const Pattern mean_square = op("ReduceMean", squared(value), rest()).as("mean_square");
  const Pattern root = op("Sqrt", plus(mean_square, constant("epsilon")));
  const Pattern inverse = one_of({op("Reciprocal", root), op("Div", scalar(1), root)});
  return one_of({op("Div", numerator, root), times(numerator, inverse)});
}

Pattern normalization_pattern() {
  return one_of({over_root_mean_square(centered_x(), centered_x()), over_root_mean_square(any("x"), any("x"))});
}

Pattern tail_pattern() {
  const Pattern& normalized = spelled_normalization();
  const Pattern weighted = times(one_of({normalized, op("Cast", normalized)}), any());
  const Pattern dequantized = times(op("Cast", op("MatMulInteger")), any());
  // ONNX Runtime finds attention, by its projections with their biases, only in early opsets.
  const Pattern projection = plus(op("MatMul"), constant()).where([](const Value& sum, const Match&) {
    return sum.producer()->opset <= kLastFusedAttentionOpset && sum.uses().size() == 1 &&
           sum.uses()[0].node->is("Reshape");
  });
  return one_of({spelled_gelu(), weighted, plus(weighted, any()), dequantized, plus(dequantized, any()), projection});
}

}  // namespace

double rounding_tolerance(DataType type) { return type == DataType::Float16 ? 0x1p-11 : 0x1p-22; }

void require_fusable(std::string_view name, const Value& x, const Value& y, Rewriter& rw) {
  if (x.dtype() != DataType::Float && x.dtype() != DataType::Float16) {
    fail("runtimes may have no {} for {}", name, x.dtype());
  }
  // Before opset 17, LayerNormalization is ONNX Runtime's own.
  if (!rw.supports(name, x.dtype()) || (name == "LayerNormalization" && rw.opset() < 17))
    fail("opset {} has no {}", rw.opset(), name);
  std::vector<const Node*> nodes{y.producer()};
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i]->def || is_kept(*nodes[i]) || &nodes[i]->graph() != &y.graph()) fail("a part of it must stay");
    for (const Value* input : nodes[i]->inputs()) {
      if (!input || input == &x) continue;
      if (input->abstract.constant) {
        if (nodes[i]->def->elementwise && input->abstract.rank() > x.abstract.rank().value_or(0)) {
          fail("the constant {} is {}, and may add axes to {}", quote(input->name), input->abstract, x.abstract);
        }
      } else if (!input->producer()) {
        fail("{} is not constant", quote(input->name));
      } else if (!std::ranges::contains(nodes, input->producer())) {
        if (nodes.size() == kMaxFusedNodes) fail("it has too many parts");
        nodes.push_back(input->producer());
      }
    }
  }
  const auto is_within = [&](const Use& use) { return std::ranges::contains(nodes, use.node); };
  for (const Node* node : std::span(nodes).subspan(1)) {
    if (!std::ranges::all_of(node->output()->uses(), is_within)) fail("a part of it has other readers");
  }
  rw.require_rounding_tolerance(y);
}

const Pattern& spelled_gelu() {
  static const Pattern pattern = gelu_pattern();
  return pattern;
}

const Pattern& spelled_normalization() {
  static const Pattern pattern = normalization_pattern();
  return pattern;
}

Pattern distributed_normalization() {
  const Pattern factor = any("factor");
  const Pattern offset = one_of({op("Sub", constant("bias"), times(mean_of_x(), factor)),
                                 plus(constant("bias"), times(op("Neg", mean_of_x()), factor))});
  return plus(times(any("x"), over_root_mean_square(constant("scale"), centered_x()).as("factor")), offset);
}

bool ends_runtime_fusion(const Node& node) {
  static const Pattern pattern = tail_pattern();
  return match(pattern, *node.output()->producer(), [](const Match&) { return true; });
}

bool reads_quantized(const Node& node) {
  return std::ranges::any_of(node.inputs(), [](const Value* input) {
    const Node* producer = input ? input->producer() : nullptr;
    return producer && marks_quantization(*producer) && producer->op_type == "DequantizeLinear";
  });
}

}  // namespace lathe
