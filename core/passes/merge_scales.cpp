// Shortens the chains of scales and shifts that no product could take.
//
//   before:  d = Sub(x, m)       after:  y = BatchNormalization(x, s', b', 0, 0)
//            p = Mul(d, s)
//            y = Add(p, b)
//
// BatchNormalization goes over the tensor once, and runtimes keep it in the layout of the convolutions around it.
#include <algorithm>

#include "passes/arithmetic/affine.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// Shaped to broadcast along the chain's axis, or a scalar if all are equal.
Value& operand(const Affine& chain, std::vector<double> numbers, std::string_view name, Rewriter& rw) {
  Ints dims;
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) {
    numbers.resize(1);
  } else {
    dims.assign(static_cast<size_t>(-chain.axis), 1);
    dims[0] = std::ssize(numbers);
  }
  return rw.constant(finite_tensor(chain.input->dtype(), dims, numbers), name);
}

bool suits_batch_normalization(const Affine& chain) {
  const auto rank = chain.input->abstract.rank();
  // Its three lists take the place of a longer chain's, and a short list costs little.
  const bool has_room = chain.node_count > 2 || std::ssize(chain.channels) * 4 <= kSpareBytes ||
                        chain.input->produced_by("BatchNormalization") ||
                        chain.output->produced_by("BatchNormalization");
  return !chain.is_scalar() && rank >= 3 && chain.axis == 1 - *rank && chain.input->dtype() == DataType::Float &&
         chain.scales() && chain.shifts() && has_room;
}

Value& batch_normalization(const Affine& chain, Rewriter& rw) {
  const size_t count = chain.channels.size();
  const auto list = [&](const std::vector<double>& numbers, std::string_view name) {
    return &rw.constant(finite_tensor(DataType::Float, {std::ssize(numbers)}, numbers), name);
  };
  Value* zeros = list(std::vector<double>(count), "zeros");
  const Values inputs{chain.input, list(chain.scales_of(count), "scale"), list(chain.shifts_of(count), "shift"), zeros,
                      zeros};
  return rw.make("BatchNormalization", inputs, {{"epsilon", 1.0F}});
}

Outcome merge(const Match& m, Rewriter& rw) {
  const auto chain = affine_chain_from(*m.root);
  if (!chain || chain->node_count < 2) return rw.decline("it starts no chain");
  if (risks_cancellation(*chain)) return rw.decline("a large shift would cancel");
  rw.require_rounding_tolerance(*chain->output);
  require_normal_scales(*chain);
  // Runtimes fuse a MatMul with the bias that follows it.
  if (chain->input->produced_by("MatMul") && m.root->is("Add") && chain->scales()) {
    return rw.decline("it is the bias of a product");
  }
  if (suits_batch_normalization(*chain)) return rw.replace(*chain->output, batch_normalization(*chain, rw));
  if (chain->node_count == 2 && chain->scales() && chain->adds) return rw.decline("the chain is as short as can be");
  const size_t count = chain->channels.size();
  Value* y = chain->input;
  if (chain->scales()) y = &rw.make("Mul", {y, &operand(*chain, chain->scales_of(count), "scale", rw)});
  if (chain->adds) y = &rw.make("Add", {y, &operand(*chain, chain->shifts_of(count), "shift", rw)});
  return rw.replace(*chain->output, *y);
}

}  // namespace

Pass merge_scales() {
  return {
      .name = "merge-scales",
      .summary = "Shortens chains of arithmetic with constants",
      .rules = {{"merge-scale-chain", "A chain becomes one scale and one shift, or a BatchNormalization",
                 op(kAffineOps), merge}},
      // No Transpose passes a BatchNormalization, and a product is the better place.
      .waits_for_others = true,
      .changes_rounding = true,
  };
}

}  // namespace lathe
