// The layers of state-space models, which carry a state of fixed size between calls: CausalConvWithState and
// LinearAttention. Runtimes run their function bodies, which broadcast, so inference learns no equal dims from them.
#include <array>
#include <cmath>

#include "kernels/arrange.h"
#include "kernels/portable_math.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// The elements of an input that must have the shape `dims`, or zeros if it is omitted.
Doubles read_input(const Evaluation& call, size_t index, const Ints& dims) {
  if (!call.has_input(index)) return zero_doubles(dims);
  if (call.input(index).dims() != dims)
    fail("input {} is {}, but must have the shape {}", index, call.input(index), dims);
  return to_doubles(call.input(index));
}

enum ConvInput : uint8_t { kInput, kWeight, kBias, kHistory };

void infer_causal_conv(Inference& call) {
  const Dims x = call.shape_of(kInput, 3);
  call.set_shape(0, x);
  call.set_shape(1, Dims{x[0], x[1], (call.shape_of(kWeight, 3)[2] - 1) * count_attribute(call.op, "dilation", 1)});
}

void run_causal_conv(Evaluation& call) {
  const Ints dims = call.output_dims(0), state_dims = call.output_dims(1);
  const int64_t channels = dims[1], length = dims[2], history = state_dims[2], taps = call.input(kWeight).dim(2);
  const int64_t dilation = call.op.integer("dilation", 1);
  const bool has_silu = choice_of(call.op, "activation", {"none", "silu", "swish"}) != 0;
  const Doubles weights = read_input(call, kWeight, {channels, 1, taps}), bias = read_input(call, kBias, {channels});
  const std::array parts{Tensor::of(state_dims, read_input(call, kHistory, state_dims)),
                         cast(call.input(kInput), DataType::Double)};
  const Tensor padded = concatenate(parts, 2, {dims[0], channels, history + length});
  Doubles y = zero_doubles(dims);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const int64_t row = i / length, channel = row % channels;
    const double* window = &padded.values<double>()[i + row * history];
    double sum = bias[channel];
    for (int64_t tap = 0; tap < taps; ++tap) sum += weights[channel * taps + tap] * window[tap * dilation];
    y[i] = has_silu ? sum / (1 + math::exp(-sum)) : sum;
  }
  call.set_doubles(0, y);
  call.set_output(1, cast(slice_along(padded, 2, length, history), call.output_dtype(1)));
}

enum AttentionInput : uint8_t { kQuery, kKey, kValue, kPastState, kDecay, kBeta };

struct HeadCounts {
  explicit HeadCounts(const Operation& op)
      : query(count_attribute(op, "q_num_heads")),
        key(count_attribute(op, "kv_num_heads")),
        value(op.flag("v_num_heads") ? count_attribute(op, "v_num_heads") : key),
        output(std::max(query, value)) {
    if (output % key != 0 || (op.flag("v_num_heads") && (query != key || value < key)) || query < key) {
      fail("{} query heads, {} key heads and {} value heads cannot be grouped", query, key, value);
    }
  }

  int64_t query, key, value, output;
};

void infer_linear_attention(Inference& call) {
  const HeadCounts heads(call.op);
  const Dims query = call.shape_of(kQuery, 3);
  const Dim key_size = floor_div(query[2], heads.query),
            value_size = floor_div(call.shape_of(kValue, 3)[2], heads.value);
  const DataType state_type = call.input(call.has_input(kPastState) ? kPastState : kQuery).dtype;
  call.set_shape(0, Dims{query[0], query[1], value_size * heads.output});
  call.set_output(1, Abstract::tensor(state_type, Dims{query[0], heads.value, key_size, value_size}));
  call.set_output(2, Abstract::tensor(state_type, Dims{query[0], query[1], heads.value, key_size, value_size}));
}

