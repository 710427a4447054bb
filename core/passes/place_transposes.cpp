// Chooses the layout of every node that can work in any, so that the fewest bytes are transposed.
//
//   before:  a = Transpose(x)      after:  y = Add(Relu(x), k transposed)
//            b = Add(Relu(a), k)
//            y = Transpose(b)
//
// Each Transpose proposes the layouts on its two sides. A layout is spread as far as nodes can take it, and a minimum
// cut says which of them should. With two layouts in a region that reaches the optimum; with more, it repeats until
// none gains.
#include <unordered_set>

#include "ops/axis_parts.h"
#include "passes/layout/choose.h"
#include "passes/layout/move.h"
#include "rewrite/pass.h"
#include "support/hash.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "place-transposes";
// Very many layouts that compete for one large region would otherwise take quadratic time.
constexpr size_t kVisitsPerNode = 256;

uint64_t key_of(const Graph& graph, const Value& base, const Ints& perm) {
  return mix(mix(graph.returns().id(), base.id()), hash_bytes(std::as_bytes(std::span(perm))));
}

// Whether anything moved.
bool sweep(Rewriter& rw, size_t& visits, size_t limit) {
  std::unordered_set<uint64_t> tried;
  bool moved = false;
  for (Node* node : rw.nodes({"Transpose"})) {
    Graph& graph = node->graph();
    for (const bool is_after : {false, true}) {
      if (node->is_erased() || !is_movable_transpose(*node) || visits > limit) break;
      const View seed = view_of(is_after ? *node->output() : *node->input(0), graph);
      if (seed.base->abstract.constant || tried.contains(key_of(graph, *seed.base, seed.perm))) continue;
      moved |= rw.attempt(kName, *node, [&] {
        LayoutRegion region = grow_region(graph, seed);
        visits += region.size;
        for (const LayoutRegion::Tensor& tensor : region.tensors)
          tried.insert(key_of(graph, tensor.base(), tensor.target));
        if (!choose_movers(region))
          return rw.decline("no node gains from the layout {} it", is_after ? "after" : "before");
        return move_region(region, rw);
      });
    }
  }
  return moved;
}

void run(Rewriter& rw) {
  const size_t limit = kVisitsPerNode * rw.model().arena->node_count();
  for (size_t visits = 0; sweep(rw, visits, limit);) {
  }
}

}  // namespace

Pass place_transposes() {
  return {.name = std::string(kName),
          .summary = "Chooses layouts by minimum cut, so that the fewest bytes are transposed",
          .run = run};
}

}  // namespace lathe
