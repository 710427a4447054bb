// Ops that fill a tensor by position: with one value, a progression, a diagonal or a triangle.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/common.h"
#include "ops/operands.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Tensor fill_value(const Operation& op) {
  const Tensor* value = op.get<Tensor>("value");
  if (value && value->count() != 1) fail("the value to fill with is {}, not one element", *value);
  return value ? *value : Tensor::scalar(0.0F);
}

void infer_constant_of_shape(Inference& call) {
  call.set_output(0, Abstract::tensor(fill_value(call.op).dtype(), integer_list(call.input(0))));
}

void run_constant_of_shape(Evaluation& call) { call.set_output(0, filled(fill_value(call.op), call.output_dims(0))); }

// The distance is rounded to `dtype`, as in ONNX Runtime.
Dim real_range_count(DataType dtype, double start, double limit, double delta) {
  const double count = std::ceil(to_doubles(scalar_of(dtype, limit - start))[0] / delta);
  if (std::isnan(count) || count > static_cast<double>(kMaxSize)) return {};
  return static_cast<int64_t>(std::max(count, 0.0));
}

void infer_range(Inference& call) {
  const DataType dtype = call.outputs[0].dtype;
  const Dim start = only_element(call.input(0));
  const Dim delta = only_element(call.input(2));
  if (call.input(2).number() == 0.0) fail("the step of a Range cannot be 0");
  Dim distance = only_element(call.input(1)) - start;
  if (is_float(dtype)) {
    const std::array numbers{call.input(0).number(), call.input(1).number(), call.input(2).number()};
    if (numbers[0] && numbers[1] && numbers[2]) {
      const DataType compute_type = bit_width(dtype) == 16 ? call.op.data_type("stash_type", DataType::Float) : dtype;
      return call.set_shape(0, Dims{real_range_count(compute_type, *numbers[0], *numbers[1], *numbers[2])});
    }
    if (!holds_integers(dtype, distance.bounds().low, distance.bounds().high)) distance = Dim();
  }
  const Dim count = maximum(ceil_div(distance, delta), 0);
  call.set_shape(0, Dims{count});
  if (!count.is_constant() || count.value() > kMaxElements) return;
  Dims elements;
  for (int64_t i = 0; i < count.value(); ++i) elements.push_back(start + delta * i);
  call.outputs[0].set_elements(std::move(elements));
}

// As ONNX Runtime and the op's function body do. The rounding errors add up, so `start + i * delta` would differ.
template <class T>
void accumulate_range(Evaluation& call) {
  T next = call.input(0).values<T>()[0];
  const T delta = call.input(2).values<T>()[0];
  for (T& value : call.allocate(0).mutable_values<T>()) value = std::exchange(next, next + delta);
}

void run_range(Evaluation& call) {
  if (call.output_dtype(0) == DataType::Float) return accumulate_range<float>(call);
  if (call.output_dtype(0) == DataType::Double) return accumulate_range<double>(call);
  Tensor wide =
      Tensor::allocate(is_float(call.output_dtype(0)) ? DataType::Double : DataType::Int64, call.output_dims(0));
  const auto fill = [&]<class T>(T start, T delta) {
    T position = 0;
    for (T& value : wide.mutable_values<T>()) value = start + delta * position++;
  };
  if (wide.dtype() == DataType::Double) {
    fill(to_doubles(call.input(0))[0], to_doubles(call.input(2))[0]);
  } else {
    fill(to_integers(call.input(0))[0], to_integers(call.input(2))[0]);
  }
  call.set_output(0, cast(wide, call.output_dtype(0)));
}

void infer_eye_like(Inference& call) {
  call.set_output(0, Abstract::tensor(call.op.data_type("dtype", call.input(0).dtype), call.shape_of(0, 2)));
}

void run_eye_like(Evaluation& call) {
  const Tensor one = scalar_of(call.output_dtype(0), 1);
  Tensor eye = Tensor::zeros(one.dtype(), call.output_dims(0));
  const int64_t shift = std::clamp(call.op.integer("k"), -eye.dim(0), eye.dim(1));
  for (int64_t row = std::max<int64_t>(-shift, 0); row < eye.dim(0) && row + shift < eye.dim(1); ++row) {
    copy_elements(one, 0, eye, row * eye.dim(1) + row + shift, 1);
  }
  call.set_output(0, eye);
}

void infer_one_hot(Inference& call) {
  const Abstract& given = call.input(1);
  const Dim depth = given.number() ? to_integers(given.constant)[0] : only_element(given);
  if (depth.bounds().high < 1) fail("the depth must be at least 1");
  call.set_shape(0, with_new_axis(call.input(0).shape, call.op.integer("axis"), depth));
}

void run_one_hot(Evaluation& call) {
  const Tensor& values = call.input(2);
  if (values.dims() != Ints{2}) fail("the values must be a pair, not {}", values);
  Tensor result = filled(values, call.output_dims(0));
  const int64_t axis = normalize_axis(call.op.integer("axis"), result.rank());
  const int64_t depth = result.dim(axis);
  const int64_t run = count_from(result, axis + 1);
  const Ints indices = to_integers(call.input(0));
  const int64_t least = call.input(0).dtype() == DataType::Uint64 ? 0 : -depth;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] < least || indices[i] >= depth) continue;
    copy_elements(values, 1, result, (i / run * depth + checked_index(indices[i], depth)) * run + i % run, 1);
  }
  call.set_output(0, result);
}

void run_trilu(Evaluation& call) {
  const Tensor& data = call.input(0);
  if (data.rank() < 2) fail("{} holds no matrices", data);
  if (call.has_input(1) && call.input(1).count() != 1) fail("k is {}, not a scalar", call.input(1));
  const int64_t rows = data.dim(data.rank() - 2);
  const int64_t columns = data.dim(data.rank() - 1);
  const int64_t shift = call.has_input(1) ? std::clamp(to_integers(call.input(1))[0], -rows, columns) : 0;
  const bool is_upper = call.op.flag("upper");
  Tensor result = Tensor::zeros(data.dtype(), data.dims());
  for (int64_t row = 0; row * columns < data.count(); ++row) {
    const int64_t edge = std::clamp<int64_t>(row % rows + shift + (is_upper ? 0 : 1), 0, columns);
    const int64_t first = row * columns + (is_upper ? edge : 0);
    copy_elements(data, first, result, first, is_upper ? columns - edge : edge);
  }
  call.set_output(0, result);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "ConstantOfShape", .infer = infer_constant_of_shape, .kernel = run_constant_of_shape},
    {.name = "Range", .infer = infer_range, .kernel = run_range, .precision = Precision::Sensitive},
    {.name = "EyeLike", .infer = infer_eye_like, .kernel = run_eye_like},
    {.name = "OneHot", .infer = infer_one_hot, .kernel = run_one_hot, .moves = {0b100}},
    {.name = "Trilu", .infer = same_shape_as_input, .kernel = run_trilu},
});

}  // namespace

OpFamily fill_ops() { return kOps; }

}  // namespace lathe
