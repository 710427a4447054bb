// Gives matrix products and convolutions their shortest form.
//
//   before:  p = MatMul(a, b)       after:  y = Gemm(a, b, c)
//            y = Add(p, c)
#include <algorithm>

#include "kernels/strided.h"
#include "ops/einsum.h"
#include "passes/arithmetic/affine.h"
#include "passes/arithmetic/runtime_fusions.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

bool runtimes_multiply(DataType type) {
  return type == DataType::Float || type == DataType::Double || type == DataType::Float16;
}

Outcome add_into_gemm(const Match& m, Rewriter& rw) {
  Node& product = m.node("p");
  if (!has_sole_use(m["p"]) || &product.graph() != &m.root->graph()) return rw.decline("the product has other readers");
  if (m["a"].abstract.rank() != 2 || m["b"].abstract.rank() != 2) return rw.decline("Gemm takes only matrices");
  if (!runtimes_multiply(m["y"].dtype())) return rw.decline("runtimes may have no Gemm for {}", m["y"].dtype());
  if (reads_quantized(product)) return rw.decline("the product is quantized");
  const Shape& addend = m["c"].shape();
  const auto fits = [&](int64_t axis) {
    return std::ssize(*addend) < -axis || m["c"].abstract.dim(axis) == 1 ||
           m["c"].abstract.dim(axis) == m["p"].abstract.dim(axis);
  };
  if (!addend || addend->size() > 2 || !fits(-1) || !fits(-2)) return rw.decline("the addend may enlarge the product");
  Attributes attributes = product.attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
  Value& gemm = rw.make("Gemm", {&m["a"], &m["b"], &m["c"]}, attributes);
  rw.succeed(product, *gemm.producer());
  return rw.replace(m["y"], gemm);
}

Outcome drop_zero_bias(const Match& m, Rewriter& rw) {
  Node& product = *m.root;
  const size_t place = product.is("QLinearConv") ? 8 : 2;
  const Tensor bias = plain_constant(product.input(place));
  const auto is_zero = [](double number) { return number == 0; };
  if (!bias || !std::ranges::all_of(to_doubles(bias.loaded()), is_zero)) return rw.decline("it has no bias of zeros");
  if (product.is("Gemm") && product.opset < 11) return rw.decline("Gemm needs a bias before opset 11");
  return rw.set_input(product, place, nullptr);
}

Outcome drop_reshapes_around_gemm(const Match& m, Rewriter& rw) {
  Node& product = m.node("p");
  Value& x = m["x"];
  Value* weight = product.input(1);
  Value* bias = product.input(2);
  if (!has_sole_use(m["p"]) || &product.graph() != &m.root->graph()) return rw.decline("the product has other readers");
  if (!(x.abstract.rank() > 2) || !weight->shape()) return rw.decline("it is no product of a batch with a matrix");
  Dims shape = *x.shape();
  const Dim depth = std::exchange(shape.back(), m["p"].abstract.dim(-1));
  if (depth != weight->abstract.dim(product.flag("transB") ? 1 : 0) || !same_shape(shape, m["y"].shape())) {
    return rw.decline("the Reshapes do more than regroup the rows");
  }
  if (product.flag("transA") || product.number("alpha", 1) != 1 || product.number("beta", 1) != 1 ||
      (bias && !(bias->shape() && bias->shape()->size() <= 1)) || reads_quantized(product)) {
    return rw.decline("MatMul and Add cannot do what the product does");
  }
  if (product.flag("transB")) {
    if (!weight->abstract.constant || !has_sole_use(*weight)) return rw.decline("the weight would need a Transpose");
    weight = &rw.constant(lazy_transpose(weight->abstract.constant, Ints{1, 0}), weight->name);
  }
  Value& matmul = rw.make("MatMul", {&x, weight});
  rw.succeed(product, *matmul.producer());
  return rw.replace(m["y"], bias ? rw.make("Add", {&matmul, bias}) : matmul);
}

