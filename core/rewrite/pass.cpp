// Applying the rules of a pass, with a worklist.
#include "rewrite/pass.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/phases.h"
#include "ir/verify.h"

namespace lathe {
namespace {

class RuleDriver {
 public:
  RuleDriver(const Pass& pass, Rewriter& rw) : rw_(rw) {
    if (pass.changes_rounding) exact_ = phase_sources(rw.nodes({"CumSum"}));
    for (const Rule& rule : pass.rules) {
      if (!rw.is_enabled(rule.name)) continue;
      const std::vector<std::string> ops = root_ops(rule.pattern);
      for (const std::string& op : ops) by_op_.try_emplace(op, for_any_op_).first->second.push_back(&rule);
      if (!ops.empty()) continue;
      for_any_op_.push_back(&rule);
      for (auto& [op, rules] : by_op_) rules.push_back(&rule);
    }
  }

  bool has_rules() const { return !by_op_.empty() || !for_any_op_.empty(); }

  void run() {
    const Arena& arena = *rw_.model().arena;
    is_waiting_.assign(arena.node_count(), false);
    std::vector<std::string> ops;
    ops.reserve(by_op_.size());
    for (const auto& [op, rules] : by_op_) ops.push_back(op);
    const std::vector<Node*> sweep = rw_.nodes(for_any_op_.empty() ? ops : std::vector<std::string>());
    for (const Node* node : sweep) is_waiting_[node->id()] = true;
    for (Node* start : sweep) {
      // Rules that undo each other or multiply nodes run out of this, and the group's round limit names them.
      size_t allowance = kRewritesPerNode;
      for (worklist_ = {start}; !worklist_.empty();) {
        Node& node = *worklist_.back();
        worklist_.pop_back();
        is_waiting_[node.id()] = false;
        if (allowance > 0 && visit(node)) --allowance;
      }
    }
  }

 private:
  static constexpr size_t kRewritesPerNode = 256;

  bool visit(Node& node) {
    if (node.is_erased() || node.is_return()) return false;
    const auto found = node.domain.empty() ? by_op_.find(node.op_type) : by_op_.find(qualified_op(node));
    for (const Rule* rule : found == by_op_.end() ? for_any_op_ : found->second) {
      const auto rewrite = [&](const Match& m) {
        return rw_.attempt(rule->name, node, [&] {
          if (exact_.contains(&node)) return rw_.decline("its last bit shifts the phase of a wave");
          return rule->rewrite(m, rw_);
        });
      };
      if (!match(rule->pattern, node, std::ref(rewrite))) continue;
      is_waiting_.resize(rw_.model().arena->node_count());
      std::for_each(rw_.touched().rbegin(), rw_.touched().rend(), [this](Node* touched) {
        if (is_waiting_[touched->id()]) return;
        is_waiting_[touched->id()] = true;
        worklist_.push_back(touched);
      });
      return true;
    }
    return false;
  }

  Rewriter& rw_;
  std::unordered_set<const Node*> exact_;
  std::unordered_map<std::string, std::vector<const Rule*>> by_op_;
  std::vector<const Rule*> for_any_op_;
  std::vector<Node*> worklist_;
  std::vector<bool> is_waiting_;
};

}  // namespace

bool run_pass(const Pass& pass, Rewriter& rw) {
  const uint64_t before = rw.log().rewrites;
  rw.begin_pass(pass.name);
  if (pass.run) {
    if (!rw.is_enabled(pass.name)) return false;
    pass.run(rw);
  } else {
    RuleDriver driver(pass, rw);
    if (!driver.has_rules()) return false;
    driver.run();
  }
#ifdef LATHE_VERIFY
  try {
    verify(rw.model());
  } catch (const InternalError& error) {
    throw InternalError(lathe::format("{}, after {}", error.what(), pass.name));
  }
#endif
  if (rw.settings().after_pass) rw.settings().after_pass(pass.name, rw.model());
  return rw.log().rewrites != before;
}

}  // namespace lathe
