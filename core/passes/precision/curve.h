// An elementwise node as a function of one number. Its kernel tells how it behaves, so no op is named.
#pragma once

#include <optional>
#include <vector>

#include "passes/precision/range.h"

namespace lathe::precision {

class Curve {
 public:
  // Nothing unless the node is elementwise on floats, and all its inputs but one value are single numbers.
  static std::optional<Curve> of(const Node& node);

  const Value& argument() const { return *argument_; }
  // The range of the result. The function is taken to turn only near 0.
  Range image(const Range& domain) const;
  // Whether it is infinite at 0, so that an argument which underflows ruins the result.
  bool has_pole() const;
  // Whether the result is the same for all arguments beyond `size`, infinity included.
  bool is_flat_beyond(double size) const;

 private:
  Curve(const Node& node, const Value& argument) : node_(&node), argument_(&argument) {}

  std::vector<double> at(const std::vector<double>& points) const;

  const Node* node_;
  const Value* argument_;
};

}  // namespace lathe::precision
