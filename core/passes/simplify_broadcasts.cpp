// Removes the work of spreading a tensor out where its readers do not need that.
//
//   before:  e = Expand(mask, s)       after:  f = Cast(mask)
//            f = Cast(e)                       y = Add(x, f)
//            y = Add(x, f)
#include <algorithm>
#include <map>

#include "analysis/effects.h"
#include "passes/shapes/regular.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr int kBroadcastOpset = 8;
// The most readers that one rewrite follows.
constexpr size_t kMaxReaders = 512;

Outcome fix_expand_target(const Match& m, Rewriter& rw) {
  const Shape& from = m["x"].shape();
  const Shape& to = m["y"].shape();
  if (m["target"].abstract.constant) return rw.decline("the target is constant");
  if (!from || !to) return rw.decline("a rank is not known");
  Dims target = *to;
  std::transform(from->rbegin(), from->rend(), to->rbegin(), target.rbegin(),
                 [](const Dim& before, const Dim& after) { return before == after ? 1 : after; });
  const auto numbers = to_constants(target);
  if (!numbers) return rw.decline("it spreads to a size that is not fixed");
  return rw.replace(m["y"], rw.make("Expand", {&m["x"], &rw.constant(Tensor::list(*numbers), "shape")}));
}

// Whether the node fails on some values of its elements, which it never sees if its output is empty.
bool may_fail_on_elements(const Node& node) {
  if (node.is("Cast") || node.is("CastLike")) return node.input(0)->dtype() == DataType::String;
  if ((!node.is("Div") && !node.is("Mod")) || is_float(node.output()->dtype())) return false;
  // The lowest integer divided by -1 overflows.
  const std::optional<Ints> divisors = node.input(1)->abstract.integers();
  return !divisors || std::ranges::contains(*divisors, 0) || std::ranges::contains(*divisors, -1);
}

// Whether the node, given `inputs` that broadcast to its own, gives a result that broadcasts to its own.
bool takes_narrow_inputs(const Node& node, const Values& inputs) {
  if (node.is("MatMul")) {
    // ONNX Runtime does not broadcast the left operand to an empty batch.
    const Shape& right = inputs[1]->shape();
    const auto is_filled = [](const Dim& size) { return never_equal(size, 0); };
    const bool has_batches = right && right->size() >= 2 && std::all_of(right->begin(), right->end() - 2, is_filled);
    if (inputs[0] != node.input(0) && !has_batches) return false;
    return std::ranges::equal(inputs, node.inputs(), [](const Value* narrow, const Value* wide) {
      return narrow->abstract.rank() >= 2 && narrow->abstract.dim(-1) == wide->abstract.dim(-1) &&
             narrow->abstract.dim(-2) == wide->abstract.dim(-2);
    });
  }
  if (may_fail_on_elements(node) && !never_equal(node.output()->abstract.count(), 0)) return false;
  // The slope of a PRelu must broadcast to its data.
  if (node.is("PRelu") && inputs[0] != node.input(0)) return false;
  return node.def && node.def->elementwise && node.domain.empty() && node.outputs().size() == 1 && !has_effects(node);
}

// Gives the readers narrow values, and their readers too, until each result has its old shape.
class Narrowing {
 public:
  explicit Narrowing(Rewriter& rw) : rw_(rw) {}

  Outcome run(Value& wide, Value& narrow) {
    if (!pass_on(wide, narrow)) return rw_.decline("{} is needed in full", quote(wide.name));
    while (!readers_.empty()) {
      const auto first = std::ranges::min_element(readers_, [](Node* a, Node* b) { return a->precedes(*b); });
      Node& reader = **first;
      readers_.erase(first);
      if (!narrow_reader(reader)) return rw_.decline("{} needs the full shape", reader);
    }
    for (const auto& [old, made] : results_) static_cast<void>(rw_.replace(*old, *made));
    return results_.empty() ? rw_.decline("nothing reads it") : Outcome::Rewritten;
  }

