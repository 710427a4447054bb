// Makes the readers of constants with the same type, shape and bits read one of them.
//
// A weight is read only if another has its type and shape, and then only a sample, unless the samples agree too.
#include <algorithm>
#include <unordered_map>

#include "rewrite/pass.h"
#include "support/hash.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "merge-equal-constants";
// Weights that differ although their samples agree are compared with at most this many others.
constexpr size_t kMaxRivals = 16;
// Runtimes infer shapes within a subgraph only from its own constants, so small ones stay there.
constexpr uint64_t kSharedAcrossGraphsFrom = 256;

uint64_t shape_hash(const Tensor& tensor) {
  uint64_t hash = static_cast<uint64_t>(tensor.dtype());
  for (const int64_t dim : tensor.dims()) hash = mix(hash, static_cast<uint64_t>(dim));
  return hash;
}

// Recipes are not run to be compared: equal ones come from equal nodes, which are merged before they are folded.
Values candidates(const Rewriter& rw) {
  Values constants;
  std::unordered_map<uint64_t, size_t> counts;
  for (const Graph* graph : rw.graphs()) {
    for (Value* value : graph->initializers()) {
      if (!value->is_constant() || value->kept || value->uses().empty() || value->initializer.has_recipe()) continue;
      constants.push_back(value);
      ++counts[shape_hash(value->initializer)];
    }
  }
  std::erase_if(constants, [&](const Value* value) { return counts[shape_hash(value->initializer)] < 2; });
  return constants;
}

void run(Rewriter& rw) {
  std::unordered_map<uint64_t, Values> seen;
  for (Value* value : candidates(rw)) {
    if (value->is_output()) continue;
    const Tensor& tensor = value->initializer;
    const bool is_local = tensor.stored_size() < kSharedAcrossGraphsFrom;
    Values& rivals = seen[mix(sample_hash(tensor), is_local ? value->graph().returns().id() + 1 : 0)];
    const auto equal = std::ranges::find_if(rivals, [&](const Value* rival) {
      return rival->graph().encloses(value->graph()) && same_bits(rival->initializer, tensor);
    });
    if (equal != rivals.end()) {
      rw.attempt(kName, value->graph().returns(), [&] { return rw.replace(*value, **equal); });
    } else if (rivals.size() < kMaxRivals) {
      rivals.push_back(value);
    }
  }
}

}  // namespace

Pass merge_equal_constants() {
  return {.name = std::string(kName), .summary = "Stores equal weights and constants once", .run = run};
}

}  // namespace lathe
