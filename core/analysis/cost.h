// What a model costs to store and to run.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/model.h"

namespace lathe {

// Only products count: convolutions, matrix products, recurrences and attention. A multiply-add is two operations.
struct Flops {
  Dim count = 0;           // In terms of the inputs' dimensions. An If counts as its dearer branch.
  uint64_t uncounted = 0;  // Nodes that are left out, because their sizes are unknown.
  bool has_loops = false;  // Products in the body of a loop count for one trip.
};

// The model must have been inferred.
Flops count_flops(Model& model);

inline constexpr int64_t kMaxTypicalBytes = int64_t{1} << 36;
// The bytes of a tensor, with a typical size for each symbol.
int64_t typical_bytes(const Abstract& value);

struct Weight {
  const Value* value;
  Abstract type;
  uint64_t parameters;  // 0 for int64, bool and string, which hold sizes, indices, masks and labels.
  uint64_t bytes;
};

// The initializers and Constant nodes of all graphs and functions, largest first. The model must have been inferred.
std::vector<Weight> list_weights(const Model& model);

}  // namespace lathe
