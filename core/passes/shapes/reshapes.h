// Giving a tensor another shape with one node.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/rewriter.h"

namespace lathe {

inline constexpr std::string_view kReshapingOps = "Reshape|Flatten|Squeeze|Unsqueeze";

// Up to this opset ONNX Runtime fuses a whole attention block, if it is spelled as exporters do.
inline constexpr int kLastFusedAttentionOpset = 12;

inline bool is_reshaping(const Node* node) { return node && node->def && node->def->only_reshapes; }

// `x` itself or a new node without computed inputs, which has shape `to` for all values of the symbols. Null if
// there is none. The two shapes must have the same number of elements.
Value* reshape_to(Value& x, const Dims& to, Rewriter& rw);

// What `reshape` makes, but from `x`, which has as many elements as its input. It may read the same computed target.
Value* reshape_like(Value& x, const Node& reshape, Rewriter& rw);

// Neighbouring axes of one shape that hold the same elements as neighbouring axes of another.
struct AxisGroup {
  Ints from;
  Ints to;
};

// The finest such groups, in order. Nothing if the sizes do not provably line up.
std::optional<std::vector<AxisGroup>> group_axes(const Dims& from, const Dims& to);

}  // namespace lathe
