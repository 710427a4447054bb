// One run of a group, pass by pass, so that a caller can report progress or stop between two.
#pragma once

#include "rewrite/pass.h"

namespace lathe {

// The group and the rewriter must outlive it.
class GroupRun {
 public:
  GroupRun(const PassGroup& group, Rewriter& rw);

  bool is_done() const { return is_done_; }
  // Where it stands: the round from 1, and the place in the group of the pass that `step` will run.
  int round() const { return round_; }
  size_t index() const { return index_; }
  bool has_changed() const { return round_ > 1 || has_round_changed_; }

  void step();

 private:
  void begin_round();
  void find_next_pass();
  bool is_due(const Pass& pass);
  bool wants_another_round();

  const PassGroup& group_;
  Rewriter& rw_;
  size_t node_limit_;
  decltype(Log::rewrites_by_rule) counts_before_round_;
  int round_ = 0;
  size_t index_ = 0;
  bool has_round_changed_ = false;
  bool is_done_ = false;
};

}  // namespace lathe
