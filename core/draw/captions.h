// The words of a drawing: shapes, contents and attributes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draw/drawing.h"

namespace lathe::draw {

// How much to say of numbers.
struct Detail {
  size_t items;
  int digits;
  bool names_extremes;  // The ends of int64, which mean "to the end" in a Slice, are `min` and `max`.
};

inline constexpr Detail kBrief{8, 4, true};
inline constexpr Detail kFull{64, 7, false};

// Whether the value is shown as a row of each node that reads it, and has no edge.
bool is_shown_inside(const Value& value);

// The node's constant inputs, and the few attributes that tell most.
std::vector<Row> rows_of(const Node& node);

// Such as `batch×3`, `float16 batch×3` or `= [batch, 3]`. Empty if nothing is known.
std::string edge_caption(const Abstract& value, bool with_type);

// What the op calls its input, such as `W`. Empty if the op is unknown.
std::string input_role(const Node& node, size_t index);

// Such as `0.5` or `[batch, 3]`, if the elements are known and few enough.
std::optional<std::string> contents_text(const Abstract& value, Detail detail);

// Long lists are cut short.
std::string attribute_text(const Node& node, const Attribute& attribute, Detail detail);

}  // namespace lathe::draw
