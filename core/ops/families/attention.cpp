// The standard's Attention.
#include <algorithm>
#include <array>
#include <limits>

#include "ops/heads.h"
#include "ops/kernel_support.h"

namespace lathe {
namespace {

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

void infer_attention(Inference& call) {
  // Invalid from opset 25, yet ONNX Runtime runs it, with a result of another shape.
  if (call.op.opset >= 25 && call.op.has("q_num_heads") && call.input(kQuery).rank() != 3) return;
  Dims q = heads_shape(call, kQuery, "q_num_heads");
  const Dims k = cached_shape(call, kPastKey, heads_shape(call, kKey, "kv_num_heads"));
  const Dims v = cached_shape(call, kPastValue, heads_shape(call, kValue, "kv_num_heads"));
  call.require_equal(q[3], k[3], "the head sizes of Q and K");
  call.require_equal(k[2], v[2], "the sequence lengths of K and V");
  if (has_attention_kernel(call.op, call.input(kQuery).dtype)) {
    for (const Dim& batch : {k[0], v[0]}) q[0] = call.require_equal(q[0], batch, "the batch sizes of Q, K and V");
  }
  if (const auto rank = call.input(kQuery).rank()) {
    call.set_shape(0, rank == 3 ? Dims{q[0], q[2], q[1] * v[3]} : Dims{q[0], q[1], q[2], v[3]});
  }
  call.set_shape(1, k);
  call.set_shape(2, v);
  call.set_shape(3, Dims{q[0], q[1], q[2], k[2]});
}

// How many keys on one side of its position a query may attend.
int64_t get_window_size(const Operation& op, std::string_view name) {
  const int64_t size = op.integer(name, -1);
  if (size < -1) fail("{} is {}, but must be -1 or more", name, size);
  return size == -1 ? kMaxSize : std::min(size, kMaxSize);
}

// The mask, causality, window and padding as one term for each score. `past` keys come before the first query.
Doubles attention_bias(const Evaluation& call, const Ints& dims, int64_t past) {
  constexpr double kMasked = -std::numeric_limits<double>::infinity();
  const int64_t queries = dims[2], keys = dims[3];
  const Tensor mask = optional_input(call, kMask);
  // A mask may end before the keys do.
  const int64_t covered = mask && mask.rank() > 0 ? std::min(mask.dims().back(), keys) : keys;
  Doubles terms = mask ? spread_doubles(mask, {dims[0], dims[1], queries, covered}) : Doubles();
  if (mask && mask.dtype() == DataType::Bool) {
    for (double& term : terms) term = term != 0 ? 0 : kMasked;
  }
  const bool has_counts = call.has_input(kKeyCounts);
  if (has_counts && call.has_input(kPastKey)) fail("nonpad_kv_seqlen cannot be combined with past_key");
  const Doubles counts = doubles_or(call, kKeyCounts, dims[0], static_cast<double>(keys));
  const int64_t left = get_window_size(call.op, "left_window_size");
  const int64_t right = call.op.flag("is_causal") ? 0 : get_window_size(call.op, "right_window_size");
  Doubles bias = zero_doubles(dims);
  for (int64_t row = 0; row * keys < std::ssize(bias); ++row) {
    const double given_count = counts[row / (dims[1] * queries)];
    if (given_count < 0 || given_count > static_cast<double>(keys))
      fail("nonpad_kv_seqlen cannot contain {}", given_count);
    const auto count = static_cast<int64_t>(given_count);
    const int64_t position = (has_counts ? count - queries : past) + row % queries;
    const int64_t end = std::min({covered, count, position + right + 1});
    for (int64_t key = 0; key < keys; ++key) {
      const bool is_hidden = key < position - left || key >= end;
      bias[row * keys + key] = is_hidden ? kMasked : mask ? terms[row * covered + key] : 0;
    }
  }
  return bias;
}

void run_attention(Evaluation& call) {
  const Tensor q = input_heads(call, kQuery, "q_num_heads"), new_keys = input_heads(call, kKey, "kv_num_heads");
  const Tensor k = append_to_cache(optional_input(call, kPastKey), new_keys);
  const Tensor v = append_to_cache(optional_input(call, kPastValue), input_heads(call, kValue, "kv_num_heads"));
  if (!(call.op.number("scale", 1) > 0)) fail("scale is {}, but must be positive", call.op.number("scale"));
  AttentionOptions options{.scale = call.op.number("scale", 0),
                           .softcap = call.op.number("softcap"),
                           .bias = attention_bias(call, scores_shape(q, k), k.dim(2) - new_keys.dim(2)),
                           .masking_bias = get_masking_bias(call.op, call.input(kQuery).dtype())};
  if (call.outputs.size() > 3) {
    const int64_t mode = call.op.integer("qk_matmul_output_mode");
    if (mode < 0 || mode > 3) fail("qk_matmul_output_mode cannot be {}", mode);
    options.recorded = static_cast<ScoreStage>(mode);
  }
  const Attended result = attend(q, k, v, options);
  set_narrowed(call, 0, call.input(kQuery).rank() == 3 ? merge_heads(result.output) : result.output);
  set_narrowed(call, 1, k);
  set_narrowed(call, 2, v);
  set_narrowed(call, 3, result.scores);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Attention",
     .infer = infer_attention,
     .kernel = unless_empty<run_attention>,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily attention_ops() { return kOps; }

}  // namespace lathe