// Adds `vector` times the matrix `state`, scaled by `factor`, to `sums`.
void add_projection(const double* vector, std::span<const double> state, double factor, std::span<double> sums) {
  for (size_t i = 0; i < state.size(); ++i) sums[i % sums.size()] += factor * vector[i / sums.size()] * state[i];
}

void run_linear_attention(Evaluation& call) {
  const HeadCounts heads(call.op);
  const size_t rule = choice_of(call.op, "update_rule", {"linear", "gated", "delta", "gated_delta"});
  const bool is_gated = rule % 2 == 1, is_delta = rule >= 2;
  if (call.has_input(kDecay) != is_gated || call.has_input(kBeta) != is_delta) {
    fail("decay and beta must be given exactly where update_rule {} uses them", quote(call.op.text("update_rule")));
  }
  const Ints state_dims = call.output_dims(1);
  const int64_t batch = state_dims[0], length = call.input(kQuery).dim(1), key_size = state_dims[2],
                value_size = state_dims[3];
  if (key_size == 0 || value_size == 0) fail("the head sizes {} and {} must be positive", key_size, value_size);
  const auto read_tokens = [&](size_t index, int64_t width) { return read_input(call, index, {batch, length, width}); };
  const auto has_width = [&](size_t index, int64_t width) {
    return call.has_input(index) && call.input(index).dims() == Ints{batch, length, width};
  };
  const int64_t decays_per_head = has_width(kDecay, heads.value * key_size) ? key_size : 1;
  const int64_t beta_width = has_width(kBeta, 1) ? 1 : heads.value;
  const Doubles q = read_tokens(kQuery, heads.query * key_size), k = read_tokens(kKey, heads.key * key_size);
  const Doubles v = read_tokens(kValue, heads.value * value_size);
  const Doubles decay = read_tokens(kDecay, heads.value * decays_per_head), beta = read_tokens(kBeta, beta_width);
  const double scale =
      call.op.number("scale") != 0 ? call.op.number("scale") : 1 / std::sqrt(static_cast<double>(key_size));

  const int64_t state_size = key_size * value_size, outputs_per_state = heads.output / heads.value;
  Doubles states = read_input(call, kPastState, state_dims), y = zero_doubles(call.output_dims(0)), trajectory, update;
  for (int64_t row = 0; row < batch * length * heads.value; ++row) {
    const int64_t token = row / heads.value, head = row % heads.value;
    const std::span state = std::span(states).subspan((token / length * heads.value + head) * state_size, state_size);
    const double* key = &k[row / (heads.value / heads.key) * key_size];
    for (int64_t i = 0; i < key_size && is_gated; ++i) {
      const double factor = math::exp(decay[row * decays_per_head + i % decays_per_head]);
      for (double& element : state.subspan(i * value_size, value_size)) element *= factor;
    }
    update.assign(v.begin() + row * value_size, v.begin() + (row + 1) * value_size);
    if (is_delta) add_projection(key, state, -1, update);
    const double rate = is_delta ? beta[token * beta_width + head % beta_width] : 1;
    for (int64_t i = 0; i < state_size; ++i) state[i] += rate * key[i / value_size] * update[i % value_size];
    for (int64_t output = row * outputs_per_state; output < (row + 1) * outputs_per_state; ++output) {
      add_projection(&q[output / (heads.output / heads.query) * key_size], state, scale,
                     std::span(y).subspan(output * value_size, value_size));
    }
    if (call.outputs.size() > 2) trajectory.insert(trajectory.end(), state.begin(), state.end());
  }
  call.set_doubles(0, y);
  call.set_doubles(1, states);
  call.set_doubles(2, trajectory);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "CausalConvWithState",
     .infer = infer_causal_conv,
     .kernel = unless_empty<run_causal_conv>,
     .precision = Precision::Sensitive},
    {.name = "LinearAttention",
     .infer = infer_linear_attention,
     .kernel = unless_empty<run_linear_attention>,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily state_space_ops() { return kOps; }

}  // namespace lathe
