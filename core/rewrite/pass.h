// Rules, the passes that apply them, and groups of passes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rewrite/pattern.h"
#include "rewrite/rewriter.h"

namespace lathe {

using Rewrite = std::function<Outcome(const Match&, Rewriter&)>;

struct Rule {
  std::string name;
  std::string summary;
  Pattern pattern;
  // If it declines, it is offered the next way in which the pattern matches.
  Rewrite rewrite;
};

// A rewrite that builds `target` and replaces the matched value with it.
Rewrite replace_with(Pattern target);

struct Pass {
  std::string name;
  std::string summary;
  // Tried in order at each node, and again wherever a rewrite has changed something.
  std::vector<Rule> rules;
  // In place of rules, for a pass that looks at whole graphs. It makes its attempts under its own name.
  std::function<void(Rewriter&)> run;
  // In a group that runs to a fixed point, sits out each round in which an earlier pass has changed the model.
  bool waits_for_others = false;
  // Its rules may change the last bits of results, so they decline at the sources of a phase (analysis/phases.h).
  bool changes_rounding = false;
};

// A pass that makes the weight of a `new_parameter` pattern once, for the targets of later passes to share.
Pass add_parameter(const Pattern& parameter);

// Whether the pass changed the model.
bool run_pass(const Pass& pass, Rewriter& rw);

class PassGroup {
 public:
  enum class Mode : uint8_t { Once, ToFixedPoint };
  static constexpr int kMaxRounds = 32;

  explicit PassGroup(std::string name, Mode mode = Mode::ToFixedPoint, std::vector<Pass> passes = {});

  const std::string& name() const { return name_; }
  const std::vector<Pass>& passes() const { return passes_; }
  size_t size() const { return passes_.size(); }
  Mode mode() const { return mode_; }
  void set_mode(Mode mode) { mode_ = mode; }

  // Throws an `Error` if the pass has nothing to run, or if its name is taken.
  void add(Pass pass);
  // Whether there was a pass of that name.
  bool remove(std::string_view pass_name);

  // Every pass in order. Both return whether the model changed.
  bool run_round(Rewriter& rw) const;
  // One round, or rounds until one changes nothing. At the limit, a warning in the log names the rules that loop.
  bool run(Rewriter& rw) const;

 private:
  std::string name_;
  Mode mode_;
  std::vector<Pass> passes_;
};

}  // namespace lathe
