// One call of a JavaScript rule or predicate. It answers the requests that src/rule-call.ts makes meanwhile.
#pragma once

#include <emscripten/val.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "patterns.h"
#include "rewrite/checked_edit.h"

namespace lathe {

// Values and nodes go to JavaScript as their ids, and only those that this call has handed out are taken back.
class RuleCall {
 public:
  // A predicate has no rewriter.
  RuleCall(const Match& match, PatternReader& patterns, Rewriter* rw);
  ~RuleCall();

  emscripten::val id_of(Value* value);
  emscripten::val id_of(Node* node);
  emscripten::val bindings();

  // Throws the `Error` of the first request that failed, even if the rule has caught that, or else as the edit does.
  Outcome apply();

  // For the call that is under way.
  static emscripten::val answer(const emscripten::val& request);

 private:
  emscripten::val query(const std::string& name, const emscripten::val& request);
  emscripten::val edit(const std::string& name, const emscripten::val& request);
  emscripten::val describe(Value& value);
  emscripten::val describe(Node& node);
  emscripten::val ids_of(const Values& values);
  Value& value(const emscripten::val& id) const;
  Node& node(const emscripten::val& id) const;
  Values values(const emscripten::val& ids) const;

  const Match& match_;
  PatternReader& patterns_;
  Rewriter* rw_;
  std::optional<CheckedEdit> edit_;
  std::unordered_map<uint32_t, Value*> values_;
  std::unordered_map<uint32_t, Node*> nodes_;
  std::optional<Error> first_error_;
};

}  // namespace lathe
