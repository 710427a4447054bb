// The layers of neural networks, with the Pads, Transposes, scales and biases that stand around them.
#include "fuzz/draft.h"

namespace lathe::fuzz {
namespace {

constexpr DataType kFloat = DataType::Float;

Value* batch_normalization(Draft& d, Value* x) {
  const Ints channels{d.fixed_size(x, 1)};
  return d.op("BatchNormalization",
              {x, d.weights(kFloat, channels), d.weights(kFloat, channels), d.weights(kFloat, channels),
               d.weights(kFloat, channels, 0.5, 2)},
              {{"epsilon", d.one_of({1e-5F, 0.25F})}});
}

// Mostly one number for each channel, and sometimes a constant that only looks like that.
Value* scale_or_shift(Draft& d, Value* x, int64_t channel_axis) {
  Ints dims(d.rank(x) - channel_axis, 1);
  dims.at(0) = d.fixed_size(x, channel_axis);
  Value* operand = d.one_in(3) ? d.partner(x) : d.weights(kFloat, dims, 0.25, 2);
  const auto op_type = d.one_of({"Mul", "Add", "Mul", "Add", "Sub"});
  if (d.one_in(8)) return d.op("Div", {x, d.weights(kFloat, dims, 0.5, 2)});
  return d.one_in(3) ? d.op(op_type, {operand, x}) : d.op(op_type, {x, operand});
}

Value* affine_layers(Draft& d, Value* x, int64_t channel_axis) {
  while (d.one_in(2))
    x = channel_axis == 1 && d.one_in(2) ? batch_normalization(d, x) : scale_or_shift(d, x, channel_axis);
  return x;
}

Value* maybe_padded(Draft& d, Value* x) {
  if (!d.one_in(3)) return x;
  Ints pads(d.rank(x) * 2);
  for (int64_t i = 0; i < std::ssize(pads); ++i) pads[i] = i % d.rank(x) >= 2 || d.one_in(16) ? d.between(0, 1) : 0;
  const std::string mode = d.one_in(6) ? "edge" : "constant";
  return pad(d, x, pads, mode, d.one_in(6) ? 1 : 0);
}

Attributes window(Draft& d, const Ints& kernel, bool may_dilate) {
  const auto each = [&](size_t repeats, int64_t low, int64_t high) {
    Ints values;
    for (size_t i = 0; i < kernel.size() * repeats; ++i)
      values.push_back(d.between(low, low == 0 ? std::min(high, kernel[i % kernel.size()] - 1) : high));
    return values;
  };
  Attributes attributes{{"kernel_shape", kernel}};
  if (d.one_in(3)) attributes.emplace_back("strides", each(1, 1, 2));
  if (d.one_in(6)) {
    attributes.emplace_back("auto_pad", std::string(d.one_of({"SAME_UPPER", "SAME_LOWER", "VALID"})));
    return attributes;
  }
  if (d.one_in(2)) attributes.emplace_back("pads", each(2, 0, 1));
  if (may_dilate && d.one_in(8)) attributes.emplace_back("dilations", each(1, 1, 2));
  return attributes;
}

Ints kernel_for(Draft& d, const Value* x) {
  Ints kernel(d.rank(x) - 2);
  for (int64_t& size : kernel) size = d.one_of({1, 1, 2, 2, 3});
  return kernel;
}

Value* convolve(Draft& d, Value* x) {
  const int64_t channels = d.fixed_size(x, 1), groups = d.one_in(4) ? channels : 1,
                filters = groups * d.between(1, 2 + 1 / groups);
  const bool is_transposed = d.one_in(5);
  const Ints kernel = kernel_for(d, x);
  Ints dims = is_transposed ? Ints{channels, filters / groups} : Ints{filters, channels / groups};
  dims.insert(dims.end(), kernel.begin(), kernel.end());
  Values inputs{x, d.weights(kFloat, dims)};
  if (d.one_in(2)) inputs.push_back(d.one_in(4) ? d.filled(kFloat, {filters}, 0) : d.weights(kFloat, {filters}));
  Attributes attributes = window(d, kernel, true);
  attributes.emplace_back("group", groups);
  Value* y = d.op(is_transposed ? "ConvTranspose" : "Conv", inputs, attributes);
  // The same weights again, so that folding into them must copy.
  return d.one_in(8) ? d.op("Add", {affine_layers(d, d.op(y->producer()->op_type, inputs, attributes), 1), y}) : y;
}

Value* pool(Draft& d, Value* x) {
  if (d.one_in(4)) return d.op(d.one_of({"GlobalAveragePool", "GlobalMaxPool"}), {x});
  const bool averages = d.one_in(2);
  Attributes attributes = window(d, kernel_for(d, x), false);
  if (averages) attributes.emplace_back("count_include_pad", d.flag());
  if (d.opset() >= 10 && d.one_in(4)) attributes.emplace_back("ceil_mode", int64_t{1});
  return d.op(averages ? "AveragePool" : "MaxPool", {x}, attributes);
}

Value* resize(Draft& d, Value* x) {
  Value* scales =
      d.constant(Tensor::of<float>({4}, {1, 1, d.one_of({1.0F, 2.0F, 1.5F}), d.one_of({1.0F, 2.0F, 0.5F})}));
  const Attributes mode{{"mode", std::string(d.one_of({"nearest", "linear"}))}};
  if (d.opset() < 11) return d.op(d.opset() < 10 ? "Upsample" : "Resize", {x, scales}, mode);
  if (d.opset() < 13) return d.op("Resize", {x, d.filled(kFloat, {0}, 0), scales}, mode);
  if (d.one_in(2)) return d.op("Resize", {x, nullptr, scales}, mode);
  const Values sizes{size_of(d, x, 0), size_of(d, x, 1), d.op("Mul", {size_of(d, x, 2), d.list({d.between(1, 2)})}),
                     size_of(d, x, 3)};
  return d.op("Resize", {x, nullptr, nullptr, d.op("Concat", sizes, {{"axis", int64_t{0}}})}, mode);
}

Value* image_layer(Draft& d, Value* x) {
  const Ints channels{d.fixed_size(x, 1)};
  switch (d.between(0, 11)) {
    case 0:
    case 1: return pool(d, maybe_padded(d, x));
    case 2: return d.rank(x) == 4 ? resize(d, x) : x;
    case 3: return affine_layers(d, batch_normalization(d, x), 1);
    case 4:
      return affine_layers(d,
                           d.op("InstanceNormalization", {x, d.weights(kFloat, channels), d.weights(kFloat, channels)},
                                {{"epsilon", 0.01F}}),
                           1);
    case 5:
      return d.one_in(3)
                 ? d.op("LRN", {x}, {{"size", int64_t{3}}})
                 : d.op(channels[0] % 4 == 0 ? "DepthToSpace" : "SpaceToDepth", {x}, {{"blocksize", int64_t{2}}});
    default: return affine_layers(d, convolve(d, maybe_padded(d, d.one_in(4) ? affine_layers(d, x, 1) : x)), 1);
  }
}

void image_block(Draft& d) {
  Value* y = image_layer(d, d.one_in(6) ? d.real(3, 3) : d.image());
  if (d.one_in(2)) activation(d, y);
}

// As converters from TensorFlow write it.
void channels_last(Draft& d) {
  Value* x = d.find([&](const Value* v) { return d.type(v) == kFloat && d.rank(v) == 4 && d.size(v, 3) > 0; });
  if (!x) x = d.input(kFloat, {d.between(0, 1), d.one_of({0, 3}), d.one_of({0, 4}), d.between(1, 3)});
  for (int64_t layers = d.between(1, 2); layers > 0; --layers) {
    x = affine_layers(d, transpose(d, image_layer(d, transpose(d, x, {0, 3, 1, 2})), {0, 2, 3, 1}), 3);
    if (d.one_in(2)) x = activation(d, x);
    if (d.one_in(3)) x = d.op("Add", {x, d.like(x)});
  }
}

Value* with_fixed_rows(Draft& d, int64_t highest_rank) {
  Value* x = d.find([&](const Value* v) {
    return d.type(v) == kFloat && d.rank(v) >= 1 && d.rank(v) <= highest_rank && d.size(v, -1) > 0;
  });
  return x ? x : d.input(kFloat, {d.between(0, 2), d.between(1, 4)});
}

void dense(Draft& d) {
  Value* x = with_fixed_rows(d, 4);
  if (d.one_in(4)) x = scale_or_shift(d, x, d.rank(x) - 1);
  const int64_t depth = d.fixed_size(x, -1);
  for (int64_t branches = d.one_of({1, 1, 1, 2, 3}); branches > 0; --branches) {
    const int64_t width = d.between(1, 4);
    Value* matrix = d.one_in(4)    ? transpose(d, d.weights(kFloat, {width, depth}), {1, 0})
                    : d.one_in(10) ? d.weights(kFloat, {depth})
                                   : d.weights(kFloat, {depth, width});
    Value* y = d.op("MatMul", {x, matrix});
    if (d.rank(y) > 0) affine_layers(d, scale_or_shift(d, y, d.rank(y) - 1), d.rank(y) - 1);
  }
}

void gemm(Draft& d) {
  Value* x = with_fixed_rows(d, 2);
  const int64_t depth = d.fixed_size(x, -1), width = d.between(1, 4), trans_a = d.flag(), trans_b = d.flag();
  Values inputs{trans_a ? d.op("Transpose", {x}) : x,
                d.weights(kFloat, trans_b ? Ints{width, depth} : Ints{depth, width})};
  if (d.opset() < 11 || d.one_in(2)) inputs.push_back(d.weights(kFloat, d.one_of<Ints>({{width}, {1, width}, {}})));
  affine_layers(d,
                d.op("Gemm", inputs,
                     {{"transA", trans_a},
                      {"transB", trans_b},
                      {"alpha", d.one_of({1.0F, 0.5F})},
                      {"beta", d.one_of({1.0F, 2.0F, 0.0F})}}),
                1);
}

void attention(Draft& d) {
  Value* query = d.real(2, 4);
  Ints perm = {0, 1, 2, 3};
  perm.resize(d.rank(query));
  std::swap(perm[perm.size() - 1], perm[perm.size() - 2]);
  Value* scores = d.op("MatMul", {query, transpose(d, d.like(query), perm)});
  if (d.one_in(2)) scores = d.op(d.one_of({"Div", "Mul"}), {scores, d.filled(kFloat, {}, 2)});
  if (d.one_in(3)) scores = d.op("Add", {scores, d.partner(scores)});
  d.op("MatMul", {d.op("Softmax", {scores}, {{"axis", d.rank(scores) - 1}}), d.like(query)});
}

void einsum(Draft& d) {
  Value* x = d.real(2, 2);
  const std::string equation =
      d.one_of({"ij,kj->ik", "ij,ik->jk", "ij,ij->ji", "ij,ij->i", "ij->ji", "ij->j", "ij,kj->ki"});
  d.op("Einsum", equation[2] == ',' ? Values{x, d.like(x)} : Values{x}, {{"equation", equation}});
}

void layer_normalization(Draft& d) {
  Value* x = with_fixed_rows(d, 4);
  const Ints row{d.fixed_size(x, -1)};
  Values inputs{x, d.one_in(3) ? d.filled(kFloat, row, 1) : d.weights(kFloat, row)};
  if (d.one_in(2)) inputs.push_back(d.one_in(3) ? d.filled(kFloat, row, 0) : d.weights(kFloat, row));
  const auto op_type = d.opset() >= 23 && inputs.size() == 2 ? "RMSNormalization" : "LayerNormalization";
  affine_layers(d, d.op(op_type, inputs, {{"epsilon", 0.01F}}), d.rank(x) - 1);
}

void recurrent(Draft& d) {
  Value* x = d.real(3, 3);
  const auto [op_type, gates] = d.one_of<std::pair<const char*, int64_t>>({{"RNN", 1}, {"GRU", 3}, {"LSTM", 4}});
  Values inputs{x, d.weights(kFloat, {1, gates * 2, d.fixed_size(x, 2)}), d.weights(kFloat, {1, gates * 2, 2})};
  if (d.one_in(2)) {
    Value* shape = d.op("Concat", {d.list({1}), size_of(d, x, 1), d.list({2})}, {{"axis", int64_t{0}}});
    inputs.insert(inputs.end(),
                  {nullptr, nullptr, d.op("Expand", {d.filled(kFloat, {}, d.one_of({0.0, 0.5})), shape})});
  }
  d.op_with("Squeeze", d.op(op_type, inputs, {{"hidden_size", int64_t{2}}}, 2), {{"axes", {1}}});
}

constexpr auto kRecipes = std::to_array<Recipe>({
    {10, image_block},
    {4, channels_last},
    {5, dense},
    {3, gemm},
    {2, attention},
    {1, einsum},
    {1, layer_normalization},
    {1, recurrent},
});

}  // namespace

std::span<const Recipe> network_recipes() { return kRecipes; }

}  // namespace lathe::fuzz
