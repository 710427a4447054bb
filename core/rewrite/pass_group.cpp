// Groups of passes.
#include <algorithm>

#include "rewrite/group_run.h"

namespace lathe {
namespace {

void require_source(const Pattern& pattern, const Rule& rule) {
  if (pattern.kind == Pattern::Kind::NewTensor || pattern.kind == Pattern::Kind::NewParameter) {
    throw Error(lathe::format("the pattern of the rule {} makes a new value", quote(rule.name)),
                "new tensors and parameters belong in a target", "match a constant with constant() or scalar()");
  }
  for (const Pattern& part : pattern.parts()) require_source(part, rule);
}

}  // namespace

PassGroup::PassGroup(std::string name, Mode mode, std::vector<Pass> passes) : name_(std::move(name)), mode_(mode) {
  for (Pass& pass : passes) add(std::move(pass));
}

void PassGroup::add(Pass pass) {
  if (!pass.run && pass.rules.empty()) fail("the pass {} has nothing to run", quote(pass.name));
  if (std::ranges::contains(passes_, pass.name, &Pass::name)) {
    fail("the group {} already has a pass {}", quote(name_), quote(pass.name));
  }
  for (const Rule& rule : pass.rules) require_source(rule.pattern, rule);
  passes_.push_back(std::move(pass));
}

bool PassGroup::remove(std::string_view pass_name) {
  return std::erase_if(passes_, [&](const Pass& pass) { return pass.name == pass_name; }) > 0;
}

bool PassGroup::run_round(Rewriter& rw) const {
  GroupRun run(*this, rw);
  while (!run.is_done() && run.round() == 1) run.step();
  return run.has_changed();
}

bool PassGroup::run(Rewriter& rw) const {
  GroupRun run(*this, rw);
  while (!run.is_done()) run.step();
  return run.has_changed();
}

}  // namespace lathe
