// Each mover is a variable that is true if it moves. A tensor costs one conversion for each layout that some reader
// needs and its producer does not make, however many readers share it. Where the cut cannot say a cost exactly, it
// overstates that of moving, so a gain that it finds is real.
#include "passes/layout/choose.h"

#include <algorithm>
#include <map>

#include "analysis/cost.h"
#include "kernels/strided.h"
#include "ops/reshape_target.h"
#include "passes/layout/absorb.h"
#include "support/min_cut.h"

namespace lathe {
namespace {

using Mover = LayoutRegion::Mover;
using Variable = MinCut::Variable;

// A node costs as much as moving this many bytes.
constexpr int64_t kNodeCost = 16;

struct Price {
  int64_t transposes = 0;
  int64_t bytes = 0;
  int64_t nodes = 0;

  void operator+=(const Price& other) {
    transposes += other.transposes;
    bytes += other.bytes;
    nodes += other.nodes;
  }
  int64_t cost(int64_t per_transpose) const { return bytes + transposes * per_transpose + nodes * kNodeCost; }
};

// What a reader of a tensor needs, as permutations of its base.
struct Need {
  const LayoutRegion::Mover* mover;  // Null for a reader that cannot move.
  Ints staying;
  Ints moving;
};

Need need_of(const LayoutRegion& region, const LayoutRegion::Tensor& tensor, const ViewFamily::Reader& reader) {
  const Ints& staying = tensor.family.members[reader.member].perm;
  const Mover* mover = region.mover_of(reader.use.node);
  const AxisMap::Port* port = mover ? LayoutRegion::port_of(*mover, false, reader.use.index) : nullptr;
  return {mover, staying, port ? permuted(staying, port_perm(*port, mover->order)) : staying};
}

// The readers that need a tensor in one layout.
struct Demand {
  std::vector<const Mover*> if_staying;
  std::vector<const Mover*> if_moving;
  std::vector<Use> uses;
  bool is_certain = false;

  bool holds() const {
    return is_certain || std::ranges::any_of(if_moving, &Mover::moves) ||
           !std::ranges::all_of(if_staying, &Mover::moves);
  }
};

class TensorCosts {
 public:
  TensorCosts(const LayoutRegion& region, const LayoutRegion::Tensor& tensor)
      : tensor_(tensor), producer_(region.mover_of(tensor.base().producer())), unmoved_(tensor.family.members[0].perm) {
    const auto* port = producer_ ? LayoutRegion::port_of(*producer_, true, tensor.base().output_index()) : nullptr;
    moved_ = port ? port_perm(*port, producer_->order) : unmoved_;
    if (moved_ == unmoved_) producer_ = nullptr;
    for (const ViewFamily::Reader& reader : tensor.family.readers) {
      const Need need = need_of(region, tensor, reader);
      Demand& staying = demands_[need.staying];
      staying.uses.push_back(reader.use);
      if (need.staying == need.moving) {
        staying.is_certain = true;
      } else {
        staying.if_staying.push_back(need.mover);
        demands_[need.moving].if_moving.push_back(need.mover);
      }
    }
  }

  // As `moves` stands.
  Price price() const {
    Price total;
    for (const auto& [layout, demand] : demands_) {
      if (!demand.holds()) continue;
      const bool has_movers = std::ranges::any_of(demand.if_moving, &Mover::moves);
      total += conversion(producer_ && producer_->moves ? moved_ : unmoved_, layout, demand, has_movers);
    }
    return total;
  }

  template <class VariableOf>
  void add_to(MinCut& cut, const VariableOf& variable_of, int64_t per_transpose) const {
    const auto variables = [&](const std::vector<const Mover*>& movers, bool add, Variable constant) {
      std::vector<Variable> list;
      list.reserve(movers.size() + 1);
      for (const Mover* mover : movers) list.push_back(variable_of(mover));
      if (add) list.push_back(constant);
      return list;
    };
    const Variable producer = producer_ ? variable_of(producer_) : MinCut::kFalse;
    for (const auto& [layout, demand] : demands_) {
      const bool has_movers = !demand.if_moving.empty();
      const int64_t from_unmoved = conversion(unmoved_, layout, demand, has_movers).cost(per_transpose);
      const int64_t from_moved = conversion(moved_, layout, demand, has_movers).cost(per_transpose);
      const int64_t either_way = std::min(from_unmoved, from_moved);
      const bool is_needed_now = demand.is_certain || !demand.if_staying.empty();
      const auto stayers = variables(demand.if_staying, demand.is_certain, MinCut::kFalse);
      const auto movers = variables(demand.if_moving, demand.is_certain, MinCut::kTrue);
      if (!demand.is_certain) {
        cut.pay_if_any_set(MinCut::kFalse, movers, either_way);
        cut.pay_if_any_unset(stayers, MinCut::kTrue, either_way);
      }
      if (from_moved > from_unmoved) {
        cut.pay_if_any_unset(stayers, producer, from_moved - either_way);
        if (!demand.is_certain) cut.pay_if_any_set(MinCut::kFalse, movers, from_moved - either_way);
      } else if (from_unmoved > from_moved) {
        cut.pay_if_any_set(producer, is_needed_now ? std::vector{MinCut::kTrue} : movers, from_unmoved - either_way);
      }
      if (layout == unmoved_ && tensor_.family.members.size() == 1 && splits_quantized_group()) {
        cut.pay_if_any_unset(stayers, producer, kMaxTypicalBytes);
      }
    }
    if (tensor_.family.members.size() == 1 && splits_quantized_group()) {
      for (const auto& [layout, demand] : demands_) {
        cut.pay_if_any_set(layout == moved_ ? producer : MinCut::kFalse, variables(demand.if_moving, false, 0),
                           kMaxTypicalBytes);
      }
    }
  }

