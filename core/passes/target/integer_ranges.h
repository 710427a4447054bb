// Bounds on the elements of integer tensors, which hold for every input.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"

namespace lathe {

class IntegerRanges {
 public:
  // Of the values in `root` and its subgraphs, which have been inferred.
  explicit IntegerRanges(const Graph& root);

  // Bounds that follow from how the value is made, and which its type holds: so nothing has wrapped around.
  std::optional<Bounds> proven(const Value& value) const;
  // Those, or else the bounds of a type of up to 32 bits.
  std::optional<Bounds> of(const Value& value) const;

 private:
  std::optional<Bounds> derive(const Node& node, size_t output) const;
  std::optional<Bounds> arithmetic(const Node& node) const;
  std::optional<Bounds> hull_of_inputs(const Node& node, size_t output) const;

  std::vector<std::optional<Bounds>> by_id_;
};

}  // namespace lathe
