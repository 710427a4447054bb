#include "passes/layout/region.h"

#include <algorithm>
#include <unordered_set>

#include "kernels/strided.h"
#include "rewrite/rewriter.h"

namespace lathe {
namespace {

// No more than the Transpose that a move saves takes in the file, or nearly.
constexpr uint64_t kFreeCopyBytes = 64;

// The layout that gives the port this permutation. Labels that the port lacks stay in their places.
std::optional<Ints> order_from(const AxisMap& map, const AxisMap::Port& port, const Ints& perm) {
  Ints order = permuted(port.labels, perm);
  order.erase(std::unique(order.begin(), order.end()), order.end());
  for (int64_t label = 0; label < map.label_count; ++label) {
    if (!std::ranges::contains(port.labels, label))
      order.insert(order.begin() + std::min<int64_t>(label, std::ssize(order)), label);
  }
  if (std::ssize(order) != map.label_count || port_perm(port, order) != perm) return std::nullopt;
  return order;
}

// A large constant that others read too can be reshaped by a node, but not transposed.
bool can_relay_constants(const LayoutRegion::Mover& mover) {
  return std::ranges::all_of(mover.map.ports, [&](const AxisMap::Port& port) {
    const Value& value = value_at(*mover.node, port);
    if (port.is_output || !value.abstract.constant || is_free_constant(value)) return true;
    Ints perm = port_perm(port, mover.order);
    Ints unmoved = perm;
    std::ranges::sort(unmoved);
    return same_element_order(*value.shape(), unmoved, perm);
  });
}

class Grower {
 public:
  explicit Grower(Graph& graph) : region_{.graph = &graph} {}

  LayoutRegion grow(const View& seed) {
    add_tensor(seed);
    for (size_t i = 0; i < region_.tensors.size(); ++i) spread(region_.tensors[i]);
    return std::move(region_);
  }

 private:
  void add_tensor(const View& view) {
    if (!bases_.insert(view.base).second) return;
    region_.tensors.push_back({family_of(*view.base, *region_.graph), view.perm});
    region_.size += region_.tensors.back().family.readers.size() + 1;
  }

  void spread(const LayoutRegion::Tensor& tensor) {
    if (Node* producer = tensor.base().producer()) offer(*producer, true, tensor.base().output_index(), tensor.target);
    for (const auto& [use, member] : tensor.family.readers) {
      offer(*use.node, false, use.index, permuted(inverse(tensor.family.members[member].perm), tensor.target));
    }
  }

  void offer(Node& node, bool is_output, uint32_t index, const Ints& perm) {
    if (&node.graph() != region_.graph || settled_.contains(&node)) return;
    auto found = make_mover(node, is_output, index, perm);
    if (!found) return;
    LayoutRegion::Mover& mover = *found;
    settled_.insert(&node);
    for (const AxisMap::Port& other : mover.map.ports) {
      Value& value = value_at(node, other);
      if (!other.is_output && value.abstract.constant) continue;
      const View view = view_of(value, *region_.graph);
      add_tensor({view.base, permuted(view.perm, port_perm(other, mover.order))});
    }
    if (std::ranges::is_sorted(mover.order)) return;
    region_.mover_places[&node] = region_.movers.size();
    region_.movers.push_back(std::move(mover));
  }

  LayoutRegion region_;
  std::unordered_set<const Value*> bases_;
  std::unordered_set<const Node*> settled_;
};

}  // namespace

const LayoutRegion::Mover* LayoutRegion::mover_of(const Node* node) const {
  const auto found = mover_places.find(node);
  return found == mover_places.end() ? nullptr : &movers[found->second];
}

const AxisMap::Port* LayoutRegion::port_of(const Mover& mover, bool is_output, uint32_t index) {
  const auto found = std::ranges::find_if(
      mover.map.ports, [&](const auto& port) { return port.is_output == is_output && port.index == index; });
  return found == mover.map.ports.end() ? nullptr : &*found;
}

bool is_free_constant(const Value& value) {
  const Tensor& tensor = value.abstract.constant;
  return tensor && !value.kept && (has_sole_use(value) || tensor.stored_size() <= kFreeCopyBytes);
}

std::optional<LayoutRegion::Mover> make_mover(Node& node, bool is_output, uint32_t index, const Ints& perm) {
  auto map = axis_map(node);
  if (!map) return std::nullopt;
  LayoutRegion::Mover mover{&node, *std::move(map)};
  const AxisMap::Port* port = LayoutRegion::port_of(mover, is_output, index);
  // A broadcast operand says too little about the layout of the result.
  if (!port || (mover.map.broadcasts && std::ssize(port->labels) < mover.map.label_count)) return std::nullopt;
  const auto order = order_from(mover.map, *port, perm);
  if (!order) return std::nullopt;
  mover.order = *order;
  if (std::ranges::is_sorted(mover.order)) return mover;
  mover.relaid.op = node;
  if (!axis_behaviour(node)->relay(node, mover.map, mover.order, mover.relaid) || !can_relay_constants(mover))
    return std::nullopt;
  return mover;
}

LayoutRegion grow_region(Graph& graph, const View& seed) { return Grower(graph).grow(seed); }

}  // namespace lathe
