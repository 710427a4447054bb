// Computes the projections of an attention block with one product. The Reshapes and Transposes after them can then
// merge too.
//
//   before:  q = Reshape(Add(MatMul(x, wq), bq))       after:  a, b = Split(Add(MatMul(x, [wq wk]), [bq bk]))
//            k = Reshape(Add(MatMul(x, wk), bk))               q = Reshape(a), k = Reshape(b)
#include <algorithm>

#include "ops/lazy.h"
#include "passes/queries.h"
#include "passes/shapes/cuts.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr size_t kMaxSiblings = 16;
// The Split copies the result once more, which is nothing beside sums of this many terms.
constexpr int64_t kLeastDepth = 64;
// The merged weight is in memory while it is written.
constexpr int64_t kMaxElementsMerged = int64_t{1} << 23;

struct Projection {
  Node* product;
  Tensor weight;
  Tensor bias;
  Value* result;
};

bool is_own_weight(const Value& value) { return value.is_constant() && has_sole_use(value); }

std::optional<Projection> projection_at(Node& node) {
  if (!node.is("MatMul") || !is_own_weight(*node.input(1)) || node.input(1)->abstract.rank() != 2) return std::nullopt;
  Projection found{&node, node.input(1)->initializer, {}, node.output()};
  if (const Node* sum = sole_reader(*found.result); sum && sum->is("Add")) {
    const Value& bias = *sum->input(sum->input(0) == found.result ? 1 : 0);
    if (!is_own_weight(bias) || bias.initializer.dims() != Ints{found.weight.dim(1)}) return std::nullopt;
    found.bias = bias.initializer;
    found.result = sum->output();
  }
  const Node* reshape = sole_reader(*found.result);
  const Node* next = is_reshaping(reshape) ? sole_reader(*reshape->output()) : nullptr;
  return next && next->is("Transpose") ? std::optional(found) : std::nullopt;
}

Tensor side_by_side(const std::vector<Projection>& projections, Tensor Projection::* member) {
  std::vector<Tensor> parts;
  Ints dims = (projections[0].*member).dims();
  dims.back() = 0;
  int steps = 1;
  for (const Projection& projection : projections) {
    dims.back() += parts.emplace_back(projection.*member).dims().back();
    steps += parts.back().recipe_steps();
  }
  const auto compute = [parts] { return fold("Concat", parts, {{"axis", int64_t{-1}}}); };
  return Tensor::from_recipe(parts[0].dtype(), dims, {.compute = compute, .steps = steps});
}

Outcome merge(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  const auto own = projection_at(*m.root);
  if (!own || !x.shape() || x.uses().size() > kMaxSiblings) return rw.decline("it makes no heads for attention");
  if (rw.opset() <= kLastFusedAttentionOpset) return rw.decline("runtimes fuse the separate products at this opset");
  std::vector<Projection> siblings;
  for (const Use& use : x.uses()) {
    const auto other = &use.node->graph() == &m.root->graph() ? projection_at(*use.node) : std::nullopt;
    if (other && use.index == 0 && !other->bias == !own->bias) siblings.push_back(*other);
  }
  if (siblings.size() < 2) return rw.decline("no other projection reads {}", quote(x.name));
  std::ranges::sort(siblings, [](const Projection& a, const Projection& b) { return a.product->precedes(*b.product); });
  Ints widths;
  int64_t elements = 0;
  for (const Projection& sibling : siblings) {
    widths.push_back(sibling.weight.dim(1));
    elements += sibling.weight.count();
  }
  if (own->weight.dim(0) < kLeastDepth || elements > kMaxElementsMerged) return rw.decline("the sizes gain nothing");

  rw.insert_before(*siblings[0].product);
  Value* all = &rw.make("MatMul", {&x, &rw.constant(side_by_side(siblings, &Projection::weight), "projections")});
  if (own->bias) all = &rw.make("Add", {all, &rw.constant(side_by_side(siblings, &Projection::bias), "biases")});
  const Values parts = make_split(*all, *all->abstract.rank() - 1, widths, rw);
  for (size_t i = 0; i < parts.size(); ++i) static_cast<void>(rw.replace(*siblings[i].result, *parts[i]));
  return Outcome::Rewritten;
}

}  // namespace

Pass merge_projections() {
  return {.name = "merge-projections",
          .summary = "Computes queries, keys and values with one MatMul",
          .rules = {{"merge-sibling-products", "MatMuls of one input whose results are split into heads",
                     op("MatMul", any("x"), constant()), merge}}};
}

}  // namespace lathe