// Attention splits its scale between the operands for the sake of float16.
Outcome merge_operand_scales(const Match& m, Rewriter& rw) {
  if (!has_sole_use(m["a"]) || !has_sole_use(m["b"]) || !has_sole_use(*m.root->input(1))) {
    return rw.decline("an operand has other readers");
  }
  const auto left = scalar_scale(m["a"]);
  const auto right = scalar_scale(m["b"]);
  const auto both = left && right ? compose(*left, *right) : std::nullopt;
  if (!both) return rw.decline("its operands are not scaled by one number each");
  if (m["y"].dtype() != DataType::Float) return rw.decline("one scale may leave the range of {}", m["y"].dtype());
  rw.require_rounding_tolerance(m["y"]);
  Value& factor = rw.constant(finite_tensor(DataType::Float, {}, both->scales_of(1)), "scale");
  Value* b = m.find("transposed") ? rw.remake(m.node("transposed"), {right->input}).output() : right->input;
  return rw.replace(m["y"], rw.make("MatMul", {&rw.make("Mul", {left->input, &factor}), b}));
}

Outcome einsum_into_matmul(const Match& m, Rewriter& rw) {
  const Abstract& a = m["a"].abstract;
  const Abstract& b = m["b"].abstract;
  if (!(a.rank() >= 2 && b.rank() >= 2 && a.rank() >= b.rank())) return rw.decline("it does not multiply matrices");
  const EinsumEquation equation = parse_einsum(m.root->text("equation"), Ints{*a.rank(), *b.rank()});
  // The labels that MatMul would have, given those of the first operand and of the columns.
  const Ints& left = equation.inputs[0];
  const int64_t column = equation.inputs[1].back();
  Ints right(left.end() - *b.rank(), left.end() - 2);
  right.insert(right.end(), {left.back(), column});
  Ints output = left;
  output.back() = column;
  const auto is_single = [&](int64_t label) { return label != column && std::ranges::count(left, label) == 1; };
  if (equation.inputs[1] != right || equation.output != output || !std::ranges::all_of(left, is_single)) {
    return rw.decline("its axes are not in the order of a MatMul");
  }
  if (a.dim(-1) != b.dim(-2)) return rw.decline("the summed axis may broadcast");
  if (!runtimes_multiply(a.dtype)) return rw.decline("runtimes may have no MatMul for {}", a.dtype);
  return rw.replace(m["y"], rw.make("MatMul", {&m["a"], &m["b"]}));
}

}  // namespace

Pass simplify_products() {
  const Pattern scaled = op("Mul|Div").as("b");
  const Pattern regrouped = op("Gemm", op("Reshape|Flatten", any("x"), rest()), rest()).as("p");
  return {
      .name = "simplify-products",
      .summary = "Gives matrix products and convolutions their shortest form",
      .rules =
          {
              {"add-into-gemm", "MatMul and Add of matrices become Gemm",
               op("Add", op("MatMul|Gemm", any("a"), any("b")).as("p"), any("c")).commuted().as("y"), add_into_gemm},
              {"drop-zero-bias", "A bias that is all zeros", op("Conv|ConvTranspose|Gemm|QLinearConv"), drop_zero_bias},
              {"drop-reshapes-around-gemm",
               "A Gemm on a batch that is reshaped into rows and back becomes MatMul and Add",
               op("Reshape", regrouped, any()).as("y"), drop_reshapes_around_gemm},
              {"merge-operand-scales", "Scales on both operands of a MatMul become one",
               op("MatMul", op("Mul|Div").as("a"), one_of({scaled, op("Transpose", scaled).as("transposed")})).as("y"),
               merge_operand_scales},
              {"einsum-into-matmul", "An Einsum that is a MatMul", op("Einsum", any("a"), any("b")).as("y"),
               einsum_into_matmul},
          },
      .changes_rounding = true,
  };
}

}  // namespace lathe
