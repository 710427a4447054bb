// Nodes that treat every row of a tensor alike do not care how the rows are numbered: [batch, seq, C] serves as well
// as [batch * seq, C]. This finds the connected regions of such nodes.
#pragma once

#include <cstddef>
#include <vector>

#include "rewrite/rewriter.h"

namespace lathe {

// Two ways to number the same rows.
struct Regrouping {
  Dims from;
  Dims to;
  bool has_columns;     // A last axis follows. Without one, each element is a row.
  bool takes_products;  // A product with a matrix counts as work on rows.

  // Whether the value has the axes `from`, and then at most the columns.
  bool fits(const Value& value) const;
  // For a value that fits.
  Dims regrouped(const Value& value) const;
  // Whether the node works row by row, on an output that fits.
  bool suits(const Node& node) const;
  // For a node that suits: whether this input is the same for all rows.
  bool is_shared(const Node& node, size_t input) const;
};

struct RowRegion {
  std::vector<Node*> nodes;  // In order.
  Values entries;            // The rows that come from outside.
  std::vector<Use> exits;    // Where rows that the nodes make are read outside.
};

// The region around a node that suits, within its graph.
RowRegion row_region(Node& start, const Regrouping& rows);

// A copy of a node that suits, for regrouped inputs.
Node& remake_regrouped(const Node& node, Values inputs, const Regrouping& rows, Rewriter& rw);

}  // namespace lathe
