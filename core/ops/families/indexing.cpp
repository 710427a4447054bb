// Ops that read or write the elements that a tensor of indices names.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/axes.h"
#include "ops/common.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_gather(Inference& call) {
  const Shape& indices = call.input(1).shape;
  Shape shape = call.input(0).shape;
  if (!shape || !indices) return;
  const auto axis = shape->erase(shape->begin() + normalize_axis(call.op.integer("axis"), std::ssize(*shape)));
  shape->insert(axis, indices->begin(), indices->end());
  call.set_shape(0, std::move(shape));
}

void run_gather(Evaluation& call) {
  const int64_t axis = normalize_axis(call.op.integer("axis"), call.input(0).rank());
  call.set_output(0, take(call.input(0), axis, to_integers(call.input(1))).reshaped(call.output_dims(0)));
}

// Where in the data each element of the indices points, when it replaces one coordinate of its own position.
Ints element_offsets(const Evaluation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  const int64_t axis = normalize_axis(call.op.integer("axis"), data.rank());
  bool fits = indices.rank() == data.rank();
  for (int64_t i = 0; fits && i < data.rank(); ++i) fits = i == axis || indices.dim(i) <= data.dim(i);
  if (!fits) fail("the indices {} do not fit into {}", indices, data);
  const Ints strides = strides_of(data.dims());
  Ints offsets = to_integers(indices);
  Ints position(strides.size());
  for (int64_t& offset : offsets) {
    offset = checked_index(offset, data.dim(axis)) * strides[axis];
    for (int64_t i = 0; i < data.rank(); ++i) offset += i == axis ? 0 : position[i] * strides[i];
    next_index(position, indices.dims());
  }
  return offsets;
}

void infer_gather_elements(Inference& call) {
  call.set_shape(0, call.input(1).shape ? call.input(1).shape : same_rank(call.input(0)));
}

void run_gather_elements(Evaluation& call) {
  call.set_output(0, gather_runs(call.input(0), element_offsets(call), call.output_dims(0)));
}

// The shape of what the tuples in the last axis of the indices select from the data.
Shape selected_shape(const Abstract& data, const Abstract& indices, int64_t batch_axes) {
  if (!data.shape || !indices.shape) return std::nullopt;
  const Dim depth = indices.dim(-1);
  if (!depth.is_constant()) return std::nullopt;
  if (batch_axes < 0 || batch_axes >= indices.rank() || depth.value() > *data.rank() - batch_axes) {
    fail("the indices {} do not fit into {}", indices, data);
  }
  Dims shape(indices.shape->begin(), indices.shape->end() - 1);
  shape.insert(shape.end(), data.shape->begin() + batch_axes + depth.value(), data.shape->end());
  return shape;
}

// Where in the data each tuple of the indices points. The selection must not be empty.
Ints tuple_offsets(const Tensor& data, const Tensor& indices, int64_t batch_axes) {
  if (!std::equal(data.dims().begin(), data.dims().begin() + batch_axes, indices.dims().begin())) {
    fail("{} and {} differ in their batch axes", data, indices);
  }
  const Ints strides = strides_of(data.dims());
  const Ints values = to_integers(indices);
  const int64_t depth = indices.dims().back();
  const int64_t tuples = count_before(indices, indices.rank() - 1);
  const int64_t tuples_per_batch = tuples / count_before(data, batch_axes);
  const int64_t batch_size = count_from(data, batch_axes);
  Ints offsets;
  for (int64_t tuple = 0; tuple < tuples; ++tuple) {
    int64_t offset = tuple / tuples_per_batch * batch_size;
    for (int64_t i = 0; i < depth; ++i) {
      offset += checked_index(values[tuple * depth + i], data.dim(batch_axes + i)) * strides[batch_axes + i];
    }
    offsets.push_back(offset);
  }
  return offsets;
}

void infer_gather_nd(Inference& call) {
  call.set_shape(0, selected_shape(call.input(0), call.input(1), call.op.integer("batch_dims", 0)));
}

