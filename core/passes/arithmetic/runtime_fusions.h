// The spelled-out forms that runtimes fuse when they load a model. Passes turn them into standard ops where the opset
// has those, and otherwise leave them whole: a graph with one of them broken is smaller, but slower.
#pragma once

#include "rewrite/pattern.h"
#include "rewrite/rewriter.h"

namespace lathe {

// The relative error with which a model may spell a constant such as the root of 2.
double rounding_tolerance(DataType type);

// Throws an `Error` that says why, unless the op `name` on `x` can take the place of the nodes from `x` to `y`.
void require_fusable(std::string_view name, const Value& x, const Value& y, Rewriter& rw);

// Each of these binds its input as "x".

// x/2 * (1 + Erf(x/sqrt 2)), or its approximation, which binds "tanh".
const Pattern& spelled_gelu();
// Division by the root of the mean square, which binds "mean_square" and "epsilon". If the mean is taken off first,
// that is bound as "mean".
const Pattern& spelled_normalization();
// A layer normalization as TensorFlow and Keras write it, `x * f + (bias - mean * f)`. It also binds "scale" and
// "bias".
Pattern distributed_normalization();

// Whether the node, a product or a sum with a constant, is the tail of something that runtimes fuse.
bool ends_runtime_fusion(const Node& node);

// Whether the node reads a DequantizeLinear, so that runtimes may run it on integers.
bool reads_quantized(const Node& node);

}  // namespace lathe
