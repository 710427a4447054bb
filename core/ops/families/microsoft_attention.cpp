// ONNX Runtime's attention ops, as its CPU kernels compute them.
#include <algorithm>
#include <array>

#include "kernels/arrange.h"
#include "kernels/matrix_product.h"
#include "kernels/strided.h"
#include "ops/composite.h"
#include "ops/heads.h"
#include "ops/kernel_support.h"
#include "ops/operands.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// The padding mask as [batch, 1, queries or 1, keys], nonzero where a key counts. A vector holds where the keys of
// each batch end, and then perhaps where they start.
Tensor key_mask(const Evaluation& call, const Tensor& mask, int64_t batch, int64_t keys) {
  if (mask.rank() == 2 || mask.rank() == 3) {
    return mask.reshaped({mask.dim(0), 1, mask.rank() == 3 ? mask.dim(1) : 1, mask.dims().back()});
  }
  refuse_if(call, mask.rank() != 1 || (mask.count() != batch && mask.count() != 2 * batch), "a mask of this shape");
  Ints limits = to_integers(mask);
  limits.resize(2 * batch);
  Doubles counts = zero_doubles({batch, keys});
  for (int64_t i = 0; i < batch * keys; ++i)
    counts[i] = i % keys < limits[i / keys] && i % keys >= limits[batch + i / keys];
  return Tensor::of({batch, 1, 1, keys}, counts);
}

// What Attention and MultiHeadAttention have in common. `past` keys come before the first query.
AttentionOptions masked_options(const Evaluation& call, size_t mask, size_t bias, const Ints& dims, int64_t past) {
  AttentionOptions options{.scale = call.op.number("scale", 0),
                           .bias = call.has_input(bias) ? spread_doubles(call.input(bias), dims) : zero_doubles(dims)};
  if (call.has_input(mask)) {
    const double filter = call.op.number("mask_filter_value", -10000);
    const Doubles counts = spread_doubles(key_mask(call, call.input(mask), dims[0], dims[3]), dims);
    for (size_t i = 0; i < counts.size(); ++i) options.bias[i] += counts[i] > 0 ? 0 : filter;
  }
  if (call.op.flag("unidirectional")) {
    // The last query sees every key, also where there are more new keys than queries.
    options.visible = [past, last = dims[2] - 1, keys = dims[3]](int64_t, int64_t query) {
      return KeyRange{0, query == last ? keys : past + query + 1};
    };
  }
  return options;
}