void run_gather_nd(Evaluation& call) {
  const Ints dims = call.output_dims(0);
  const int64_t batch_axes = call.op.integer("batch_dims", 0);
  const Ints offsets = element_count(dims) == 0 ? Ints() : tuple_offsets(call.input(0), call.input(1), batch_axes);
  call.set_output(0, gather_runs(call.input(0), offsets, dims));
}

enum class Reduction : uint8_t { Add, Mul, Max, Min };

Reduction reduction_named(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"add", "mul", "max", "min"});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) fail("there is no reduction {}", quote(name));
  return static_cast<Reduction>(found - kNames.begin());
}

double combine(Reduction reduction, double a, double b, bool /*is_unsigned*/) {
  if (reduction == Reduction::Add) return a + b;
  if (reduction == Reduction::Mul) return a * b;
  if (std::isnan(b)) return b;
  return reduction == Reduction::Max ? std::max(a, b) : std::min(a, b);
}

int64_t combine(Reduction reduction, int64_t a, int64_t b, bool is_unsigned) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (reduction == Reduction::Add) return static_cast<int64_t>(x + y);
  if (reduction == Reduction::Mul) return static_cast<int64_t>(x * y);
  return (is_unsigned ? x < y : a < b) == (reduction == Reduction::Max) ? b : a;
}

// The arithmetic mean of each element of `values` and the updates that `targets` direct to it.
template <class T>
std::vector<T> scatter_mean(std::vector<T> values, const std::vector<T>& updates, const Ints& targets) {
  std::vector<T> counts(values.size(), 1);
  for (const int64_t target : targets) ++counts[target];
  // Each term is divided first, so that the sum cannot overflow. Integers carry their remainders separately.
  std::vector<T> means(values.size()), remainders(values.size());
  const auto add_term = [&](size_t index, T term) {
    const T count = counts[index];
    means[index] += term / count;
    if constexpr (std::is_integral_v<T>) remainders[index] += term % count;
  };
  for (size_t i = 0; i < values.size(); ++i) add_term(i, values[i]);
  for (size_t i = 0; i < updates.size(); ++i) add_term(targets[i], updates[i]);
  for (size_t i = 0; i < values.size(); ++i) {
    if constexpr (std::is_integral_v<T>) means[i] += floor_div(remainders[i], counts[i]).value();
    if (counts[i] > 1) values[i] = means[i];
  }
  return values;
}

void run_scatter_mean(Evaluation& call, const Tensor& updates, const Ints& offsets) {
  const Tensor& data = call.input(0);
  const int64_t run = updates.count() / std::ssize(offsets);
  Ints targets(static_cast<size_t>(updates.count()));
  for (int64_t i = 0; i < updates.count(); ++i) targets[i] = offsets[i / run] + i % run;
  if (is_float(data.dtype())) return call.set_doubles(0, scatter_mean(to_doubles(data), to_doubles(updates), targets));
  if (!is_integer(data.dtype())) fail("reduction \"mean\" is not defined for {}", data.dtype());
  // Flipping the top bit maps uint64 to int64 by a constant offset, which the mean preserves.
  const auto flip = [mask = data.dtype() == DataType::Uint64 ? INT64_MIN : 0](Ints values) {
    for (int64_t& value : values) value ^= mask;
    return values;
  };
  call.set_integers(0, flip(scatter_mean(flip(to_integers(data)), flip(to_integers(updates)), targets)));
}

// Writes the updates into a copy of the data, as equally long runs, one at each offset.
void scatter(Evaluation& call, const Tensor& updates, const Ints& offsets) {
  const Tensor& data = call.input(0);
  if (updates.count() == 0) return call.set_output(0, data);
  const int64_t run = updates.count() / std::ssize(offsets);
  const std::string_view name = call.op.text("reduction", "none");
  if (name == "none") {
    Tensor result = clone(data);
    for (int64_t i = 0; i < std::ssize(offsets); ++i) copy_elements(updates, i * run, result, offsets[i], run);
    return call.set_output(0, result);
  }
  if (name == "mean" && call.op.opset >= 29) return run_scatter_mean(call, updates, offsets);
  const auto reduced = [&, reduction = reduction_named(name)](auto values, const auto& changes) {
    for (int64_t i = 0; i < updates.count(); ++i) {
      auto& value = values[offsets[i / run] + i % run];
      value = combine(reduction, value, changes[i], data.dtype() == DataType::Uint64);
    }
    return values;
  };
  if (is_float(data.dtype())) return call.set_doubles(0, reduced(to_doubles(data), to_doubles(updates)));
  call.set_integers(0, reduced(to_integers(data), to_integers(updates)));
}