 private:
  bool pass_on(const Value& wide, Value& narrow) {
    narrowed_[wide.id()] = &narrow;
    if (wide.is_output() || wide.kept || (followed_ += wide.uses().size()) > kMaxReaders) return false;
    for (const Use& use : wide.uses()) {
      if (&use.node->graph() != &wide.graph() || is_kept(*use.node)) return false;
      if (!use.node->is("MatMul") && !(use.node->def && use.node->def->elementwise)) return false;
      if (!std::ranges::contains(readers_, use.node)) readers_.push_back(use.node);
    }
    return true;
  }

  bool narrow_reader(Node& reader) {
    Values inputs = reader.inputs();
    for (Value*& input : inputs) {
      if (input && narrowed_.contains(input->id())) input = narrowed_[input->id()];
    }
    if (!takes_narrow_inputs(reader, inputs)) return false;
    rw_.insert_before(reader);
    Value& made = *rw_.remake(reader, inputs).output();
    if (!same_shape(made.shape(), reader.output()->shape())) return made.shape() && pass_on(*reader.output(), made);
    narrowed_[reader.output()->id()] = &made;
    results_.emplace_back(reader.output(), &made);
    return true;
  }

  Rewriter& rw_;
  std::map<uint32_t, Value*> narrowed_;
  std::vector<Node*> readers_;
  std::vector<std::pair<Value*, Value*>> results_;
  size_t followed_ = 0;
};

// Whether the node is a Tile that repeats only axes of size 1, as an Expand does.
bool only_spreads(const Node& node) {
  const auto spreads = [](const Dim& before, const Dim& after) { return before == 1 || before == after; };
  return node.is("Tile") && node.input(0)->shape() && node.output()->shape() &&
         std::ranges::equal(*node.input(0)->shape(), *node.output()->shape(), spreads);
}

Outcome drop_expand(const Match& m, Rewriter& rw) {
  if (rw.opset() < kBroadcastOpset) return rw.decline("not all ops broadcast at this opset");
  if (m.root->is("Expand") || only_spreads(*m.root)) return Narrowing(rw).run(m["y"], *m.root->input(0));
  const Tensor element = uniform_element(m["y"]);
  return element ? Narrowing(rw).run(m["y"], rw.constant(element, "fill")) : rw.decline("its element is not known");
}

Outcome merge_expands(const Match& m, Rewriter& rw) {
  Value& direct = rw.make("Expand", {&m["x"], m.root->input(1)});
  if (!same_shape(direct.shape(), m["y"].shape())) return rw.decline("the first Expand adds sizes of its own");
  return rw.replace(m["y"], direct);
}

Outcome decide_where(const Match& m, Rewriter& rw) {
  const Tensor condition = uniform_element(m["condition"]);
  if (!condition && &m["a"] != &m["b"]) return rw.decline("the condition is not the same everywhere");
  Value& chosen = condition && is_all_zeros(m["condition"]) ? m["b"] : m["a"];
  if (!same_shape(chosen.shape(), m["y"].shape())) return rw.decline("the other operands may add sizes");
  return rw.replace(m["y"], chosen);
}

}  // namespace

Pass simplify_broadcasts() {
  return {
      .name = "simplify-broadcasts",
      .summary = "Leaves the spreading of tensors to the nodes that broadcast",
      .rules =
          {
              {"decide-where", "A Where that takes the same side everywhere",
               op("Where", any("condition"), any("a"), any("b")).as("y"), decide_where},
              {"drop-expand", "An Expand, Tile or ConstantOfShape whose readers broadcast by themselves",
               one_of({op("Expand|Tile|ConstantOfShape"), op(kReshapingOps, op("ConstantOfShape"), rest())}).as("y"),
               drop_expand},
              {"merge-expands", "An Expand that the next one makes needless",
               op("Expand", op("Expand", any("x"), any()), any()).as("y"), merge_expands},
              {"fix-expand-target", "A computed target becomes a constant, with 1 for the sizes that stay",
               op("Expand", any("x"), any("target")).as("y"), fix_expand_target},
          },
  };
}

}  // namespace lathe