namespace projected {

enum Input : uint8_t { kInput, kWeights, kBias, kMask, kPast, kAttentionBias };
// Those of QAttention, from its fourth on. It has no attention bias.
enum QuantizedInput : uint8_t {
  kInputScale = 3,
  kWeightScale,
  kQuantizedMask,
  kInputZero,
  kWeightZero,
  kQuantizedPast,
  kAbsent
};

bool is_quantized(const Operation& op) { return op.op_type == "QAttention"; }
size_t get_past_index(const Operation& op) { return is_quantized(op) ? size_t{kQuantizedPast} : size_t{kPast}; }

// The widths of the queries, the keys and the values among the columns of the weights.
Dims widths_of(const Operation& op, const Dim& columns) {
  const Ints given = op.integers("qkv_hidden_sizes");
  if (given.empty()) return Dims(3, floor_div(columns, 3));
  if (given.size() != 3 || std::ranges::min(given) < 0) fail("qkv_hidden_sizes cannot be {}", given);
  return to_dims(given);
}

void infer(Inference& call) {
  const size_t past_index = get_past_index(call.op);
  const Dims x = call.shape_of(kInput, 3), weights = call.shape_of(kWeights, 2),
             widths = widths_of(call.op, weights[1]);
  const Dims past = call.has_input(past_index) ? call.shape_of(past_index, 5) : Dims{2, x[0], {}, 0, {}};
  call.require_equal(x[2], weights[0], "the inner dimensions");
  const Dim batch = call.require_equal(x[0], past[1], "the batch sizes of input and past");
  call.set_shape(0, Dims{batch, x[1], widths[2]});
  const int64_t heads = count_attribute(call.op, "num_heads");
  const Dim length = call.op.flag("past_present_share_buffer") ? Dim() : past[3] + x[1];
  call.set_shape(1, Dims{2, batch, heads, length, floor_div(widths[1], heads)});
}

// The product of the input and the weights, in double.
Tensor project_input(const Evaluation& call) {
  const Tensor &x = call.input(kInput), &weights = call.input(kWeights);
  if (!is_quantized(call.op)) return wide_matmul(x, weights, {x.dim(0), x.dim(1), weights.dim(1)});
  const Tensor x_zero = call.has_input(kInputZero) ? get_scalar_input(call, kInputZero) : Tensor();
  return multiply_quantized({x, get_scalar_input(call, kInputScale), x_zero},
                            {weights, call.input(kWeightScale), optional_input(call, kWeightZero)});
}

void run(Evaluation& call) {
  refuse_if(call, call.op.flag("do_rotary"), "do_rotary");
  refuse_if(call, call.op.flag("past_present_share_buffer"), "past_present_share_buffer");
  const Tensor &x = call.input(kInput), &weights = call.input(kWeights);
  const Dims widths = widths_of(call.op, weights.dim(1));
  if (weights.dim(0) != x.dim(2) || widths[0] + widths[1] + widths[2] != weights.dim(1)) {
    fail("{} cannot project {} to the widths {}", weights, x, widths);
  }
  Tensor all = project_input(call);
  add_per_channel(all.mutable_values<double>(), doubles_or(call, kBias, weights.dim(1)), 1);
  const auto part = [&](const Dim& first, const Dim& width) {
    return split_heads(slice_along(all, 2, first.value(), width.value()), call.op.integer("num_heads"));
  };
  const Tensor cache = optional_input(call, get_past_index(call.op));
  const auto past = [&](int64_t i) { return cache ? element_along(cache, 0, i) : Tensor(); };
  if (cache && cache.dim(0) != 2) fail("past must hold keys and values");
  const Tensor q = part(0, widths[0]), k = append_to_cache(past(0), part(widths[0], widths[1]));
  const Tensor v = append_to_cache(past(1), part(widths[0] + widths[1], widths[2]));
  const auto [mask, bias] = is_quantized(call.op) ? std::array<size_t, 2>{kQuantizedMask, kAbsent}
                                                  : std::array<size_t, 2>{kMask, kAttentionBias};
  const AttentionOptions options = masked_options(call, mask, bias, scores_shape(q, k), k.dim(2) - q.dim(2));
  set_narrowed(call, 0, merge_heads(attend(q, k, v, options).output));
  if (call.outputs.size() > 1) set_narrowed(call, 1, stack(std::array{k, v}, 0));
}

}  // namespace projected

