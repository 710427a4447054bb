// Ops that make axes longer or shorter: joining, cutting and padding.
#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/parameters.h"
#include "ops/shapes.h"

namespace lathe {
namespace {

void infer_concat(Inference& call) {
  call.set_shape(0, concatenated_shape(call, call.inputs, call.op.integer("axis")));
}

void run_concat(Evaluation& call) {
  std::vector<Tensor> parts;
  parts.reserve(call.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) parts.push_back(call.input(i));
  const Ints dims = call.output_dims(0);
  call.set_output(0, concatenate(parts, normalize_axis(call.op.integer("axis"), std::ssize(dims)), dims));
}

void infer_split(Inference& call) {
  const Abstract& data = call.input(0);
  const int64_t axis = call.op.integer("axis");
  const Dims sizes = split_sizes(call);
  const Dim total = std::accumulate(sizes.begin(), sizes.end(), Dim(0));
  if (data.dim(axis).is_constant() && total.is_known())
    call.require_equal(data.dim(axis), total, "the axis and its parts");
  for (size_t i = 0; i < sizes.size(); ++i) call.set_shape(i, with_size(data.shape, axis, sizes[i]));
}

void run_split(Evaluation& call) {
  const Tensor& data = call.input(0);
  const int64_t axis = normalize_axis(call.op.integer("axis"), data.rank());
  int64_t first = 0;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const int64_t size = call.output_dims(i)[axis];
    if (size > data.dim(axis) - first) fail("the parts are longer than the axis of {}", data.dim(axis));
    call.set_output(i, slice_along(data, axis, first, size));
    first += size;
  }
}

void infer_slice(Inference& call) {
  const auto axes = slice_axes(call);
  if (!axes) return call.set_shape(0, same_rank(call.input(0)));
  Dims shape = *call.input(0).shape;
  for (const SliceAxis& slice : *axes) {
    const Dim count = slice_range(slice, shape[slice.axis]).count;
    shape[slice.axis] = count.is_known() ? count : fresh_size_up_to(call, shape[slice.axis]);
  }
  call.set_shape(0, std::move(shape));
}

void run_slice(Evaluation& call) {
  const Tensor& data = call.input(0);
  const Ints dims = call.output_dims(0);
  const auto axes = slice_axes(call);
  Strided from{0, strides_of(data.dims())};
  for (const SliceAxis& slice : *axes) {
    if (dims[slice.axis] == 0) continue;
    const SliceRange range = slice_range(slice, data.dim(slice.axis));
    from.offset += range.first.value() * from.strides[slice.axis];
    if (dims[slice.axis] > 1) from.strides[slice.axis] *= range.step.value();
  }
  call.set_output(0, read_strided(data, from, dims));
}

void infer_pad(Inference& call) {
  const auto amounts = pad_amounts(call);
  if (!amounts) return call.set_shape(0, same_rank(call.input(0)));
  Dims shape = *call.input(0).shape;
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = shape[i] + ((*amounts)[i] + (*amounts)[i + shape.size()]);
  call.set_shape(0, std::move(shape));
}

void run_pad(Evaluation& call) {
  const Ints dims = call.output_dims(0);
  const Ints amounts = *to_constants(*pad_amounts(call));
  const std::string_view mode = call.op.text("mode");
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap")
    fail("there is no mode {}", quote(mode));
  Tensor data = call.input(0);
  if (mode == "constant" || element_count(dims) == 0)
    return call.set_output(0, place(data, amounts, pad_value(call), dims));
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t before = amounts[axis];
    const int64_t after = amounts[axis + data.rank()];
    if (before != 0 || after != 0) data = take(data, axis, padded_positions(mode, data.dim(axis), before, after));
  }
  call.set_output(0, data);
}

void infer_center_crop_pad(Inference& call) {
  Shape shape = call.input(0).shape;
  const Ints given = call.op.integers("axes");
  const auto listed = integer_list(call.input(1));
  if (!shape) return call.set_shape(0, given.empty() ? listed : std::nullopt);
  const size_t count = given.empty() ? shape->size() : given.size();
  const Dims sizes = listed.value_or(Dims(count));
  if (sizes.size() != count) fail("{} sizes are given for {} axes", sizes.size(), count);
  const Ints axes = axes_or_leading(given, count, std::ssize(*shape));
  for (size_t i = 0; i < count; ++i) (*shape)[axes[i]] = sizes[i];
  call.set_shape(0, std::move(shape));
}

void run_center_crop_pad(Evaluation& call) {
  const Tensor& data = call.input(0);
  const Ints dims = call.output_dims(0);
  Ints offsets(dims.size());
  for (int64_t axis = 0; axis < data.rank(); ++axis) offsets[axis] = (dims[axis] - data.dim(axis)) / 2;
  call.set_output(0, place(data, offsets, Tensor::zeros(data.dtype(), {}), dims));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Concat", .infer = infer_concat, .kernel = run_concat, .moves = kAllInputs, .axes = &axes::kAllAlongAxis},
    {.name = "Split", .infer = infer_split, .kernel = run_split, .moves = kFirstInput, .axes = &axes::kAlongAxis},
    {.name = "Slice", .infer = infer_slice, .kernel = run_slice, .moves = kFirstInput, .axes = &axes::kSlice},
    {.name = "Pad", .infer = infer_pad, .kernel = run_pad, .axes = &axes::kPad},
    {.name = "CenterCropPad", .infer = infer_center_crop_pad, .kernel = run_center_crop_pad},
});

}  // namespace

OpFamily slicing_ops() { return kOps; }

}  // namespace lathe
