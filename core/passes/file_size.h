// Estimates of what things take in a file, with which passes keep the promise that it grows by 1% at most.
#pragma once

#include <cstdint>

#include "ir/model.h"

namespace lathe {

// The value must be a tensor with a static shape.
int64_t bytes_as_constant(const Value& value);
// Without the node's subgraphs.
int64_t bytes_in_file(const Node& node);
// With them, and with the weights.
int64_t bytes_in_file(const Graph& graph);

// The 1%, or 2 kB if that is more, in shares. Each is spent on all of its candidates or on none: taking as many as fit
// would leave the next run more to take, and the file would grow without end.
struct AllowedGrowth {
  int64_t for_small_constants;
  int64_t for_large_constants;
  int64_t for_functions;
};

AllowedGrowth allowed_growth(const Model& model);

}  // namespace lathe
