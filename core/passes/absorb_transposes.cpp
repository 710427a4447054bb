// Removes Transposes whose work the next node can do for nothing.
//
//   before:  t = Transpose(a)       after:  y = Gemm<transA = 1>(a, b)
//            y = Gemm(t, b)
#include <algorithm>

#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "ops/einsum.h"
#include "ops/reshape_target.h"
#include "passes/layout/absorb.h"
#include "passes/layout/views.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

Node* transpose_before(const Node& node, size_t index) {
  Node* producer = node.input(index)->producer();
  return producer && is_movable_transpose(*producer) ? producer : nullptr;
}

Outcome transpose_into_gemm(const Match& m, Rewriter& rw) {
  const Node& product = *m.root;
  Values inputs = product.inputs();
  Attributes flags;
  for (const size_t i : {0, 1}) {
    const Node* transpose = transpose_before(product, i);
    if (!transpose || permutation_of(*transpose) != Ints{1, 0}) continue;
    const char* flag = i == 0 ? "transA" : "transB";
    inputs[i] = transpose->input(0);
    flags.emplace_back(flag, int64_t{product.flag(flag) ? 0 : 1});
  }
  if (flags.empty()) return rw.decline("no operand is a transposed matrix");
  if (product.is("Gemm")) return rw.replace(m["y"], *rw.remake(product, inputs, flags).output());
  if (inputs[0]->abstract.rank() != 2 || inputs[1]->abstract.rank() != 2) return rw.decline("Gemm takes only matrices");
  if (m["y"].dtype() != DataType::Float && m["y"].dtype() != DataType::Double) {
    return rw.decline("runtimes may have no Gemm for {}", m["y"].dtype());
  }
  return rw.replace(m["y"], rw.make("Gemm", inputs, flags));
}

// Spells the axes under an ellipsis with letters that the equation does not use.
std::optional<std::string> spell(const EinsumEquation& equation) {
  std::string spare = "ZYXWVUTSRQPONMLKJIHGFEDCBAzyxwvutsrqponmlkjihgfedcba";
  for (const Ints& labels : equation.inputs) {
    std::erase_if(spare, [&](char letter) { return std::ranges::contains(labels, letter); });
  }
  bool has_enough = true;
  const auto term = [&](const Ints& labels) {
    std::string text;
    for (const int64_t label : labels) {
      has_enough = has_enough && -label <= std::ssize(spare);
      if (has_enough) text += label < 0 ? spare[static_cast<size_t>(-label - 1)] : static_cast<char>(label);
    }
    return text;
  };
  std::vector<std::string> terms;
  std::ranges::transform(equation.inputs, std::back_inserter(terms), term);
  const std::string text = join(terms, ",") + "->" + term(equation.output);
  return has_enough ? std::optional(text) : std::nullopt;
}

Outcome transpose_into_einsum(const Match& m, Rewriter& rw) {
  const bool is_after = m.root->is("Transpose");
  const Node& einsum = is_after ? m.node("e") : *m.root;
  if (is_after && !(has_sole_use(m["e"]) && is_movable_transpose(*m.root)))
    return rw.decline("the Einsum has other readers");
  Ints ranks;
  for (const Value* input : einsum.inputs()) {
    if (!input->shape()) return rw.decline("the rank of {} is not known", quote(input->name));
    ranks.push_back(*input->abstract.rank());
  }
  EinsumEquation equation = parse_einsum(einsum.text("equation"), ranks);
  // Only axes under an ellipsis may broadcast, so they cannot become letters.
  const auto has_ellipsis = [](const Ints& labels) {
    return std::ranges::any_of(labels, [](int64_t label) { return label < 0; });
  };
  if (std::ranges::count_if(equation.inputs, has_ellipsis) > 1) return rw.decline("its operands may broadcast");
  if (is_after) equation.output = permuted(equation.output, *permutation_of(*m.root));
  Values inputs = einsum.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const Node* transpose = transpose_before(einsum, i)) {
      equation.inputs[i] = permuted(equation.inputs[i], inverse(*permutation_of(*transpose)));
      inputs[i] = transpose->input(0);
    }
  }
  if (!is_after && inputs == einsum.inputs()) return rw.decline("no operand is transposed");
  const auto text = spell(equation);
  if (!text) return rw.decline("there are too few letters");
  return rw.replace(m["y"], *rw.remake(einsum, inputs, {{"equation", *text}}).output());
}

