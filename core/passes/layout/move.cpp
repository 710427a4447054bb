// Each mover is made anew in its layout, beside the old one. Then the readers that stay are given their layout of
// each tensor, and the old nodes are left without readers.
#include "passes/layout/move.h"

#include <algorithm>
#include <unordered_map>

#include "kernels/strided.h"

namespace lathe {
namespace {

using Mover = LayoutRegion::Mover;

class Builder {
 public:
  Builder(const LayoutRegion& region, Rewriter& rw) : region_(region), rw_(rw) {}

  Outcome build() {
    std::vector<const Mover*> movers;
    for (const Mover& mover : region_.movers) {
      if (mover.moves) movers.push_back(&mover);
    }
    std::ranges::sort(movers, [](const Mover* a, const Mover* b) { return a->node->precedes(*b->node); });
    for (const Mover* mover : movers) move(*mover);
    for (const LayoutRegion::Tensor& tensor : region_.tensors) serve_stayers(tensor);
    // `replace` leaves new nodes alone, and one that read an old value would keep the old nodes alive.
    const std::unordered_map<const Value*, Value*> equals(replacements_.begin(), replacements_.end());
    for (const Use use : carried_) {
      const auto equal = equals.find(use.node->input(use.index));
      if (equal != equals.end()) use.node->set_input(use.index, equal->second);
    }
    Outcome outcome = Outcome::Declined;
    // A mover that nothing read has nothing to replace, and would keep the old layout alive.
    std::erase_if(movers, [](const Mover* mover) { return !is_dead(*mover->node); });
    for (const Mover* mover : movers) outcome = rw_.erase(*mover->node);
    for (const auto& [old, equal] : replacements_) {
      if (rw_.replace(*old, *equal) == Outcome::Rewritten) outcome = Outcome::Rewritten;
    }
    return outcome;
  }

 private:
  // The layouts of a tensor that exist so far, the first being its producer's.
  using Layouts = std::vector<std::pair<Ints, Value*>>;

  Value& in_layout(Value& base, const Ints& perm) {
    Layouts& layouts = layouts_[&base];
    if (layouts.empty()) layouts.emplace_back(view_of(base, *region_.graph).perm, &base);
    if (const auto found = std::ranges::find(layouts, perm, &Layouts::value_type::first); found != layouts.end())
      return *found->second;
    // Right behind the producer, it comes before every reader.
    Value& source = *layouts[0].second;
    const bool is_made_here = source.producer() && &source.graph() == region_.graph;
    rw_.insert_before(is_made_here ? source.producer()->next() : region_.graph->returns().next());
    Value& view = rw_.make("Transpose", {&source}, {{"perm", permuted(inverse(layouts[0].first), perm)}});
    return *layouts.emplace_back(perm, &view).second;
  }

  // The axes of size 1 that a broadcast operand needs so as to line up in the new layout.
  static Ints missing_axes(const Mover& mover, const AxisMap::Port& port) {
    Ints axes;
    int64_t rank = 0;
    for (const int64_t label : mover.order) {
      const bool is_present = std::ranges::contains(port.labels, label);
      if (!is_present && rank > 0) axes.push_back(rank);
      if (is_present || rank > 0) ++rank;
    }
    return mover.map.broadcasts ? axes : Ints();
  }

  Value& constant_operand(Value& value, const Ints& perm, const Ints& new_axes) {
    const Tensor& tensor = value.abstract.constant;
    Ints dims = permuted(tensor.dims(), perm);
    for (const int64_t axis : new_axes) dims.insert(dims.begin() + axis, 1);
    Ints unmoved = perm;
    std::ranges::sort(unmoved);
    const bool only_reshapes = same_element_order(*value.shape(), unmoved, perm);
    if (only_reshapes && dims == tensor.dims()) return value;
    if (!is_free_constant(value)) return rw_.make("Reshape", {&value, &rw_.constant(Tensor::list(dims))});
    return rw_.constant((only_reshapes ? tensor : lazy_transpose(tensor, perm)).reshaped(dims), value.name);
  }

  Value& operand(const Mover& mover, const AxisMap::Port& port) {
    Value& value = value_at(*mover.node, port);
    const Ints perm = port_perm(port, mover.order);
    const Ints new_axes = missing_axes(mover, port);
    rw_.insert_before(*mover.node);
    if (value.abstract.constant) return constant_operand(value, perm, new_axes);
    const View view = view_of(value, *region_.graph);
    Value& moved = in_layout(*view.base, permuted(view.perm, perm));
    rw_.insert_before(*mover.node);
    return new_axes.empty() ? moved : rw_.make_with_list("Unsqueeze", {&moved}, "axes", new_axes);
  }

  void move(const Mover& mover) {
    Node& old = *mover.node;
    Values inputs = old.inputs();
    for (const AxisMap::Port& port : mover.map.ports) {
      if (!port.is_output) inputs[port.index] = &operand(mover, port);
    }
    rw_.insert_before(old);
    for (const auto& [index, tensor] : mover.relaid.constants) {
      inputs.resize(std::max<size_t>(inputs.size(), index + 1));
      inputs[index] = &rw_.constant(tensor);
    }
    Node& node = rw_.make_node(mover.relaid.op, inputs, old.outputs().size());
    rw_.succeed(old, node);
    for (uint32_t i = 0; i < node.inputs().size(); ++i) {
      if (!LayoutRegion::port_of(mover, false, i)) carried_.push_back({&node, i});
    }
    if (const auto& picks = mover.relaid.picks) {
      replacements_.emplace_back(old.output(),
                                 &rw_.make("Gather", {node.output(), &rw_.constant(Tensor::list(*picks))}));
    }
    for (const AxisMap::Port& port : mover.map.ports) {
      if (port.is_output) layouts_[old.output(port.index)] = {{port_perm(port, mover.order), node.output(port.index)}};
    }
  }

  void serve_stayers(const LayoutRegion::Tensor& tensor) {
    if (!layouts_.contains(&tensor.base())) return;
    std::vector<bool> is_read(tensor.family.members.size());
    for (const ViewFamily::Reader& reader : tensor.family.readers) {
      const Mover* mover = region_.mover_of(reader.use.node);
      if (!mover || !mover->moves || !LayoutRegion::port_of(*mover, false, reader.use.index))
        is_read[reader.member] = true;
    }
    // From the back, so that a Transpose is replaced before the one that it reads.
    for (size_t i = is_read.size(); i-- > 0;) {
      const auto& [member, perm] = tensor.family.members[i];
      if (is_read[i]) replacements_.emplace_back(member, &in_layout(tensor.base(), perm));
    }
  }

  const LayoutRegion& region_;
  Rewriter& rw_;
  std::unordered_map<const Value*, Layouts> layouts_;
  std::vector<std::pair<Value*, Value*>> replacements_;
  std::vector<Use> carried_;  // The inputs of new nodes that have no layout, such as the bounds of a Slice.
};

}  // namespace

Outcome move_region(const LayoutRegion& region, Rewriter& rw) { return Builder(region, rw).build(); }

}  // namespace lathe