 private:
  // Runtimes fuse an op with the DequantizeLinear before it and the QuantizeLinear after it.
  bool splits_quantized_group() const {
    const auto quantizes = [](const ViewFamily::Reader& reader) { return reader.use.node->is("QuantizeLinear"); };
    const Value& base = tensor_.base();
    return base.produced_by("DequantizeLinear") ||
           (base.producer() && std::ranges::any_of(tensor_.family.readers, quantizes));
  }

  // `has_movers`: whether a reader that moves is among those that need it.
  Price conversion(const Ints& from, const Ints& to, const Demand& demand, bool has_movers) const {
    if (from == to) return {};
    const Abstract& base = tensor_.base().abstract;
    if (same_element_order(*base.shape, from, to) &&
        constant_target(permuted(*base.shape, from), permuted(*base.shape, to))) {
      return {.nodes = 1};
    }
    const Ints perm = permuted(inverse(from), to);
    const bool is_free =
        !has_movers && std::ranges::all_of(demand.uses, [&](Use use) { return takes_transposed(use, perm); });
    return {.transposes = 1, .bytes = is_free ? 0 : typical_bytes(base), .nodes = 1};
  }

  const LayoutRegion::Tensor& tensor_;
  const Mover* producer_;
  Ints unmoved_;
  Ints moved_;
  std::map<Ints, Demand> demands_;
};

// What moving costs at the node itself.
Price own_price(const Mover& mover) {
  Price price{.bytes = mover.relaid.is_slower ? typical_bytes(mover.node->input(0)->abstract) : 0,
              .nodes = mover.relaid.picks ? 1 : 0};
  for (const AxisMap::Port& port : mover.map.ports) {
    const Value& value = value_at(*mover.node, port);
    const bool is_lower = mover.map.broadcasts && std::ssize(port.labels) < mover.map.label_count;
    if (!port.is_output && (value.abstract.constant ? !is_free_constant(value) : is_lower)) ++price.nodes;
  }
  return price;
}

}  // namespace

bool choose_movers(LayoutRegion& region) {
  if (region.movers.empty()) return false;
  std::vector<TensorCosts> costs;
  costs.reserve(region.tensors.size());
  for (const LayoutRegion::Tensor& tensor : region.tensors) costs.emplace_back(region, tensor);
  const auto total = [&] {
    Price price;
    for (const TensorCosts& tensor : costs) price += tensor.price();
    for (const Mover& mover : region.movers) price += mover.moves ? own_price(mover) : Price();
    return price;
  };
  const Price now = total();

  // The fewest bytes may take more Transposes; then the fewest Transposes are tried.
  for (const int64_t per_transpose : {kNodeCost, kMaxTypicalBytes / 4}) {
    MinCut cut;
    const auto variable_of = [&](const Mover* mover) {
      return static_cast<Variable>(region.mover_places.at(mover->node)) + MinCut::kTrue + 1;
    };
    for (const Mover& mover : region.movers)
      cut.pay_if(MinCut::kFalse, cut.add_variable(), own_price(mover).cost(per_transpose));
    for (const TensorCosts& tensor : costs) tensor.add_to(cut, variable_of, per_transpose);
    const std::vector<bool> moves = cut.solve();
    for (Mover& mover : region.movers) mover.moves = moves[variable_of(&mover)];
    if (std::ranges::none_of(region.movers, &Mover::moves)) return false;
    const Price then = total();
    if (then.transposes <= now.transposes && then.bytes <= now.bytes && then.cost(kNodeCost) < now.cost(kNodeCost))
      return true;
  }
  return false;
}

}  // namespace lathe
