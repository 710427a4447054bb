// Matrix products, normalization, dropout and LSTM.
#include <array>
#include <utility>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

Value* with_last_axes_swapped(ImportGraph& g, Value* x) {
  const int64_t rank = rank_of(*x);
  return rank < 2 ? x : g.transpose(x, moving_axis(rank, rank - 1, rank - 2));
}

Item product(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value *a = call.tensor(0), *b = call.tensor(1);
  const bool swaps_a = call.flag({2, "transpose_a"}), swaps_b = call.flag({3, "transpose_b"});
  if ((swaps_a || swaps_b) && is_float(a->dtype()) && a->abstract.rank() == 2 && b->abstract.rank() == 2) {
    return g.op("Gemm", {a, b}, {{"transA", int64_t{swaps_a}}, {"transB", int64_t{swaps_b}}});
  }
  return g.op("MatMul", {swaps_a ? with_last_axes_swapped(g, a) : a, swaps_b ? with_last_axes_swapped(g, b) : b});
}

Item dense(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* y = g.op("MatMul", {call.tensor(0), with_last_axes_swapped(g, call.tensor(1))});
  return call.has(2) ? g.op("Add", {y, call.tensor(2, y->dtype())}) : y;
}

Item bias_add(const Call& call, const char*) {
  Value *x = call.tensor(0), *bias = call.tensor(1, x->dtype());
  return call.g.op("Add", {x, call.is_channels_last(2) ? bias : along_channels(call.g, bias, *x)});
}

// The results of an op of which only the first ones have a counterpart.
Item leading_results(const Values& values, size_t count, std::string_view op) {
  std::vector<Item> results(values.begin(), values.end());
  while (results.size() < count)
    results.push_back(Item::unusable(lathe::format("result {} of {}", results.size(), op)));
  return Item::tuple(std::move(results));
}

Attribute epsilon(const Call& call, Argument argument, double fallback) {
  return {"epsilon", static_cast<float>(call.number(argument, fallback))};
}

Item batch_norm(const Call& call, const char*) {
  if (call.flag({5, "is_training"})) {
    throw Error("it is in training mode, in which it writes to its weights", {},
                "call set_train(False) on the network, and export it again");
  }
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  const bool turns = call.is_channels_last(8) && rank_of(*x) > 2;
  Values inputs{turns ? channels_first(g, x) : x};
  for (const int position : {1, 2, 3, 4}) inputs.push_back(call.tensor(position));
  Value* y = g.op("BatchNormalization", std::move(inputs), {epsilon(call, {6, "epsilon"}, 1e-5)});
  return leading_results({turns ? channels_last(g, y) : y}, 5, "BatchNorm");
}

// Over the axes from `axis` on. The scale and the bias may be null, and may span other axes.
Value* layer_normalized(ImportGraph& g, Value* x, int64_t axis, Value* scale, Value* bias, Attribute epsilon) {
  const int64_t rank = rank_of(*x);
  Attributes attributes{{"axis", axis - rank}, std::move(epsilon)};
  const auto spans_axes = [&](const Value* value) { return value && value->abstract.rank() == rank - axis; };
  if (spans_axes(scale) && (!bias || spans_axes(bias))) return g.op("LayerNormalization", {x, scale, bias}, attributes);
  Value* y = g.op("LayerNormalization", {x, g.op("Expand", {like(g, x, 1), g.sizes(x, axis, rank)})}, attributes);
  if (scale) y = g.op("Mul", {y, scale});
  return bias ? g.op("Add", {y, bias}) : y;
}

// The third result is the variance in some releases, and the inverse of the deviation in others.
Item layer_norm(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value *x = call.tensor(0), *scale = call.tensor(1, x->dtype()), *bias = call.tensor(2, x->dtype());
  const int64_t axis = axis_of(*x, call.integer({3, "begin_norm_axis"}, 1));
  Value* y = layer_normalized(g, x, axis, scale, bias, epsilon(call, {5, "epsilon"}, 1e-7));
  Value* mean = g.op("ReduceMean", {x}, {{"axes", count_up(axis, rank_of(*x))}});
  return leading_results({y, g.cast(mean, call.result_type(x->dtype(), 1))}, 3, "LayerNorm");
}

Item layer_norm_by_shape(const Call& call, const char*) {
  Value *x = call.tensor(0), *scale = call.optional_tensor(2, x->dtype()), *bias = call.optional_tensor(3, x->dtype());
  const int64_t axis = axis_of(*x, -std::ssize(call.integers(1)));
  return leading_results({layer_normalized(call.g, x, axis, scale, bias, epsilon(call, 4, 1e-5))}, 3, "LayerNormExt");
}

Item group_norm(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  const int64_t groups = call.integer(1);
  const auto for_each_group = [&](double number) { return g.op("Expand", {like(g, x, number), g.list({groups})}); };
  Value* grouped = g.op("Reshape", {x, g.list({0, groups, -1})});
  Value* y = g.op("InstanceNormalization", {grouped, for_each_group(1), for_each_group(0)}, {epsilon(call, 4, 1e-5)});
  y = g.reshape(y, g.op("Shape", {x}));
  if (call.has(2)) y = g.op("Mul", {y, along_channels(g, call.tensor(2, x->dtype()), *x)});
  if (call.has(3)) y = g.op("Add", {y, along_channels(g, call.tensor(3, x->dtype()), *x)});
  return leading_results({y}, 3, "GroupNorm");
}