// The rows of the weight follow the flattened elements into their new order.
Outcome transpose_into_weight(const Match& m, Rewriter& rw) {
  const auto found = flattened_product(*m.root);
  if (!found) return rw.decline("it does not flatten for a product with a weight of its own");
  if (!is_movable_transpose(m.node("t"))) return rw.decline("the Transpose must stay");
  const Ints perm = *permutation_of(m.node("t"));
  if (perm[0] != 0) return rw.decline("the first axis moves");

  // Axis 0 stands for the weight's columns, which come first only in a transposed weight.
  const Value& weight = found->widen ? *found->widen->input(0) : *found->product->input(1);
  const Tensor& matrix = weight.abstract.constant;
  Ints dims = *to_constants(std::span(*m["t"].shape()).subspan(1));
  Ints back = inverse(perm);
  if (found->is_weight_transposed) {
    dims.insert(dims.begin(), matrix.dim(0));
  } else {
    dims.push_back(matrix.dim(1));
    std::ranges::rotate(back, back.begin() + 1);
    for (int64_t& axis : back) axis = (axis + std::ssize(back) - 1) % std::ssize(back);
  }
  rw.insert_before(*found->product);
  Values inputs = found->product->inputs();
  inputs[0] = &rw.make("Flatten", {&m["x"]});
  inputs[1] = &rw.constant(lazy_transpose(matrix.reshaped(dims), back).reshaped(matrix.dims()), weight.name);
  for (const size_t i : {0, 1}) {
    const Node* conversion = i == 0 ? found->dequantize : found->widen;
    if (!conversion) continue;
    Values operands = conversion->inputs();
    operands[0] = inputs[i];
    inputs[i] = rw.remake(*conversion, operands).output();
  }
  return rw.replace(*found->product, rw.remake(*found->product, inputs).outputs());
}

Outcome transpose_into_reshape(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  if (!is_movable_transpose(*m.root)) return rw.decline("the rank is not known");
  const Ints perm = *permutation_of(*m.root);
  if (!same_element_order(*x.shape(), axes::labels_up_to(std::ssize(perm)), perm)) return rw.decline("it moves data");
  const auto target = constant_target(x.shape(), *m["y"].shape());
  if (!target) return rw.decline("no constant target gives {}", m["y"].abstract);
  return rw.replace(m["y"], rw.make("Reshape", {&x, &rw.constant(Tensor::list(*target), "shape")}));
}

}  // namespace

Pass absorb_transposes() {
  const Pattern transpose = op("Transpose", any("x"));
  return {
      .name = "absorb-transposes",
      .summary = "Removes Transposes that the next node can do for nothing",
      .rules =
          {
              {"transpose-into-gemm", "A transposed matrix becomes a flag of Gemm", op("Gemm|MatMul").as("y"),
               transpose_into_gemm},
              {"transpose-into-einsum", "Transposes before and after an Einsum become part of its equation",
               one_of({op("Einsum"), op("Transpose", op("Einsum").as("e"))}).as("y"), transpose_into_einsum},
              {"transpose-into-weight", "A Transpose before a Flatten and a matrix product reorders the weight instead",
               op("Flatten|Reshape", transpose.as("t"), rest()), transpose_into_weight},
              {"transpose-into-reshape", "A Transpose that moves only axes of size 1 becomes a Reshape",
               transpose.as("y"), transpose_into_reshape},
          },
  };
}

}  // namespace lathe