void run_scatter_elements(Evaluation& call) {
  const Tensor& updates = call.input(2);
  if (updates.dims() != call.input(1).dims()) fail("the updates {} do not suit the indices {}", updates, call.input(1));
  scatter(call, updates, element_offsets(call));
}

void run_scatter_nd(Evaluation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  const Tensor& updates = call.input(2);
  if (!same_shape(selected_shape(Abstract::of(data), Abstract::of(indices), 0), to_dims(updates.dims()))) {
    fail("the updates {} do not suit the indices {} into {}", updates, indices, data);
  }
  scatter(call, updates, updates.count() == 0 ? Ints() : tuple_offsets(data, indices, 0));
}

void run_tensor_scatter(Evaluation& call) {
  const Tensor& cache = call.input(0);
  const Tensor& update = call.input(1);
  const int64_t axis = normalize_axis(call.op.integer("axis"), cache.rank());
  const int64_t capacity = cache.dim(axis);
  if (axis == 0 || !same_shape(with_size(to_dims(update.dims()), axis, capacity), to_dims(cache.dims())) ||
      update.dim(axis) > capacity) {
    fail("the update {} does not fit into {} along axis {}", update, cache, axis);
  }
  const std::string_view mode = call.op.text("mode");
  if (mode != "linear" && mode != "circular") fail("there is no mode {}", quote(mode));
  if (update.count() == 0) return call.set_output(0, cache);
  const Ints starts = call.has_input(2) ? to_integers(call.input(2)) : Ints(cache.dim(0));
  if (std::ssize(starts) != cache.dim(0)) fail("{} write indices do not suit {}", starts.size(), cache);
  const int64_t rows = count_before(cache, axis);
  const int64_t run = count_from(cache, axis + 1);
  Ints offsets;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t start = starts[row / (rows / cache.dim(0))];
    if (start < 0 || (mode == "linear" && start > capacity - update.dim(axis))) {
      fail("the update {} does not fit into {} at {}", update, cache, start);
    }
    for (int64_t i = 0; i < update.dim(axis); ++i)
      offsets.push_back((row * capacity + (start % capacity + i) % capacity) * run);
  }
  scatter(call, update, offsets);
}

constexpr InputSet kDataAndUpdates{0b101};

// From opset 16 a scatter may reduce, and so no longer only moves elements.
constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Gather", .infer = infer_gather, .kernel = run_gather, .moves = kFirstInput, .axes = &axes::kGather},
    {.name = "GatherElements",
     .infer = infer_gather_elements,
     .kernel = run_gather_elements,
     .moves = kFirstInput,
     .axes = &axes::kAllAlongAxis},
    {.name = "GatherND", .infer = infer_gather_nd, .kernel = run_gather_nd, .moves = kFirstInput},
    {.name = "Scatter", .infer = same_shape_as_input, .kernel = run_scatter_elements, .moves = kDataAndUpdates},
    {.name = "ScatterElements",
     .infer = same_shape_as_input,
     .kernel = run_scatter_elements,
     .moves = kDataAndUpdates,
     .axes = &axes::kAllAlongAxis},
    {.name = "ScatterElements", .since = 16, .infer = same_shape_as_input, .kernel = run_scatter_elements},
    {.name = "ScatterND", .infer = same_shape_as_input, .kernel = run_scatter_nd, .moves = kDataAndUpdates},
    {.name = "ScatterND", .since = 16, .infer = same_shape_as_input, .kernel = run_scatter_nd},
    {.name = "TensorScatter", .infer = same_shape_as_input, .kernel = run_tensor_scatter, .moves = {0b11}},
});

}  // namespace

OpFamily indexing_ops() { return kOps; }

}  // namespace lathe
