#include "kernels/attention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/arrange.h"
#include "kernels/matrix_product.h"
#include "kernels/portable_math.h"
#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr std::array<int64_t, 4> kSwapHeadsAndLength{0, 2, 1, 3};

void softmax_with_sink(std::span<double> scores, double sink) {
  double largest = sink;
  for (const double score : scores) largest = std::max(largest, score);
  double total = math::exp(sink - largest);
  for (double& score : scores) {
    score = math::exp(score - largest);
    total += score;
  }
  for (double& score : scores) score /= total;
}

// Turns one query's products with the keys into weights. `bias` and `record` are that query's, or null.
void weigh(std::span<double> scores, const AttentionOptions& options, double scale, const double* bias, double sink,
           double* record) {
  const auto reached = [&](ScoreStage stage) {
    if (options.recorded == stage) std::ranges::copy(scores, record);
  };
  for (double& score : scores) score *= scale;
  reached(ScoreStage::Product);
  if (options.softcap > 0) {
    for (double& score : scores) score = options.softcap * math::tanh(score / options.softcap);
  }
  reached(ScoreStage::Capped);
  bool is_fully_masked = bias && options.masking_bias;
  for (size_t i = 0; i < scores.size() && bias; ++i) {
    scores[i] += bias[i];
    is_fully_masked = is_fully_masked && bias[i] <= options.masking_bias;
  }
  reached(ScoreStage::Biased);
  if (is_fully_masked) {
    std::ranges::fill(scores, 0);
  } else {
    softmax_with_sink(scores, sink);
  }
  reached(ScoreStage::Weights);
}

void check_shapes(const Tensor& q, const Tensor& k, const Tensor& v) {
  const bool keys_fit = k.dim(0) == q.dim(0) && k.dim(3) == q.dim(3) && k.dim(1) > 0 && q.dim(1) % k.dim(1) == 0;
  if (!keys_fit || !std::equal(k.dims().begin(), k.dims().end() - 1, v.dims().begin())) {
    fail("queries of {}, keys of {} and values of {} do not fit", q.dims(), k.dims(), v.dims());
  }
}

}  // namespace

Tensor split_heads(const Tensor& tensor, int64_t heads) {
  Tensor wide = cast(tensor, DataType::Double);
  if (tensor.rank() == 4) return wide;
  if (tensor.rank() != 3 || heads < 1 || tensor.dim(2) % heads != 0) fail("{} cannot have {} heads", tensor, heads);
  return transpose(wide.reshaped({tensor.dim(0), tensor.dim(1), heads, tensor.dim(2) / heads}), kSwapHeadsAndLength);
}

Tensor merge_heads(const Tensor& tensor) {
  return transpose(tensor, kSwapHeadsAndLength).reshaped({tensor.dim(0), tensor.dim(2), tensor.dim(1) * tensor.dim(3)});
}

Attended attend(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options) {
  check_shapes(q, k, v);
  const int64_t heads = q.dim(1), queries = q.dim(2), keys = k.dim(2), size = q.dim(3), value_size = v.dim(3);
  const double scale = options.scale != 0 ? options.scale : 1 / std::sqrt(static_cast<double>(size));
  Attended result{Tensor::zeros(DataType::Double, {q.dim(0), heads, queries, value_size})};
  if (options.recorded) result.scores = Tensor::zeros(DataType::Double, {q.dim(0), heads, queries, keys});
  if (q.count() == 0) return result;
  LATHE_ASSERT(options.bias.empty() || std::ssize(options.bias) == q.dim(0) * heads * queries * keys);

  const Tensor k_columns = transpose(k, Ints{0, 1, 3, 2});
  Doubles scores;
  for (int64_t row = 0; row < q.count() / size; ++row) {
    const int64_t head = row / queries, shared = head / (heads / k.dim(1));
    const auto [begin, end] = options.visible ? options.visible(head / heads, row % queries) : KeyRange{0, keys};
    const int64_t count = std::min(end, keys) - begin;
    if (count <= 0) continue;
    scores.assign(count, 0);
    add_product({q.values<double>().data() + row * size, 1, size},
                {k_columns.values<double>().data() + shared * size * keys + begin, size, count, keys}, scores.data(),
                0);
    weigh(scores, options, scale, options.bias.empty() ? nullptr : &options.bias[row * keys + begin],
          options.sinks.empty() ? -std::numeric_limits<double>::infinity() : options.sinks[head % heads],
          options.recorded ? &result.scores.mutable_values<double>()[row * keys + begin] : nullptr);
    add_product({scores.data(), 1, count},
                {v.values<double>().data() + (shared * keys + begin) * value_size, count, value_size},
                result.output.mutable_values<double>().data() + row * value_size, 0);
  }
  return result;
}

Tensor rotate_heads(const Tensor& x, const Tensor& cosines, const Tensor& sines, const Ints& rows, bool interleaved) {
  if (cosines.rank() != 2 || sines.dims() != cosines.dims() || 2 * cosines.dim(1) > x.dim(3)) {
    fail("cosines of {} and sines of {} cannot turn heads of {} elements", cosines.dims(), sines.dims(), x.dim(3));
  }
  LATHE_ASSERT(std::ssize(rows) == x.dim(0) * x.dim(2));
  for (const int64_t row : rows) {
    if (row < 0 || row >= cosines.dim(0)) fail("position {} is outside a table of {} rows", row, cosines.dim(0));
  }
  const Doubles cos = to_doubles(take(cosines, 0, rows)), sin = to_doubles(take(sines, 0, rows));
  const int64_t pairs = cosines.dim(1), length = x.dim(2), size = x.dim(3);
  Tensor y = clone(x);
  for (int64_t lane = 0; lane * size < y.count(); ++lane) {
    double* head = y.mutable_values<double>().data() + lane * size;
    const int64_t angles = (lane / (x.dim(1) * length) * length + lane % length) * pairs;
    for (int64_t i = 0; i < pairs; ++i) {
      double &first = head[interleaved ? 2 * i : i], &second = head[interleaved ? 2 * i + 1 : pairs + i];
      const double a = first, b = second;
      first = a * cos[angles + i] - b * sin[angles + i];
      second = a * sin[angles + i] + b * cos[angles + i];
    }
  }
  return y;
}

}  // namespace lathe
