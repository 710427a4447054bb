// ONNX's former experimental ops on images, as ONNX Runtime runs them up to opset 9.
#include <algorithm>
#include <array>

#include "kernels/arrange.h"
#include "ops/common.h"
#include "ops/composite.h"
#include "ops/evaluate.h"
#include "ops/kernel_support.h"
#include "ops/registry.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void run_image_scaler(Evaluation& call) {
  const Tensor& x = call.input(0);
  Doubles y = to_doubles(x);
  multiply_per_channel(y, Doubles{call.op.number("scale")}, 1);
  if (const auto* bias = call.op.get<std::vector<float>>("bias"); bias && !bias->empty()) {
    if (std::ssize(*bias) != x.dim(1))
      fail("bias has {} elements, but the input has {} channels", bias->size(), x.dim(1));
    add_per_channel(y, Doubles(bias->begin(), bias->end()), count_from(x, 2));
  }
  call.set_doubles(0, y);
}

// `border` is left, top, right, bottom. `scale` is the output's height and width, and overrides the last two.
void infer_crop(Inference& call) {
  const Ints border = call.op.integers("border"), size = call.op.integers("scale");
  if (border.size() != 4 || std::ranges::min(border) < 0 || std::ranges::max(border) > kMaxSize)
    fail("border cannot be {}", border);
  if (!size.empty() && (size.size() != 2 || std::ranges::max(size) > kMaxSize)) fail("scale cannot be {}", size);
  Dims dims = call.shape_of(0, 4);
  for (const size_t i : {0, 1}) dims[2 + i] = size.empty() ? dims[2 + i] - (border[1 - i] + border[3 - i]) : size[i];
  call.set_shape(0, std::move(dims));
}

void run_crop(Evaluation& call) {
  const Ints border = call.op.integers("border"), dims = call.output_dims(0);
  Tensor y = call.input(0);
  for (const int64_t axis : {2, 3}) {
    const int64_t start = border[3 - axis];
    if (start + dims[axis] > y.dim(axis)) fail("border {} and scale exceed the input {}", border, call.input(0));
    y = slice_along(y, axis, start, dims[axis]);
  }
  call.set_output(0, y);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "ImageScaler",
     .infer = [](Inference& call) { call.set_shape(0, call.shape_of(0, 4)); },
     .kernel = unless_empty<run_image_scaler>,
     .precision = Precision::Sensitive},
    {.name = "Crop", .infer = infer_crop, .kernel = run_crop},
    {.name = "DynamicSlice",
     .infer = [](Inference& call) { call.set_output(0, infer(make_operation("Slice"), call.inputs, 1, call.host)[0]); },
     .kernel = [](Evaluation& call) { call.set_output(0, lathe::apply("Slice", get_inputs(call, 0, 4))); }},
});

}  // namespace

OpFamily experimental_ops() { return kOps; }

}  // namespace lathe
