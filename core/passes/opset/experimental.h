// Converts ONNX's former experimental ops, such as ImageScaler, to standard ones.
#pragma once

#include "passes/opset/steps.h"

namespace lathe {

inline constexpr int kFirstOpsetWithoutExperimentalOps = 10;

// If the node is such an op and the target opset lacks it, rewrites it in the target's form and returns true.
bool convert_experimental_op(const NodeUpgrade& up);

}  // namespace lathe
