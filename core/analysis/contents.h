// Following the contents of small tensors, for every op alike, by running its kernel.
#pragma once

#include <span>

#include "ir/graph.h"

namespace lathe {

// Inference runs a kernel only if no input or output has more elements than this.
inline constexpr int64_t kMaxEvaluated = 1024;

// Adds to `outputs`, as the op's rule inferred them, the contents that follow from those of `inputs`.
void follow_contents(const Node& node, std::span<const Abstract* const> inputs, std::span<Abstract> outputs);

// Whether the node computes on float16 elements. ONNX Runtime's CPU provider keeps float32 between two such nodes, and
// other runtimes round.
bool is_float16_arithmetic(const Node& node);

}  // namespace lathe
