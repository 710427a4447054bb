// Running chosen nodes in another element type, with Casts on the border.
//
//   before:  a = Relu(x)        after:  h = Cast<to = float16>(x)
//            y = Add(a, w)              a = Relu(h)
//                                       s = Add(a, w as float16)
//                                       y = Cast<to = float>(s)
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "rewrite/rewriter.h"

namespace lathe {

// The inputs and outputs of a node that its schema binds to one type variable.
struct TypeGroup {
  // Whether the schema lets the group have this type.
  bool allows(DataType other) const { return (types >> static_cast<unsigned>(other) & 1) != 0; }

  std::vector<uint32_t> inputs;  // Positions. Omitted inputs and outputs are in no group.
  std::vector<uint32_t> outputs;
  DataType type = DataType::Undefined;  // As it is now.
  uint32_t types = 0;
  // For a group of outputs alone, the attribute that sets their type, such as a Cast's `to`.
  std::string_view attribute;
};

// Each input and output is in one group, and groups are in the order of their first members, inputs first. Empty for
// a node that cannot be rebuilt: one that is unknown or kept, has subgraphs, or touches anything but typed tensors.
std::vector<TypeGroup> type_groups(const Node& node);

struct Retyping {
  Node* node;
  TypeGroup group;
  DataType type;
  // Inputs of the group that must first wrap or round to their old type, if they are now computed in another.
  std::vector<uint32_t> via_old_type;
};

// An edit, for `Rewriter::attempt`. The changes are in the order of `for_each_node`, those of one node next to each
// other, and may lie in several graphs. Other nodes read the types that they did. A value is cast once to each type
// that is needed, straight from the type that it is now computed in, and constants are converted lazily instead.
Outcome retype(std::span<const Retyping> changes, Rewriter& rw);

// Whether `retype` converts the value itself, with no Cast.
bool converts_in_place(const Value& value);

Value& make_cast(Value& value, DataType type, Rewriter& rw);

}  // namespace lathe
