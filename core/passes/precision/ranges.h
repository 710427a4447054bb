// The range of each floating-point value of the main graph and its subgraphs.
#pragma once

#include <vector>

#include "passes/precision/calibrate.h"
#include "passes/precision/range.h"

namespace lathe::precision {

class Ranges {
 public:
  // What was measured takes the place of what would be assumed.
  Ranges(const Graph& graph, const Measurements& measured);

  const Range& operator[](const Value& value) const { return ranges_[value.id()]; }

 private:
  void visit(const Graph& graph);
  void visit_subgraphs(const Node& node);
  void settle(const Value& value, Range range);

  const Measurements& measured_;
  std::vector<Range> ranges_;
};

}  // namespace lathe::precision
