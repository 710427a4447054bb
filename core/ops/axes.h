// How an op's axes follow a Transpose: the behaviours that op records name.
//
// A node has a number of labels, and each axis of its data inputs and outputs belongs to one. A layout is an order of
// the labels; it puts the axes of each input and output in the order of theirs.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace lathe {

struct AxisMap {
  struct Port {
    bool is_output;
    uint32_t index;
    Ints labels;  // By axis.
  };

  int64_t label_count = 0;
  std::vector<Port> ports;
  // Inputs of lower rank line up with the last axes, so another layout may have to add axes to them.
  bool broadcasts = false;
};

// The node in another layout.
struct Relaid {
  Operation op;
  std::vector<std::pair<uint32_t, Tensor>> constants;  // Inputs that change, by position.
  std::optional<Ints> picks;  // For an op that lists sizes: the elements of the new output that make the old one.
  bool is_slower = false;     // Runtimes would transpose within the op.
};

struct AxisBehaviour {
  // Nothing if too little is known of the node. Not given nodes whose data have unknown ranks.
  std::optional<AxisMap> (*map)(const Node&);
  // Edits `relaid`, which starts as a copy, for the layout in which label `order[i]` comes i-th. False if the op
  // cannot work in it.
  bool (*relay)(const Node&, const AxisMap&, const Ints& order, Relaid& relaid);
};

// The permutation that a layout applies to a port.
Ints port_perm(const AxisMap::Port& port, const Ints& order);
Ints inverse(const Ints& perm);

// The behaviour of the node's op. Elementwise ops have theirs without naming it.
const AxisBehaviour* axis_behaviour(const Node& node);

namespace axes {

extern const AxisBehaviour kAlongAxis;      // The first input and the outputs; the attribute `axis`.
extern const AxisBehaviour kAllAlongAxis;   // Every input and output; the attribute `axis`.
extern const AxisBehaviour kAlongLastAxis;  // As `kAlongAxis`, and fastest along the last one.
extern const AxisBehaviour kTopK;           // As `kAlongAxis`, but no axis that may be empty moves before `axis`.
extern const AxisBehaviour kAlongAxisInput;
extern const AxisBehaviour kFromAxisOn;  // Treats the axes from `axis` on as one block.
extern const AxisBehaviour kQuantized;
extern const AxisBehaviour kReduce;
extern const AxisBehaviour kArgReduce;
extern const AxisBehaviour kSqueeze;
extern const AxisBehaviour kUnsqueeze;
extern const AxisBehaviour kGather;
extern const AxisBehaviour kReshape;
extern const AxisBehaviour kShape;
extern const AxisBehaviour kSlice;
extern const AxisBehaviour kPad;
extern const AxisBehaviour kPerAxisInput;  // The second input has a number for each axis.
extern const AxisBehaviour kResize;

}  // namespace axes
}  // namespace lathe
