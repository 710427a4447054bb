// A value and the Transposes of it are one tensor in several layouts. Each layout is a permutation of the base value.
#pragma once

#include <optional>
#include <vector>

#include "ops/axes.h"

namespace lathe {

// Nothing if the node reverses the axes and their number is not known.
std::optional<Ints> permutation_of(const Node& transpose);

// Whether the node is a Transpose that placement may take away.
bool is_movable_transpose(const Node& node);

struct View {
  Value* base;
  Ints perm;
};

// Looks back through the movable Transposes of `graph`. The value's rank must be known.
View view_of(Value& value, const Graph& graph);

struct ViewFamily {
  struct Member {
    Value* value;
    Ints perm;
  };
  struct Reader {
    Use use;
    size_t member;
  };

  std::vector<Member> members;  // The base, and then the Transposes of it in the graph.
  std::vector<Reader> readers;  // But for those Transposes.
};

ViewFamily family_of(Value& base, const Graph& graph);

// Whether the elements are in the same order in both layouts: only axes of size 1 move.
bool same_element_order(const Dims& base, const Ints& a, const Ints& b);

// How the axes of the node relate, if it is one that could work in another layout.
std::optional<AxisMap> axis_map(const Node& node);

inline Value& value_at(const Node& node, const AxisMap::Port& port) {
  return *(port.is_output ? node.output(port.index) : node.input(port.index));
}

}  // namespace lathe
