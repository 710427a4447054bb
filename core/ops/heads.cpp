#include "ops/heads.h"

#include <array>
#include <limits>

#include "kernels/arrange.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {

Dims heads_shape(const Inference& call, size_t input, std::string_view heads) {
  if (call.input(input).rank() != 3) return call.shape_of(input, 4);
  const Dims& dims = *call.input(input).shape;
  const int64_t count = count_attribute(call.op, heads);
  return {dims[0], count, dims[1], floor_div(dims[2], count)};
}

Dims cached_shape(const Inference& call, size_t past, Dims fresh) {
  if (!call.has_input(past)) return fresh;
  const Dims cached = call.shape_of(past, 4);
  // The function body has a Concat, which accepts an empty past of any shape.
  if (call.op.domain == kMicrosoft || has_attention_kernel(call.op, call.input(0).dtype)) {
    for (const size_t axis : {0, 1, 3})
      fresh[axis] = call.require_equal(fresh[axis], cached[axis], "the dims of the new and the past heads");
  }
  fresh[2] = cached[2] + fresh[2];
  return fresh;
}

bool has_attention_kernel(const Operation& op, DataType type) {
  return op.opset < 25 && (type == DataType::Float || type == DataType::Float16);
}

double get_masking_bias(const Operation& op, DataType type) {
  return has_attention_kernel(op, type) ? -float_format(type).largest : -std::numeric_limits<double>::infinity();
}

Tensor input_heads(const Evaluation& call, size_t input, std::string_view heads) {
  return split_heads(call.input(input), call.op.integer(heads, 0));
}

Tensor append_to_cache(const Tensor& past, const Tensor& fresh) {
  if (!past) return fresh;
  Ints dims = fresh.dims();
  if (past.rank() == 4) dims[2] = past.dim(2);
  if (past.dims() != dims) fail("a cache of {} cannot take heads of {}", past.dims(), fresh.dims());
  dims[2] += fresh.dim(2);
  return concatenate(std::array{cast(past, DataType::Double), fresh}, 2, std::move(dims));
}

void set_narrowed(Evaluation& call, size_t output, const Tensor& wide) {
  if (output < call.outputs.size()) call.set_output(output, cast(wide, call.output_dtype(output)));
}

void refuse_if(const Evaluation& call, bool is_used, std::string_view feature) {
  if (is_used) fail("{} cannot be run with {}", call.op.op_type, feature);
}

}  // namespace lathe
