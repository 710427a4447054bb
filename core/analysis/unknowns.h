// Why shapes are unknown: each is traced to the first node that lost it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/infer.h"

namespace lathe {

struct ShapeLoss {
  enum class Kind : uint8_t { Input, UnknownOp, Conflict, Data, Operand, Branches, Loop, Function, Inexact };

  Kind kind;
  std::string place;                 // The node or the input, as messages name it.
  std::string reason;                // Safe to print.
  std::vector<const Value*> values;  // Those whose shapes are unknown because of it.
};

// Such as `unknown-op`.
std::string_view to_string(ShapeLoss::Kind kind);

// For the values of `graph` and of its subgraphs, as `analyzer` has just inferred them, in the order of the nodes.
std::vector<ShapeLoss> trace_unknown_shapes(const Graph& graph, const Analyzer& analyzer);

}  // namespace lathe
