// TfIdfVectorizer: counts the n-grams of a pool in rows of tokens.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "ops/dictionary.h"
#include "ops/kernel_support.h"
#include "ops/scratch.h"

namespace lathe {
namespace {

void infer_ngrams(Inference& call) {
  const Ints& indexes = *call.op.get<Ints>("ngram_indexes");
  if (indexes.empty() || std::ranges::min(indexes) < 0) fail("ngram_indexes must list positions in the result");
  const Abstract& input = call.input(0);
  if (!input.shape) return;
  if (input.rank() > 2) fail("the input is {}, but must have 1 or 2 axes", input);
  const Dim width = Dim(std::ranges::max(indexes)) + 1;
  call.set_shape(0, input.rank() == 2 ? Dims{input.dim(0), width} : Dims{width});
}

// The pool as a trie. A token is the position in the pool where it first occurs.
class Pool {
 public:
  Pool(const Operation& op, const Ints& tokens) {
    Ints starts = op.integers("ngram_counts");
    starts.push_back(std::ssize(tokens));
    if (starts[0] < 0 || !std::ranges::is_sorted(starts)) fail("ngram_counts must list rising positions in the pool");
    const size_t ngram_count = op.get<Ints>("ngram_indexes")->size();
    int64_t ngram = 0;
    for (int64_t length = 1; length < std::ssize(starts); ++length) {
      const bool is_counted = length >= op.integer("min_gram_length") && length <= op.integer("max_gram_length");
      for (int64_t start = starts[length - 1]; start < starts[length]; start += length, ++ngram) {
        if (start + length > starts[length] || std::cmp_equal(ngram, ngram_count))
          fail("the pool does not fit ngram_counts and ngram_indexes");
        if (is_counted) add(std::span(tokens).subspan(start, length), ngram);
      }
    }
  }

  // Appends the pool index of each n-gram that starts with the first token and takes every `stride`th one.
  void find_matches(std::span<const int64_t> tokens, size_t stride, Ints& matches) const {
    size_t node = 0;
    for (size_t i = 0; i < tokens.size(); i += stride) {
      const auto child = children_.find({node, tokens[i]});
      if (child == children_.end()) return;
      node = child->second;
      // A single token is the same at every stride, and counts once.
      if (positions_[node] >= 0 && (i > 0 || stride == 1)) matches.push_back(positions_[node]);
    }
  }

 private:
  void add(std::span<const int64_t> ngram, int64_t position) {
    size_t node = 0;
    for (const int64_t token : ngram) {
      node = children_.try_emplace({node, token}, positions_.size()).first->second;
      if (node == positions_.size()) positions_.push_back(-1);
    }
    if (std::exchange(positions_[node], position) >= 0) fail("the pool has an n-gram twice");
  }

  std::map<std::pair<size_t, int64_t>, size_t> children_;
  Ints positions_{-1};  // For each node, the pool index of the n-gram that ends there, or -1.
};

enum Mode : uint8_t { kTf, kIdf, kTfIdf };

void run_ngrams(Evaluation& call) {
  const Tensor keys = list_attribute(call.op, {"pool_strings", "pool_int64s"});
  const Ints tokens = find_keys(keys, call.input(0));
  const Pool pool(call.op, find_keys(keys, keys));
  const int64_t most_skips = call.op.integer("max_skip_count");
  if (most_skips < 0) fail("max_skip_count cannot be negative");
  const size_t mode = choice_of(call.op, "mode", {"TF", "IDF", "TFIDF"});
  // Both lists have an element for each n-gram of the pool.
  const Ints& indexes = *call.op.get<Ints>("ngram_indexes");
  const auto* weights = mode == kTf ? nullptr : call.op.get<std::vector<float>>("weights");
  if (weights && weights->size() != indexes.size()) {
    fail("weights has {} elements, but ngram_indexes has {}", weights->size(), indexes.size());
  }
  std::vector<double> counts = zeros_for_output(call);
  const auto width = static_cast<size_t>(call.output_dims(0).back());
  const size_t rows = counts.empty() ? 0 : counts.size() / width;
  for (size_t row = 0; row < rows; ++row) {
    const size_t length = tokens.size() / rows;
    Ints matches;
    for (size_t stride = 1; stride <= length && std::cmp_less_equal(stride - 1, most_skips); ++stride) {
      for (auto rest = std::span(tokens).subspan(row * length, length); !rest.empty(); rest = rest.subspan(1))
        pool.find_matches(rest, stride, matches);
    }
    for (const int64_t ngram : matches) {
      double& count = counts[row * width + indexes[ngram]];
      count = (mode == kIdf ? 0 : count) + (weights ? (*weights)[ngram] : 1);
    }
  }
  call.set_doubles(0, counts);
}

constexpr auto kOps = std::to_array<OpDef>({{.name = "TfIdfVectorizer", .infer = infer_ngrams, .kernel = run_ngrams}});

}  // namespace

OpFamily ngram_ops() { return kOps; }

}  // namespace lathe
