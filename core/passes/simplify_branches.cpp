// Replaces an If with the branch that it takes.
//
//   before:  y = If(true) <then: { o = Neg(x) }, else: ...>       after:  y = Neg(x)

#include "rewrite/pass.h"

namespace lathe {
namespace {

Outcome take_known_branch(const Match& m, Rewriter& rw) {
  Node& node = *m.root;
  const auto condition = m["condition"].abstract.number();
  if (!condition) return rw.decline("the condition is not known");
  Graph& branch = node.Operation::graph(*condition != 0 ? "then_branch" : "else_branch");
  if (!branch.inputs().empty() || branch.outputs().size() != node.outputs().size())
    return rw.decline("the branch does not fit the node");
  return rw.expand(node, branch, {});
}

Outcome swap_negated_branches(const Match& m, Rewriter& rw) {
  for (Attribute& branch : m.root->attributes)
    branch.name = branch.name == "then_branch" ? "else_branch" : "then_branch";
  return rw.set_input(*m.root, 0, &m["condition"]);
}

// The outer value that a branch only hands on, if any.
Value* handed_on(const Graph& branch, size_t index) {
  const Node* identity = branch.outputs()[index]->produced_by("Identity");
  return identity && &identity->input(0)->graph() != &branch ? identity->input(0) : nullptr;
}

Outcome bypass_agreeing_branches(const Match& m, Rewriter& rw) {
  const Node& node = *m.root;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    Value* value = handed_on(node.Operation::graph("then_branch"), i);
    if (value && !node.output(i)->uses().empty() && value == handed_on(node.Operation::graph("else_branch"), i)) {
      return rw.replace(*node.output(i), *value);
    }
  }
  return rw.decline("the branches agree on no output that is read");
}

}  // namespace

Pass simplify_branches() {
  return {
      .name = "simplify-branches",
      .summary = "Removes Ifs whose outcome is known",
      .rules =
          {
              {"take-known-branch", "An If on a known condition becomes its branch", op("If", any("condition")),
               take_known_branch},
              {"swap-negated-branches", "An If on a Not swaps its branches", op("If", op("Not", any("condition"))),
               swap_negated_branches},
              {"bypass-agreeing-branches", "A value that both branches hand on is read directly", op("If"),
               bypass_agreeing_branches},
          },
  };
}

}  // namespace lathe
