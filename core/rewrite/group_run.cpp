#include "rewrite/group_run.h"

#include <algorithm>

#include "analysis/instantiate.h"

namespace lathe {

GroupRun::GroupRun(const PassGroup& group, Rewriter& rw)
    : group_(group),
      rw_(rw),
      // Rules that only ever add nodes would fill the memory long before the last round.
      node_limit_(rw.model().arena->node_count() * 16 + 2 * kMaxExpansion) {
  begin_round();
  find_next_pass();
}

void GroupRun::step() {
  if (run_pass(group_.passes()[index_++], rw_)) has_round_changed_ = true;
  find_next_pass();
}

void GroupRun::begin_round() {
  ++round_;
  index_ = 0;
  has_round_changed_ = false;
  counts_before_round_ = rw_.log().rewrites_by_rule;
  rw_.refresh();
}

void GroupRun::find_next_pass() {
  while (!is_done_) {
    if (index_ < group_.size()) {
      if (is_due(group_.passes()[index_])) return;
      ++index_;
    } else if (wants_another_round()) {
      begin_round();
    } else {
      is_done_ = true;
    }
  }
}

bool GroupRun::is_due(const Pass& pass) {
  if (has_round_changed_ && pass.waits_for_others && group_.mode() == PassGroup::Mode::ToFixedPoint) return false;
  rw_.begin_pass(pass.name);
  if (pass.run) return rw_.is_enabled(pass.name);
  return std::ranges::any_of(pass.rules, [this](const Rule& rule) { return rw_.is_enabled(rule.name); });
}

bool GroupRun::wants_another_round() {
  if (!has_round_changed_ || group_.mode() == PassGroup::Mode::Once) return false;
  if (round_ < PassGroup::kMaxRounds && rw_.model().arena->node_count() < node_limit_) return true;
  std::vector<std::string> looping;
  for (const auto& [rule, count] : rw_.log().rewrites_by_rule) {
    if (count != counts_before_round_[rule]) looping.push_back(rule);
  }
  rw_.log().warnings.push_back(lathe::format("the group {} did not settle in {} rounds; these rules keep rewriting: {}",
                                             quote(group_.name()), round_, join(looping, ", ")));
  return false;
}

}  // namespace lathe
