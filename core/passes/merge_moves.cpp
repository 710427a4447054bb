// Replaces a chain of nodes that only move whole blocks of a tensor about with one Gather, which copies once.
//
//   before:  a = Unsqueeze(x, [2])                after:  y = Gather<axis = 1>(x, [0, 0, 0, 1, 1, 1])
//            b = Expand(a, [1, 1, 3, 1, 1])
//            y = Reshape(b, [n, 6, t, 32])
//
// The axes before and after those that change may have any sizes. The indices are found by running the chain on
// the numbers of the blocks.
#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "ops/axis_parts.h"
#include "ops/common.h"
#include "ops/lazy.h"
#include "ops/parameters.h"
#include "passes/file_size.h"
#include "passes/shapes/cuts.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "merge-moves";
constexpr size_t kMaxChain = 16;
constexpr int64_t kMaxBlocks = 1 << 14;
// Longer lists of indices may together take this part of the file, and all of them are made or none.
constexpr int64_t kShareOfFile = 1000;

// How many axes at either end are left alone.
struct Margins {
  int64_t front = kMaxRank;
  int64_t back = kMaxRank;
};

struct Chain {
  std::vector<Node*> nodes;
  Margins margins;

  Value& input() const { return *nodes.front()->input(0); }
  Value& output() const { return *nodes.back()->output(); }
};

template <class List>
Margins common_ends(const List& a, const List& b) {
  return {std::ranges::mismatch(a, b).in1 - a.begin(),
          std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin()};
}

std::optional<Margins> margins_of(const Node& node) {
  if (!node.def || node.def->moves.bits != kFirstInput.bits || is_kept(node)) return std::nullopt;
  if (!node.input(0)->shape() || !node.output() || !node.output()->shape()) return std::nullopt;
  const Dims& from = *node.input(0)->shape();
  const Dims& to = *node.output()->shape();
  const int64_t rank = std::ssize(from);
  if (is_reshaping(&node) || (node.is("Expand") && from.size() == to.size())) return common_ends(from, to);
  const auto is_constant = [](const Value* input) { return !input || input->abstract.constant; };
  if (!std::all_of(node.inputs().begin() + 1, node.inputs().end(), is_constant)) return std::nullopt;
  if (node.is("Transpose")) return common_ends(axes::labels_up_to(rank), transpose_perm(node, rank));
  if (node.is("Gather")) {
    const int64_t axis = normalize_axis(node.integer("axis"), rank);
    return Margins{axis, rank - axis - 1};
  }
  const auto slices = node.is("Slice") ? slice_axes(node) : std::nullopt;
  if (!slices || slices->empty()) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(*slices, {}, &SliceAxis::axis);
  return Margins{first.axis, rank - last.axis - 1};
}

// The sizes between the margins, if they are numbers and there are few enough blocks.
std::optional<Ints> middle_of(const Value& value, Margins margins) {
  const Dims& shape = *value.shape();
  if (margins.front + margins.back > std::ssize(shape)) return std::nullopt;
  auto sizes = to_constants(Dims(shape.begin() + margins.front, shape.end() - margins.back));
  const int64_t count = sizes ? checked_count(*sizes).value_or(0) : 0;
  return count > 0 && count <= kMaxBlocks ? sizes : std::nullopt;
}

bool is_worth_merging(const Chain& chain) {
  const auto has_middle = [&](const Node* node) { return middle_of(*node->output(), chain.margins).has_value(); };
  const auto first = middle_of(chain.input(), chain.margins);
  if (!first || !std::ranges::all_of(chain.nodes, has_middle)) return false;
  // A Slice by itself copies longer runs than a Gather would.
  const auto copies = std::ranges::count_if(chain.nodes, [](const Node* node) { return !is_reshaping(node); });
  const auto slices = std::ranges::count_if(chain.nodes, [](const Node* node) { return node->is("Slice"); });
  return copies > std::min<int64_t>(slices, 1) && chain.nodes.size() > (first->size() == 1 ? 1 : 2) &&
         has_long_blocks(std::span(*chain.input().shape()).last(chain.margins.back));
}

