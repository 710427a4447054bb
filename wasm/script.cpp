#include "script.h"

#include <algorithm>

#include "rule_call.h"

namespace lathe {
namespace {

using emscripten::val;
using emscripten::vecFromJSArray;

// What the rules of one run share.
struct Run {
  val script;
  std::shared_ptr<std::vector<FailedRule>> failures;
  PatternReader patterns;

  // Gives the reason as it may be shown.
  std::string note_failure(const std::string& rule, const Match& match, std::string_view reason) const {
    auto found = std::ranges::find(*failures, rule, &FailedRule::rule);
    if (found == failures->end()) {
      const Value* output = match.root->output();
      found = failures->insert(found, {rule, escape_controls(reason), output ? output->name : ""});
    }
    ++found->count;
    return escape_controls(reason);
  }
};

class ScriptPredicate {
 public:
  ScriptPredicate(std::shared_ptr<Run> run, std::string rule, val function)
      : run_(std::move(run)), rule_(std::move(rule)), function_(std::move(function)) {}

  bool operator()(const Value& value, const Match& match) const {
    RuleCall call(match, run_->patterns, nullptr);
    // Without a rewriter, the call only reads.
    const val id = call.id_of(const_cast<Value*>(&value));
    const val verdict = run_->script.call<val>("test", function_, id, call.bindings());
    if (verdict["failed"].isString()) run_->note_failure(rule_, match, verdict["failed"].as<std::string>());
    return verdict["failed"].isUndefined() && verdict["declined"].isUndefined();
  }

 private:
  std::shared_ptr<Run> run_;
  std::string rule_;
  val function_;
};

class ScriptRewrite {
 public:
  ScriptRewrite(std::shared_ptr<Run> run, std::string rule, val function)
      : run_(std::move(run)), rule_(std::move(rule)), function_(std::move(function)) {}

  Outcome operator()(const Match& match, Rewriter& rw) {
    try {
      return rewrite(match, rw);
    } catch (const Error& error) {
      const std::string reason = error.cause.empty() ? error.message : error.message + ": " + error.cause;
      return rw.decline("failed: {}", run_->note_failure(rule_, match, reason));
    }
  }

 private:
  // A rule that matches what it makes would otherwise go on for minutes before its group gave up.
  static constexpr size_t kRewritesPerNode = 16;
  static constexpr size_t kSpareRewrites = 5000;

  Outcome rewrite(const Match& match, Rewriter& rw) {
    if (allowance_ == 0) allowance_ = kRewritesPerNode * rw.model().arena->node_count() + kSpareRewrites;
    const auto& counts = rw.log().rewrites_by_rule;
    if (const auto count = counts.find(rule_); count != counts.end() && count->second >= allowance_)
      fail("it does not settle, and was stopped after {} rewrites", allowance_);
    RuleCall call(match, run_->patterns, &rw);
    const val verdict = run_->script.call<val>("rewrite", function_, call.id_of(match.root), call.bindings());
    if (verdict["failed"].isString()) throw Error(verdict["failed"].as<std::string>());
    if (verdict["declined"].isString()) return rw.decline("{}", escape_controls(verdict["declined"].as<std::string>()));
    return call.apply();
  }

  std::shared_ptr<Run> run_;
  std::string rule_;
  val function_;
  size_t allowance_ = 0;
};

std::string summary_of(const val& given) {
  return given["summary"].isString() ? escape_controls(given["summary"].as<std::string>()) : "";
}

Rule rule_from(const val& given, const std::shared_ptr<Run>& run) {
  const auto name = given["name"].as<std::string>();
  const auto make_predicate = [&](const val& function) { return ScriptPredicate(run, name, function); };
  try {
    return {name, summary_of(given), run->patterns.read(given["pattern"], make_predicate),
            ScriptRewrite(run, name, given["rewrite"])};
  } catch (Error& error) {
    error.node = "the rule " + quote(name);
    throw;
  }
}

Pass pass_from(const val& given, const std::shared_ptr<Run>& run) {
  if (!given["parameter"].isUndefined()) return add_parameter(run->patterns.read(given["parameter"]));
  Pass pass{.name = given["name"].as<std::string>(), .summary = summary_of(given)};
  for (const val& rule : vecFromJSArray<val>(given["rules"])) pass.rules.push_back(rule_from(rule, run));
  return pass;
}

Extensions::Group group_from(const val& given, const std::shared_ptr<Run>& run) {
  Extensions::Group group{.name = given["name"].as<std::string>(),
                          .mode = given["once"].isTrue() ? PassGroup::Mode::Once : PassGroup::Mode::ToFixedPoint,
                          .neighbour = given["neighbour"].as<std::string>(),
                          .is_after = given["isAfter"].isTrue()};
  for (const val& member : vecFromJSArray<val>(given["passes"])) {
    const bool is_built_in = member.isString();
    group.members.push_back({is_built_in ? Pass{member.as<std::string>()} : pass_from(member, run), is_built_in});
  }
  return group;
}

}  // namespace

Extensions start_script(const val& script) {
  Extensions extensions;
  const val started = script.call<val>("start", val::module_property("answerRule"));
  const auto run = std::make_shared<Run>(Run{started, extensions.failures});
  for (const val& pass : vecFromJSArray<val>(script["passes"])) extensions.passes.push_back(pass_from(pass, run));
  for (const val& group : vecFromJSArray<val>(script["groups"])) extensions.groups.push_back(group_from(group, run));
  return extensions;
}

}  // namespace lathe
