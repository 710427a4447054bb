// Lets a region of nodes that work row by row run in the shape of its neighbours, where that saves Reshapes.
//
//   before:  a = Reshape(x, [-1, 64])       after:  y = Relu(MatMul(x, w))
//            b = Relu(MatMul(a, w))
//            y = Reshape(b, [2, 5, 32])
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "analysis/effects.h"
#include "ops/op.h"
#include "passes/shapes/reshapes.h"
#include "passes/shapes/rows.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::string_view kName = "regroup-rows";
// A region has many Reshapes around it, and only so many of them may propose a shape.
constexpr int kMaxProposals = 6;
// In Reshapes, what the loss of a fused Add and LayerNormalization is taken to cost.
constexpr int64_t kSkipNormCost = 4;

Node* reshaping_reader(const Use& use) {
  const bool is_near = &use.node->graph() == &use.node->input(use.index)->graph();
  return is_near && use.index == 0 && is_reshaping(use.node) && !is_kept(*use.node) ? use.node : nullptr;
}

// Runtimes fuse these with the node before or after, so no Reshape may come between.
bool fuses(const Node* node) {
  return node && node->def &&
         (node->def->precision == Precision::Gains || marks_quantization(*node) || node->is("BatchNormalization"));
}

// ONNX Runtime fuses a residual sum with the normalization that alone reads it, but only with three axes.
bool is_skip_connection(const Node& node, const Regrouping& rows) {
  const auto normalizes = [](const Use& use) {
    return use.node->is("LayerNormalization") || use.node->is("ReduceMean") || use.node->is("Sub");
  };
  return node.is("Add") && node.output()->abstract.rank() == 3 && rows.fits(*node.input(0)) &&
         rows.fits(*node.input(1)) && std::ranges::all_of(node.output()->uses(), normalizes);
}

class RegionMover {
 public:
  RegionMover(const RowRegion& region, const Regrouping& rows, Rewriter& rw)
      : region_(region), rows_(rows), rw_(rw), inside_(region.nodes.begin(), region.nodes.end()) {}

  Outcome run() {
    if (parts_fused_nodes()) return rw_.decline("a Reshape would part nodes that runtimes fuse");
    if (saving() <= 0) return rw_.decline("the shape {} saves no Reshape", rows_.to);
    for (Node* node : region_.nodes) move(*node);
    for (const Use& exit : region_.exits) leave(exit);
    for (const auto& [old, made] : replacements_) static_cast<void>(rw_.replace(*old, *made));
    return Outcome::Rewritten;
  }

 private:
  bool parts_fused_nodes() const {
    const auto parts_exit = [](const Use& exit) {
      const Node& producer = *exit.node->input(exit.index)->producer();
      const bool is_scale = producer.is("Mul") || producer.is("Div");
      return marks_quantization(*exit.node) || (is_scale && fuses(exit.node));
    };
    return std::ranges::any_of(region_.entries, [](const Value* entry) { return fuses(entry->producer()); }) ||
           std::ranges::any_of(region_.exits, parts_exit);
  }

  // In nodes.
  int64_t saving() const {
    int64_t saved = 0;
    for (const Value* entry : region_.entries) {
      const Node* reshape = entry->producer();
      const bool goes = !entry->kept && std::ranges::all_of(entry->uses(), [&](const Use& use) {
        return inside_.contains(use.node) && !rows_.is_shared(*use.node, use.index);
      });
      if (goes && is_reshaping(reshape) && !reshape->kept) ++saved;
      if (!is_reshaping(reshape) || !same_shape(reshape->input(0)->shape(), rows_.regrouped(*entry))) --saved;
    }
    std::unordered_set<const Value*> restored;
    for (const Use& exit : region_.exits) {
      const Value& value = *exit.node->input(exit.index);
      const Node* reshape = reshaping_reader(exit);
      if (!reshape && restored.insert(&value).second) --saved;
      if (reshape && same_shape(reshape->output()->shape(), rows_.regrouped(value))) ++saved;
    }
    for (const Node* node : region_.nodes) saved -= is_skip_connection(*node, rows_) ? kSkipNormCost : 0;
    return saved;
  }

  static Value& require(Value* reshaped) {
    if (!reshaped) fail("a Reshape at the border would have no target");
    return *reshaped;
  }

  // A new node that read a value which is to be replaced would keep the old region alive.
  void require_outside(const Value& value) const {
    const Value& source = is_reshaping(value.producer()) ? *value.producer()->input(0) : value;
    if (inside_.contains(source.producer())) fail("{} leads back into the region", quote(value.name));
  }

  Value& regrouped(Value& old) {
    Value*& made = regrouped_[&old];
    if (!made) {
      Value& source = is_reshaping(old.producer()) ? *old.producer()->input(0) : old;
      require_outside(source);
      made = &require(reshape_to(source, rows_.regrouped(old), rw_));
    }
    return *made;
  }

