// Scaled dot-product attention and rotary embeddings, over double tensors of [batch, heads, length, head size].
#pragma once

#include <functional>
#include <optional>

#include "kernels/doubles.h"

namespace lathe {

// From [batch, length, heads * size] of any float type. One that has its heads apart already is only widened.
Tensor split_heads(const Tensor& tensor, int64_t heads);
// Back to [batch, length, heads * size].
Tensor merge_heads(const Tensor& tensor);

struct KeyRange {
  int64_t begin = 0;
  int64_t end = 0;
};

enum class ScoreStage : uint8_t { Product, Capped, Biased, Weights };

struct AttentionOptions {
  double scale = 0;    // Zero for one over the root of the head size.
  double softcap = 0;  // Zero for none.
  // Empty, or a term for each score: [batch, heads, queries, keys].
  Doubles bias;
  // A query whose every term is at most this is fully masked: its weights are zeros.
  std::optional<double> masking_bias;
  // Empty, or for each head a score that takes a share of the softmax and has no value.
  Doubles sinks;
  // The keys that a query reads at all. Null for every key.
  std::function<KeyRange(int64_t batch, int64_t query)> visible;
  std::optional<ScoreStage> recorded;
};

struct Attended {
  Tensor output;
  Tensor scores;  // At the stage that was to be recorded, if any.
};

// Consecutive heads of `q` share one of `k` and `v`. An `Error` if the shapes do not fit.
Attended attend(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options);

// Turns pairs among the first elements of each head, as many as a row of the tables has. `rows` names the row for each
// token of each batch. A pair is two neighbours if `interleaved`, and else one element from each half.
Tensor rotate_heads(const Tensor& x, const Tensor& cosines, const Tensor& sines, const Ints& rows, bool interleaved);

}  // namespace lathe
