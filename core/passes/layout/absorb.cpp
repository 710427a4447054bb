#include "passes/layout/absorb.h"

#include <algorithm>

#include "rewrite/rewriter.h"

namespace lathe {
namespace {

bool has_one_scale(const Node& dequantize) { return dequantize.input(1)->abstract.count() == 1; }

// Whether the node converts a matrix so that only an element's place along `column_axis` matters.
bool widens_rows_alike(const Node& node, int64_t column_axis) {
  if (!node.is("DequantizeLinear")) return node.is("Cast");
  const int64_t axis = node.integer("axis", 1);
  return has_one_scale(node) || (!node.flag("block_size") && (axis == column_axis || axis == column_axis - 2));
}

}  // namespace

std::optional<FlattenedProduct> flattened_product(Node& flatten) {
  if (!flatten.def || !flatten.def->only_reshapes || !has_sole_use(*flatten.output())) return std::nullopt;
  const Abstract& from = flatten.input(0)->abstract;
  const Abstract& to = flatten.output()->abstract;
  if (to.rank() != 2 || from.rank() < 3 || !(from.dim(0) == to.dim(0)) ||
      !to_constants(std::span(*from.shape).subspan(1)) || !(product(std::span(*from.shape).subspan(1)) == to.dim(1))) {
    return std::nullopt;
  }
  Use use = flatten.output()->uses()[0];
  Node* dequantize = use.index == 0 && use.node->is("DequantizeLinear") ? use.node : nullptr;
  if (dequantize) {
    if (!has_one_scale(*dequantize) || !has_sole_use(*dequantize->output())) return std::nullopt;
    use = dequantize->output()->uses()[0];
  }
  Node& product = *use.node;
  if (use.index != 0 || is_kept(product) || !(product.is("MatMul") || (product.is("Gemm") && !product.flag("transA"))))
    return std::nullopt;
  const Value* weight = product.input(1);
  if (weight->abstract.rank() != 2 || !has_sole_use(*weight)) return std::nullopt;
  const bool is_transposed = product.flag("transB");
  Node* widen = weight->abstract.constant ? nullptr : weight->producer();
  if (widen) {
    if (!widens_rows_alike(*widen, is_transposed ? 0 : 1) || !has_sole_use(*widen->input(0))) return std::nullopt;
    weight = widen->input(0);
  }
  if (!weight->abstract.constant) return std::nullopt;
  return FlattenedProduct{dequantize, &product, widen, is_transposed};
}

bool takes_transposed(Use use, const Ints& perm) {
  const Node& reader = *use.node;
  if (perm.size() < 2) return false;
  if (reader.is("Einsum")) return true;
  if (reader.is("Gemm")) return use.index < 2 && perm.size() == 2;
  if (!reader.is("MatMul")) return use.index == 0 && perm[0] == 0 && flattened_product(*use.node);
  Ints swapped = perm;
  std::swap(swapped[perm.size() - 1], swapped[perm.size() - 2]);
  return std::ranges::is_sorted(swapped) || perm == Ints{1, 2, 0, 3} || perm == Ints{1, 2, 3, 0};
}

}  // namespace lathe