// The longest that is worth merging, or an empty one.
Chain chain_from(Node& start) {
  Chain best;
  Chain chain;
  for (Node* node = &start; chain.nodes.size() < kMaxChain; node = node->output()->uses()[0].node) {
    const auto margins = margins_of(*node);
    if (!margins || &node->graph() != &start.graph()) break;
    chain.nodes.push_back(node);
    chain.margins = {std::min(chain.margins.front, margins->front), std::min(chain.margins.back, margins->back)};
    if (chain.nodes.size() > 1 && is_worth_merging(chain)) best = chain;
    if (!has_sole_use(*node->output()) || node->output()->uses()[0].index != 0) break;
  }
  return best;
}

// For each block of the output, the number of the input's block that it copies.
Tensor indices_of(const Chain& chain) {
  const auto stand_in_dims = [&](const Value& value) {
    Ints dims = *middle_of(value, chain.margins);
    dims.insert(dims.begin(), chain.margins.front, 1);
    dims.insert(dims.end(), chain.margins.back, 1);
    return dims;
  };
  std::vector<int32_t> numbers(static_cast<size_t>(element_count(stand_in_dims(chain.input()))));
  std::iota(numbers.begin(), numbers.end(), 0);
  Tensor blocks = Tensor::of(stand_in_dims(chain.input()), numbers);
  for (const Node* node : chain.nodes) {
    const Tensor dims = Tensor::list(stand_in_dims(*node->output()));
    if (is_reshaping(node) || node->is("Expand")) {
      blocks = fold(is_reshaping(node) ? "Reshape" : "Expand", {blocks, dims});
      continue;
    }
    std::vector<Tensor> inputs;
    for (const Value* input : node->inputs()) inputs.push_back(input ? input->abstract.constant : Tensor());
    inputs[0] = blocks;
    blocks = fold(*node, inputs)[0];
  }
  return blocks.loaded().reshaped(*middle_of(chain.output(), chain.margins));
}

Outcome merge(const Chain& chain, Rewriter& rw) {
  Dims shape = *chain.input().shape();
  const auto middle = shape.erase(shape.begin() + chain.margins.front, shape.end() - chain.margins.back);
  shape.insert(middle, element_count(*middle_of(chain.input(), chain.margins)));
  Value* blocks = reshape_to(chain.input(), shape, rw);
  if (!blocks) return rw.decline("no constant target gives {}", shape);
  Value& indices = rw.constant(indices_of(chain), "indices");
  return rw.replace(chain.output(), rw.make("Gather", {blocks, &indices}, {{"axis", chain.margins.front}}));
}

void run(Rewriter& rw) {
  std::vector<Chain> chains;
  std::unordered_set<const Node*> taken;
  for (const Graph* graph : rw.graphs()) {
    for (Node& node : *graph) {
      if (!node.def || node.def->moves.empty() || taken.contains(&node) || node.input(0)->abstract.constant) continue;
      Chain chain = chain_from(node);
      taken.insert(chain.nodes.begin(), chain.nodes.end());
      if (!chain.nodes.empty()) chains.push_back(std::move(chain));
    }
  }
  const auto growth = [](const Chain& chain) {
    const int64_t count = element_count(*middle_of(chain.output(), chain.margins));
    return count > kFewIndices ? count * int64_t{sizeof(int32_t)} : 0;
  };
  int64_t total = 0;
  for (const Chain& chain : chains) total += growth(chain);
  const bool has_room = total == 0 || total <= bytes_in_file(*rw.model().graph) / kShareOfFile;
  for (const Chain& chain : chains) {
    rw.attempt(kName, *chain.nodes.back(), [&] {
      return has_room || growth(chain) == 0 ? merge(chain, rw) : rw.decline("the indices would grow the file");
    });
  }
}

}  // namespace

// It waits, since a Gather hides the Transposes that other passes might still remove.
Pass merge_moves() {
  return {.name = std::string(kName),
          .summary = "Turns chains of Reshape, Transpose, Slice, Expand and Gather into one Gather",
          .run = run,
          .waits_for_others = true};
}

}  // namespace lathe