Item l2_normalize(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* x = call.tensor(0);
  Value* sum = g.op("ReduceSumSquare", {x}, {{"axes", call.integers("axis", Ints{0})}});
  return g.op("Div", {x, g.op("Sqrt", {g.op("Max", {sum, like(g, x, call.number("epsilon", 1e-4))})})});
}

// ONNX divides alpha by the size of the window.
Item local_response_norm(const Call& call, const char*) {
  const int64_t radius = call.integer("depth_radius", 5);
  if (radius < 0 || radius > kMostElements) call.refuse("depth_radius", "is out of range");
  const int64_t size = 2 * radius + 1;
  return call.g.op("LRN", {call.tensor(0)},
                   {{"size", size},
                    {"alpha", static_cast<float>(call.number("alpha", 1) * static_cast<double>(size))},
                    {"beta", static_cast<float>(call.number("beta", 0.5))},
                    {"bias", static_cast<float>(call.number("bias", 1))}});
}

// A network has this op only in training, so it does drop elements. The layout of its mask depends on the device.
Item dropout(const Call& call, const char*) {
  ImportGraph& g = call.g;
  Value* y = call.tensor(0);
  if (const double ratio = 1 - call.number({1, "keep_prob"}, 0.5); ratio != 0) {
    y = g.op("Dropout", {y, g.scalar(DataType::Float, ratio), g.scalar(DataType::Bool, 1)});
  }
  return leading_results({y}, 2, "Dropout");
}

// One flat weight holds the input weights, the recurrent weights, and up to two biases.
Item lstm(const Call& call, const char*) {
  if (call.integer("num_layers", 1) != 1 || call.flag("bidirectional") || call.integer("proj_size", 0) != 0) {
    throw Error("it has several layers, two directions or a projection", "their weights lie differently on each device",
                "use nn.LSTM, which exports an op for each layer and direction");
  }
  ImportGraph& g = call.g;
  const int64_t hidden = call.integer("hidden_size"), width = call.integer("input_size");
  const int64_t bias_size = element_count(Ints{4, hidden});
  const int64_t weights_size = element_count(Ints{4, hidden, width}) + element_count(Ints{4, hidden, hidden});
  Value* flat = g.reshape(call.tensor(3), Ints{-1});
  int64_t taken = 0;
  // MindSpore orders the gates i, f, c, o, and ONNX i, o, f, c.
  const auto take = [&](int64_t columns, const Ints& shape) {
    Value* part = g.slice(flat, 0, taken, taken + bias_size * columns);
    taken += bias_size * columns;
    return g.reshape(g.op("Gather", {g.reshape(part, Ints{4, -1}), g.list({0, 3, 1, 2})}), shape);
  };
  Value* input_weights = take(width, {1, bias_size, width});
  Value* recurrent_weights = take(hidden, {1, bias_size, hidden});
  Value* biases = nullptr;
  if (call.flag("has_bias", true)) {
    const bool has_two = flat->abstract.dim(0) == weights_size + 2 * bias_size;
    Value* first = take(1, {1, bias_size});
    Value* second = has_two ? take(1, {1, bias_size}) : g.op("Expand", {like(g, flat, 0), g.list({1, bias_size})});
    biases = g.concat({first, second}, 1);
  }
  if (never_equal(flat->abstract.dim(0), taken))
    fail("its weight has {} elements, not {}", flat->abstract.dim(0), taken);
  const Values inputs{call.tensor(0), input_weights,  recurrent_weights, biases,
                      nullptr,        call.tensor(1), call.tensor(2)};
  const Values results = g.op_with_outputs(3, "LSTM", inputs, {{"hidden_size", hidden}});
  return leading_results({g.squeeze(results[0], {1}), results[1], results[2]}, 5, "LSTM");
}

constexpr auto kOps = std::to_array<Op>({
    {"MatMul MatMulExt BatchMatMul BatchMatMulExt Mm", product},
    {"Dense", dense},
    {"BiasAdd", bias_add},
    {"BatchNorm", batch_norm},
    {"LayerNorm", layer_norm},
    {"LayerNormExt", layer_norm_by_shape},
    {"GroupNorm", group_norm},
    {"L2Normalize", l2_normalize},
    {"LRN", local_response_norm},
    {"Dropout", dropout},
    {"LSTM", lstm},
});

}  // namespace

Ops layer_ops() { return kOps; }

Value* along_channels(ImportGraph& g, Value* vector, const Value& x) {
  return g.unsqueeze(vector, count_up(1, rank_of(x) - 1));
}

Value* channels_first(ImportGraph& g, Value* x) {
  const int64_t rank = rank_of(*x);
  return rank < 3 ? x : g.transpose(x, moving_axis(rank, rank - 1, 1));
}

Value* channels_last(ImportGraph& g, Value* x) {
  const int64_t rank = rank_of(*x);
  return rank < 3 ? x : g.transpose(x, moving_axis(rank, 1, rank - 1));
}

}  // namespace lathe::mindir
