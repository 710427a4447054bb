// Rotary position embeddings, in the standard's form and in ONNX Runtime's.
#include <algorithm>
#include <array>
#include <numeric>

#include "ops/common.h"
#include "ops/heads.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void rotate(Evaluation& call, const Tensor& x, const Tensor& cosines, const Tensor& sines, const Ints& rows) {
  const Tensor y = rotate_heads(x, cosines, sines, rows, call.op.flag("interleaved"));
  const int64_t given = call.op.integer("rotary_embedding_dim", 0), turned = given != 0 ? given : x.dim(3);
  if (2 * cosines.dim(1) != turned) fail("cosines of {} cannot turn {} elements", cosines.dims(), turned);
  set_narrowed(call, 0, call.input(0).rank() == 3 ? merge_heads(y) : y);
}

Ints token_rows(const Tensor& positions, const Tensor& x) {
  const Ints tokens{x.dim(0), x.dim(2)};
  if (positions.dims() != tokens) fail("position_ids is {}, but must have the shape {}", positions, tokens);
  return to_integers(positions);
}

void run_rotary_embedding(Evaluation& call) {
  const Tensor x = input_heads(call, 0, "num_heads");
  if (call.has_input(3)) return rotate(call, x, call.input(1), call.input(2), token_rows(call.input(3), x));
  // The tables have a row for each token.
  Ints rows(x.dim(0) * x.dim(2));
  std::iota(rows.begin(), rows.end(), 0);
  const auto table = [&](const Tensor& cache) {
    if (cache.rank() != 3) fail("without position_ids, {} must have 3 axes", cache);
    return Tensor::of({std::ssize(rows), cache.dim(2)}, spread_doubles(cache, {x.dim(0), x.dim(2), cache.dim(2)}));
  };
  rotate(call, x, table(call.input(1)), table(call.input(2)), rows);
}

void run_microsoft_rotary_embedding(Evaluation& call) {
  refuse_if(call, call.op.flag("is_packed_batching"), "is_packed_batching");
  refuse_if(call, call.op.number("scale", 1) != 1, "a scale");
  const Tensor &input = call.input(0), &positions = call.input(1), &cosines = call.input(2);
  if (input.rank() < 3 || cosines.rank() != 2 || cosines.dim(1) == 0) fail("{} cannot turn {}", cosines, input);
  const bool turns_all = call.op.integer("rotary_embedding_dim", 0) == 0;
  const Tensor x =
      split_heads(input, turns_all ? input.dim(2) / (2 * cosines.dim(1)) : call.op.integer("num_heads", 0));
  if (positions.rank() > 1 || positions.count() != 1)
    return rotate(call, x, cosines, call.input(3), token_rows(positions, x));
  // One number is the position of the first token.
  const int64_t first = std::min(to_integers(positions)[0], kMaxSize);
  Ints rows(x.dim(0) * x.dim(2));
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = first + i % x.dim(2);
  rotate(call, x, cosines, call.input(3), rows);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "RotaryEmbedding", .infer = same_shape_as_input, .kernel = unless_empty<run_rotary_embedding>},
    {.name = "RotaryEmbedding",
     .domain = kMicrosoft,
     .infer = same_shape_as_input,
     .kernel = unless_empty<run_microsoft_rotary_embedding>},
});

}  // namespace

OpFamily rotary_ops() { return kOps; }

}  // namespace lathe