namespace multi_head {

enum Input : uint8_t {
  kQuery,
  kKey,
  kValue,
  kBias,
  kMask,
  kAttentionBias,
  kPastKey,
  kPastValue,
  kPastLength,
  kIndirection
};

void infer(Inference& call) {
  const Abstract& query = call.input(kQuery);
  const int64_t heads = count_attribute(call.op, "num_heads");
  Dims k(4), v(4);
  Dim width;
  // Without values, they are packed with the keys or with the queries, and have the same head size.
  if (call.has_input(kValue)) {
    const Dims fresh = heads_shape(call, kValue, "num_heads");
    width = call.input(kValue).rank() == 3 ? call.input(kValue).dim(2) : fresh[1] * fresh[3];
    k = cached_shape(call, kPastKey, heads_shape(call, kKey, "num_heads"));
    v = cached_shape(call, kPastValue, fresh);
    for (const Dim& batch : {k[0], v[0]})
      call.require_equal(query.dim(0), batch, "the batch sizes of query, key and value");
    call.require_equal(k[2], v[2], "the sequence lengths of key and value");
  } else if (query.rank() == 5) {
    width = query.dim(2) * query.dim(4);
  } else if (call.has_input(kKey)) {
    width = query.dim(2);
  }
  if (call.has_input(kPastLength)) k[2] = v[2] = Dim();
  call.set_shape(0, Dims{query.dim(0), query.dim(1), width});
  call.set_shape(1, k);
  call.set_shape(2, v);
  call.set_shape(3, Dims{query.dim(0), heads, query.dim(1), k[2]});
}

void run(Evaluation& call) {
  refuse_if(call, !call.has_input(kValue) || call.input(kQuery).rank() != 3, "packed inputs");
  refuse_if(call, call.has_input(kPastLength), "past_sequence_length");
  refuse_if(call, call.has_input(kIndirection), "cache_indirection");
  const int64_t width = call.input(kQuery).dim(2);
  const Doubles bias = doubles_or(call, kBias, 2 * width + call.output_dims(0)[2]);
  // Keys and values that come as heads have been projected before, bias included.
  const auto biased = [&](Input input) {
    Tensor x = clone(cast(call.input(input), DataType::Double));
    if (x.rank() == 3) {
      if (input == kKey && x.dim(2) != width) fail("the keys must be as wide as the queries");
      add_per_channel(x.mutable_values<double>(), std::span(bias).subspan(input * width, x.dim(2)), 1);
    }
    return split_heads(x, call.op.integer("num_heads"));
  };
  const Tensor q = biased(kQuery), new_keys = biased(kKey),
               k = append_to_cache(optional_input(call, kPastKey), new_keys);
  const Tensor v = append_to_cache(optional_input(call, kPastValue), biased(kValue));
  if (k.dim(1) != q.dim(1)) fail("the keys must have {} heads", q.dim(1));
  refuse_if(call, call.outputs.size() > 3, "the output qk");
  const AttentionOptions options =
      masked_options(call, kMask, kAttentionBias, scores_shape(q, k), k.dim(2) - new_keys.dim(2));
  set_narrowed(call, 0, merge_heads(attend(q, k, v, options).output));
  set_narrowed(call, 1, k);
  set_narrowed(call, 2, v);
}

}  // namespace multi_head

namespace grouped {

enum Input : uint8_t {
  kQuery,
  kKey,
  kValue,
  kPastKey,
  kPastValue,
  kLastKeys,
  kTotalLength,
  kCosines,
  kSines,
  kPositions,
  kBias,
  kSinks,
  kKeyScale,
  kValueScale,
  kQueryNormWeight,
  kKeyNormWeight,
  kQueryLengths
};

bool has_quantized_cache(const Operation& op) {
  return op.text("k_quant_type") != "NONE" || op.text("v_quant_type") != "NONE";
}

void infer(Inference& call) {
  Dims query = call.shape_of(kQuery, 3);
  for (const size_t i : {kKey, kValue, kPastKey, kPastValue}) {
    query[0] = call.require_equal(query[0], call.input(i).dim(0), "the batch sizes of query, key, value and the past");
  }
  const int64_t heads = count_attribute(call.op, "num_heads"), shared = count_attribute(call.op, "kv_num_heads");
  const bool is_packed = !call.has_input(kKey);
  const Dim size = floor_div(query[2], is_packed ? heads + 2 * shared : heads);
  call.set_shape(0, Dims{query[0], query[1], is_packed ? size * heads : query[2]});
  const Dim total = only_element(call.input(kTotalLength));
  for (const auto [output, input] : {std::pair{1, kPastKey}, {2, kPastValue}}) {
    // The past is exactly the earlier tokens, a buffer with room for all, or a window of fixed capacity.
    const Dims past = call.has_input(input) ? call.shape_of(input, 4) : Dims{{}, {}, 0, {}};
    Dim length = call.has_input(input) ? maximum(past[2], total) : total;
    if (call.op.flag("sliding_window_cache")) length = call.has_input(input) ? past[2] : Dim();
    // A 4-bit cache packs two elements into a byte.
    call.set_shape(output, Dims{query[0], shared, length, has_quantized_cache(call.op) ? past[3] : size});
    if (!call.has_input(input) && !has_quantized_cache(call.op)) call.set_dtype(output, call.input(kQuery).dtype);
  }
  call.set_shape(3, Dims{query[0], heads, query[1], total});
}

std::array<Tensor, 3> unpacked_heads(const Evaluation& call) {
  if (call.has_input(kKey)) {
    return {input_heads(call, kQuery, "num_heads"), input_heads(call, kKey, "kv_num_heads"),
            input_heads(call, kValue, "kv_num_heads")};
  }
  const int64_t heads = call.op.integer("num_heads"), shared = call.op.integer("kv_num_heads");
  const Tensor all = split_heads(call.input(kQuery), heads + 2 * shared);
  return {slice_along(all, 1, 0, heads), slice_along(all, 1, heads, shared),
          slice_along(all, 1, heads + shared, shared)};
}

// For each batch, how many keys count, and how many of them are from the past.
struct Lengths {
  Lengths(const Evaluation& call, int64_t batch, int64_t queries) {
    const auto longest = static_cast<int64_t>(doubles_or(call, kTotalLength, 1)[0]);
    if (longest < queries) fail("total_sequence_length is {}, but there are {} queries", longest, queries);
    for (const double last : doubles_or(call, kLastKeys, batch)) {
      total.push_back(static_cast<int64_t>(last) + 1);
      // A first prompt has no past, and may be padded at its end.
      past.push_back(longest == queries ? 0 : total.back() - queries);
      if (last < 0 || total.back() > longest || past.back() < 0) fail("seqlens_k cannot contain {}", last);
    }
  }

