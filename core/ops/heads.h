// What the records of the attention ops share. Heads are [batch, heads, length, head size].
#pragma once

#include <string_view>

#include "kernels/attention.h"
#include "ops/op.h"

namespace lathe {

// The shape of an input as heads. With three axes, it has as many as the attribute `heads` says.
Dims heads_shape(const Inference& call, size_t input, std::string_view heads);
// That of new keys or values behind those of the optional input `past`.
Dims cached_shape(const Inference& call, size_t past, Dims fresh);

// Whether ONNX Runtime runs the standard's Attention on `type` with a kernel, and not as its function body. The kernel
// checks more dims, and takes the lowest finite bias for a mask.
bool has_attention_kernel(const Operation& op, DataType type);
// The bias at or below which the standard's Attention takes a key as masked.
double get_masking_bias(const Operation& op, DataType type);

// An input as heads in double.
Tensor input_heads(const Evaluation& call, size_t input, std::string_view heads);
// New keys or values behind those of `past`, which may be no tensor.
Tensor append_to_cache(const Tensor& past, const Tensor& fresh);
// No tensor if the input is omitted.
inline Tensor optional_input(const Evaluation& call, size_t i) { return call.has_input(i) ? call.input(i) : Tensor(); }
// Narrows `wide` to the type of an output, if the node has it.
void set_narrowed(Evaluation& call, size_t output, const Tensor& wide);

// The shape of the scores of these queries and keys.
inline Ints scores_shape(const Tensor& q, const Tensor& k) { return {q.dim(0), q.dim(1), q.dim(2), k.dim(2)}; }

// An `Error` that names the feature if it is used.
void refuse_if(const Evaluation& call, bool is_used, std::string_view feature);

}  // namespace lathe
