// The nodes that could all switch to one layout, found by spreading that layout from a value.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "passes/layout/views.h"

namespace lathe {

struct LayoutRegion {
  // A node whose layout would change.
  struct Mover {
    Node* node;
    AxisMap map;
    Ints order;
    Relaid relaid;
    bool moves = false;  // The decision.
  };

  struct Tensor {
    ViewFamily family;
    Ints target;  // The region's layout, as a permutation of the base.

    Value& base() const { return *family.members[0].value; }
  };

  const Mover* mover_of(const Node* node) const;
  // The port by which a mover reads or makes a value, unless the value is one of its parameters.
  static const AxisMap::Port* port_of(const Mover& mover, bool is_output, uint32_t index);

  Graph* graph = nullptr;
  std::deque<Mover> movers;
  std::deque<Tensor> tensors;
  std::unordered_map<const Node*, size_t> mover_places;
  size_t size = 0;  // The uses that were looked at.
};

// Whether an input is a constant that a mover can have a copy of in any layout, without the file growing.
bool is_free_constant(const Value& value);

// The node as it would work with this permutation of one of its inputs or outputs, if it can.
std::optional<LayoutRegion::Mover> make_mover(Node& node, bool is_output, uint32_t index, const Ints& perm);

LayoutRegion grow_region(Graph& graph, const View& seed);

}  // namespace lathe