  void move(Node& node) {
    rw_.insert_before(node);
    Values inputs = node.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!rows_.is_shared(node, i)) {
        inputs[i] = &regrouped(*inputs[i]);
      } else if (const auto statistic = statistics_.find(inputs[i]); statistic != statistics_.end()) {
        inputs[i] = statistic->second;
      } else if (inputs[i]) {
        require_outside(*inputs[i]);
      }
    }
    Node& made = remake_regrouped(node, inputs, rows_, rw_);
    if (!same_shape(made.output()->shape(), rows_.regrouped(*node.output()))) fail("{} would change its shape", node);
    rw_.succeed(node, made);
    regrouped_[node.output()] = made.output();
    for (size_t i = 1; i < node.outputs().size(); ++i) {
      if (node.output(i)) replacements_.emplace_back(node.output(i), statistics_[node.output(i)] = made.output(i));
    }
  }

  // Where no constant gives the old shape, the target of a Reshape that led into the region may.
  Value& restore(Value& old) {
    Value& made = regrouped(old);
    if (Value* restored = reshape_to(made, *old.shape(), rw_)) return *restored;
    const auto entry = std::ranges::find_if(region_.entries, [&](const Value* value) {
      return value->produced_by("Reshape") && &value->graph() == &old.graph() &&
             same_shape(value->shape(), old.shape()) && value->producer()->precedes(*old.producer());
    });
    return require(entry == region_.entries.end() ? nullptr : reshape_like(made, *(*entry)->producer(), rw_));
  }

  void leave(const Use& exit) {
    Value& old = *exit.node->input(exit.index);
    if (Node* reshape = reshaping_reader(exit)) {
      rw_.insert_before(*reshape);
      replacements_.emplace_back(reshape->output(), &require(reshape_like(regrouped(old), *reshape, rw_)));
    } else if (restored_.insert(&old).second) {
      rw_.insert_before(*old.producer());
      replacements_.emplace_back(&old, &restore(old));
    }
  }

  const RowRegion& region_;
  const Regrouping& rows_;
  Rewriter& rw_;
  std::unordered_set<const Node*> inside_;
  std::unordered_map<const Value*, Value*> regrouped_;
  std::unordered_map<const Value*, Value*> statistics_;  // Further outputs, which have no rows.
  std::unordered_set<const Value*> restored_;
  std::vector<std::pair<Value*, Value*>> replacements_;
};

std::optional<Regrouping> regrouping(const Shape& from, const Shape& to) {
  if (!from || !to || from->empty() || to->empty() || *from == *to) return std::nullopt;
  Regrouping rows{*from, *to, from->size() > 1 && to->size() > 1 && from->back() == to->back(), true};
  if (rows.has_columns) {
    rows.from.pop_back();
    rows.to.pop_back();
  }
  return product(rows.from) == product(rows.to) ? std::optional(rows) : std::nullopt;
}

class Regrouper {
 public:
  explicit Regrouper(Rewriter& rw)
      : rw_(rw), visits_left_(static_cast<int64_t>(rw.model().arena->node_count()) * 2 * kMaxProposals) {}

  // The region on either side of the node might take the shape on the other.
  void visit(Node& reshape) {
    const Value& before = *reshape.input(0);
    const Value& after = *reshape.output();
    if (!after.uses().empty() && propose(reshape, after.uses()[0].node, regrouping(after.shape(), before.shape())))
      return;
    propose(reshape, before.producer(), regrouping(before.shape(), after.shape()));
  }

 private:
  bool propose(Node& reshape, Node* start, std::optional<Regrouping> rows) {
    if (!start || !rows || &start->graph() != &reshape.graph()) return false;
    // The last product may widen the rows to a shape that nothing can restore.
    for (const bool takes_products : {true, false}) {
      rows->takes_products = takes_products;
      if (!rows->suits(*start) || proposals_[start->id()] >= kMaxProposals || visits_left_ < 0) return false;
      const RowRegion region = row_region(*start, *rows);
      visits_left_ -= std::ssize(region.nodes);
      for (const Node* node : region.nodes) ++proposals_[node->id()];
      if (rw_.attempt(kName, reshape, [&] { return RegionMover(region, *rows, rw_).run(); })) return true;
      if (std::ranges::none_of(region.nodes, fuses)) break;
    }
    return false;
  }

  Rewriter& rw_;
  int64_t visits_left_;  // A region that grows with each move would else be walked again and again.
  std::unordered_map<uint32_t, int> proposals_;
};

void run(Rewriter& rw) {
  Regrouper regrouper(rw);
  for (const Graph* graph : rw.graphs()) {
    for (Node* node : graph->nodes()) {
      if (!node->is_erased() && is_reshaping(node)) regrouper.visit(*node);
    }
  }
}

}  // namespace

Pass regroup_rows() {
  return {.name = std::string(kName),
          .summary = "Moves Reshapes across nodes that work row by row, to merge them",
          .run = run};
}

}  // namespace lathe
