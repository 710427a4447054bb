// Folds the constant computations that `fold-constants` left, as far as the promise on size allows.
//
// Nodes that hand large values to each other form a region, which is folded whole: a mask may be huge midway and
// small at the end. Small and large regions each have their share of the allowed growth.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "passes/file_size.h"
#include "passes/folding.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "fold-growing-constants";
// Sharing an initializer up to this size does not tie two computations into one region.
constexpr int64_t kSmallBytes = 256;

struct Region {
  std::vector<Node*> nodes;
  int64_t growth = 0;
};

class RegionFinder {
 public:
  explicit RegionFinder(const Rewriter& rw) {
    for (const Graph* graph : rw.graphs()) {
      for (Node& node : *graph) consider(node);
    }
  }

  std::vector<Region> regions() {
    std::map<size_t, Region> by_leader;
    std::unordered_set<const Value*> freed;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      Region& region = by_leader[leader(i)];
      const auto is_within = [&](const Use& use) {
        return places_.contains(use.node) && leader(places_[use.node]) == leader(i);
      };
      Node& node = *nodes_[i];
      region.nodes.push_back(&node);
      region.growth -= bytes_in_file(node);
      for (const Value* output : node.outputs()) {
        if (output && !std::ranges::all_of(output->uses(), is_within))
          region.growth += std::min(bytes_as_constant(*output), kHuge);
      }
      for (const Value* input : node.inputs()) {
        if (input && input->is_constant() && !input->kept && freed.insert(input).second &&
            std::ranges::all_of(input->uses(), is_within)) {
          region.growth -= bytes_as_constant(*input);
        }
      }
    }
    std::vector<Region> all;
    all.reserve(by_leader.size());
    for (auto& [first, region] : by_leader) all.push_back(std::move(region));
    return all;
  }

 private:
  static constexpr int64_t kHuge = int64_t{1} << 40;

  void consider(Node& node) {
    const auto is_ready = [this](const Value* input) {
      return !input || input->is_constant() || places_.contains(input->producer());
    };
    const auto is_known = [](const Value* value) { return !value || value->abstract.constant; };
    if (!(std::ranges::all_of(node.inputs(), is_ready) || std::ranges::all_of(node.outputs(), is_known)) ||
        !can_fold(node))
      return;
    const size_t place = nodes_.size();
    places_[&node] = place;
    nodes_.push_back(&node);
    leaders_.push_back(place);
    for (const Value* input : node.inputs()) {
      if (!input) continue;
      if (places_.contains(input->producer())) {
        unite(place, places_[input->producer()]);
      } else if (input->is_constant() && bytes_as_constant(*input) > kSmallBytes) {
        unite(place, first_readers_.try_emplace(input, place).first->second);
      }
    }
  }

  size_t leader(size_t i) {
    while (leaders_[i] != i) i = leaders_[i] = leaders_[leaders_[i]];
    return i;
  }

  void unite(size_t a, size_t b) { leaders_[leader(a)] = leader(b); }

  std::vector<Node*> nodes_;
  std::vector<size_t> leaders_;
  std::unordered_map<const Node*, size_t> places_;
  std::unordered_map<const Value*, size_t> first_readers_;
};

void run(Rewriter& rw) {
  const std::vector<Region> regions = RegionFinder(rw).regions();
  if (regions.empty()) return;
  const AllowedGrowth allowed = allowed_growth(rw.model());
  const int64_t small_share = allowed.for_small_constants;
  const int64_t large_share = allowed.for_large_constants;
  const auto fold_class = [&](int64_t above, int64_t up_to) {
    const auto belongs = [&](const Region& region) { return region.growth > above && region.growth <= up_to; };
    int64_t sum = 0;
    for (const Region& region : regions) sum += belongs(region) ? region.growth : 0;
    if (up_to > 0 && sum > (above == 0 ? small_share : large_share)) return;
    for (const Region& region : regions) {
      if (!belongs(region) || std::ranges::any_of(region.nodes, &Node::is_erased)) continue;
      rw.attempt(kName, *region.nodes.back(), [&] { return fold_nodes(region.nodes, rw); });
    }
  };
  fold_class(std::numeric_limits<int64_t>::min(), 0);
  fold_class(0, small_share / 16);
  fold_class(small_share / 16, large_share);
}

}  // namespace

Pass fold_growing_constants() {
  return {.name = std::string(kName),
          .summary = "Computes the remaining constants, as long as the file grows by under 1%",
          .run = run,
          .waits_for_others = true};
}

}  // namespace lathe