  Ints total, past;
};

Tensor updated_cache(const Evaluation& call, Input input, const Tensor& fresh, const Ints& past_lengths,
                     const Ints& dims) {
  // Without new keys, the cache is shared with another layer, which has already appended them.
  const Ints expected{dims[0], dims[1], fresh.dim(2) == 0 ? 0 : call.input(kQuery).dim(1), dims[3]};
  if (fresh.dims() != expected) fail("keys and values must be heads of {}, not of {}", expected, fresh.dims());
  const Tensor none = Tensor::zeros(DataType::Double, {dims[0], dims[1], 0, dims[3]});
  const Tensor past = append_to_cache(optional_input(call, input), none);
  Tensor cache = Tensor::zeros(DataType::Double, dims);
  for (int64_t head = 0; head < dims[0] * dims[1]; ++head) {
    const int64_t kept = past_lengths[head / dims[1]], start = head * dims[2] * dims[3], added = fresh.dim(2) * dims[3];
    if (kept > past.dim(2)) fail("the past has {} tokens, not {}", past.dim(2), kept);
    copy_elements(past, head * past.dim(2) * dims[3], cache, start, kept * dims[3]);
    copy_elements(fresh, head * added, cache, start + kept * dims[3], added);
  }
  return cache;
}

Ints token_positions(const Evaluation& call, const Lengths& lengths, int64_t queries) {
  Ints rows(lengths.past.size() * queries);
  const bool is_first_prompt = to_integers(call.input(kTotalLength))[0] == queries;
  if (call.has_input(kPositions) && !is_first_prompt) {
    if (call.input(kPositions).count() != std::ssize(rows)) fail("position_ids must have one element for each token");
    return to_integers(call.input(kPositions));
  }
  // Of the positions of a first prompt, ONNX Runtime reads only where they start.
  const Ints given = call.has_input(kPositions) ? to_integers(call.input(kPositions)) : Ints();
  const int64_t first = given.empty() ? 0 : std::min(given[0], kMaxSize);
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = first + lengths.past[i / queries] + i % queries;
  return rows;
}

AttentionOptions options_of(const Evaluation& call, const Lengths& lengths, const Ints& dims) {
  AttentionOptions options{.scale = call.op.number("scale", 0), .softcap = call.op.number("softcap", 0)};
  if (call.has_input(kBias)) {
    // It covers the tokens so far, where the cache may have room for more.
    const Tensor& bias = call.input(kBias);
    if (bias.rank() != 4 || bias.dim(3) < std::ranges::max(lengths.total)) fail("attention_bias cannot be {}", bias);
    const Ints padded{bias.dim(0), bias.dim(1), bias.dim(2), dims[3]};
    options.bias = spread_doubles(place(bias, Ints(4), scalar_of(bias.dtype(), 0), padded), dims);
  }
  if (call.has_input(kSinks) || call.op.integer("smooth_softmax") == 1)
    options.sinks = doubles_or(call, kSinks, dims[1]);
  const bool is_causal = call.op.flag("causal");
  const int64_t window = call.op.integer("local_window_size");
  refuse_if(call, !is_causal && window != -1, "local_window_size and causal=0");
  options.visible = [&lengths, is_causal, window](int64_t batch, int64_t query) {
    const int64_t end = is_causal ? lengths.past[batch] + query + 1 : lengths.total[batch];
    return KeyRange{window >= 0 && window < end ? end - window : 0, std::min(end, lengths.total[batch])};
  };
  return options;
}

void run(Evaluation& call) {
  refuse_if(call, call.outputs.size() > 3, "the output output_qk");
  refuse_if(call, has_quantized_cache(call.op), "a quantized cache");
  refuse_if(call, call.op.flag("sliding_window_cache"), "sliding_window_cache");
  refuse_if(call, call.has_input(kQueryNormWeight) || call.has_input(kKeyNormWeight), "q_norm_weight or k_norm_weight");
  refuse_if(call, call.has_input(kQueryLengths), "query_seqlens");
  auto [q, k, v] = unpacked_heads(call);
  if (q.count() == 0) fail("there are no queries");
  const Lengths lengths(call, q.dim(0), q.dim(2));
  if (call.op.flag("do_rotary")) {
    if (k.dim(2) != 0 && k.dim(2) != q.dim(2)) fail("there must be a key for each query");
    const Ints rows = token_positions(call, lengths, q.dim(2));
    for (Tensor* x : {&q, &k}) {
      if (x->dim(2) == 0) continue;
      *x = rotate_heads(*x, call.input(kCosines), call.input(kSines), rows, call.op.flag("rotary_interleaved"));
    }
  }
  // ONNX Runtime then computes something other than attention over the past and the new keys.
  refuse_if(call, call.outputs.size() < 3 && k.dim(2) > 0 && std::ranges::max(lengths.past) > 0,
            "a past but no present_key and present_value");
  if (k.dim(2) != v.dim(2)) fail("key has {} tokens, but value has {}", k.dim(2), v.dim(2));
  const int64_t capacity =
      std::max(call.has_input(kPastKey) ? call.input(kPastKey).dim(2) : 0, to_integers(call.input(kTotalLength))[0]);
  const Ints cache_dims{q.dim(0), call.op.integer("kv_num_heads"), capacity, q.dim(3)};
  const Ints& cached_lengths = k.dim(2) == 0 ? lengths.total : lengths.past;
  k = updated_cache(call, kPastKey, k, cached_lengths, cache_dims);
  v = updated_cache(call, kPastValue, v, cached_lengths, cache_dims);
  set_narrowed(call, 0, merge_heads(attend(q, k, v, options_of(call, lengths, scores_shape(q, k))).output));
  set_narrowed(call, 1, k);
  set_narrowed(call, 2, v);
}

}  // namespace grouped

constexpr OpDef attention(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&)) {
  return {.name = name, .domain = kMicrosoft, .infer = infer, .kernel = kernel, .precision = Precision::Sensitive};
}

constexpr auto kOps = std::to_array<OpDef>({
    attention("Attention", projected::infer, unless_empty<projected::run>),
    attention("QAttention", projected::infer, unless_empty<projected::run>),
    attention("MultiHeadAttention", multi_head::infer, unless_empty<multi_head::run>),
    attention("GroupQueryAttention", grouped::infer, unless_empty<grouped::run>),
});

}  // namespace

OpFamily microsoft_attention_ops() { return kOps; }

}  // namespace lathe
