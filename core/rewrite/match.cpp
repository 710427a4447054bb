// Matching with backtracking. Each step calls its continuation, and takes its bindings back if that fails.
#include <algorithm>

#include "ir/equality.h"
#include "rewrite/pattern.h"
#include "support/error.h"

namespace lathe {
namespace {

// A reference to a callable, which unlike std::function never allocates.
class Continuation {
 public:
  template <class Callable>
  Continuation(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* erased) { return (*static_cast<const Callable*>(erased))(); }) {}

  bool operator()() const { return call_(callable_); }

 private:
  const void* callable_;
  bool (*call_)(const void*);
};

bool has_op(const Node& node, const std::string& name) {
  return name == "*" || node.is(name) || (!node.domain.empty() && qualified_op(node) == name);
}

class Matcher {
 public:
  explicit Matcher(Node& root) { match_.root = &root; }

  const Match& result() const { return match_; }

  bool value(const Pattern& pattern, Value* candidate, Continuation next) {
    if (!candidate) return false;
    const auto finish = [&] { return holds(pattern, *candidate) && bind({pattern.name, candidate}, next); };
    switch (pattern.kind) {
      case Pattern::Kind::Op: return candidate->producer() && node(pattern, *candidate, finish);
      case Pattern::Kind::OneOf:
        return std::ranges::any_of(pattern.parts(),
                                   [&](const Pattern& part) { return value(part, candidate, finish); });
      case Pattern::Kind::NoneOf: return !matches_any(pattern.parts(), *candidate) && finish();
      default: return finish();
    }
  }

 private:
  bool holds(const Pattern& pattern, const Value& candidate) const {
    return std::ranges::all_of(pattern.predicates, [&](const auto& accepts) { return accepts(candidate, match_); });
  }

  bool matches_any(std::span<const Pattern> patterns, Value& candidate) {
    return std::ranges::any_of(patterns,
                               [&](const Pattern& part) { return value(part, &candidate, [] { return true; }); });
  }

  bool bind(Match::Binding binding, Continuation next) {
    if (binding.name.empty()) return next();
    if (const auto* bound = match_.find(binding.name)) {
      return bound->value == binding.value && bound->list == binding.list && next();
    }
    match_.bindings.push_back(std::move(binding));
    const bool matched = next();
    match_.bindings.pop_back();
    return matched;
  }

  bool node(const Pattern& pattern, Value& output, Continuation next) {
    const Node& producer = *output.producer();
    if (std::ranges::none_of(pattern.ops, [&](const auto& name) { return has_op(producer, name); }) ||
        !std::ranges::all_of(pattern.attributes, [&](const Attribute& a) { return has_attribute(producer, a); })) {
      return false;
    }
    std::span<Value* const> given = producer.inputs();
    while (!given.empty() && !given.back()) given = given.first(given.size() - 1);
    const auto operands = [&] {
      if (pattern.parts().empty()) return next();
      if (inputs(pattern.parts(), given, next)) return true;
      return pattern.either_order && given.size() == 2 && inputs(pattern.parts(), Values{given[1], given[0]}, next);
    };
    if (const auto* bound = match_.find(pattern.op_name)) {
      return qualified_op(match_.node(bound->name)) == qualified_op(producer) && operands();
    }
    return bind({pattern.op_name, &output}, operands);
  }

  bool inputs(std::span<const Pattern> patterns, std::span<Value* const> given, Continuation next) {
    if (patterns.empty()) return given.empty() && next();
    const Pattern& first = patterns[0];
    const bool is_rest = first.kind == Pattern::Kind::Rest;
    if (given.size() < (is_rest ? patterns.size() - 1 : 1)) return false;
    const auto taken = given.first(is_rest ? given.size() - (patterns.size() - 1) : 1);
    const auto others = [&] { return inputs(patterns.subspan(1), given.subspan(taken.size()), next); };
    if (!is_rest) return value(first, taken[0], others);
    return std::ranges::all_of(taken, [&](const Value* input) { return !input || holds(first, *input); }) &&
           bind({first.name, nullptr, Values(taken.begin(), taken.end())}, others);
  }

  Match match_;
};

const Match::Binding& require(const Match& match, std::string_view name) {
  const Match::Binding* binding = match.find(name);
  if (!binding) throw InternalError(lathe::format("the pattern does not bind {}", quote(name)));
  return *binding;
}

}  // namespace

const Match::Binding* Match::find(std::string_view name) const {
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? nullptr : &*found;
}

Value& Match::operator[](std::string_view name) const {
  Value* value = require(*this, name).value;
  LATHE_ASSERT(value);
  return *value;
}

Node& Match::node(std::string_view name) const {
  Node* producer = (*this)[name].producer();
  LATHE_ASSERT(producer);
  return *producer;
}

const Values& Match::list(std::string_view name) const { return require(*this, name).list; }

bool match(const Pattern& pattern, Node& node, const std::function<bool(const Match&)>& accept) {
  const auto output = std::ranges::find_if(node.outputs(), [](const Value* value) { return value; });
  Matcher matcher(node);
  return output != node.outputs().end() && matcher.value(pattern, *output, [&] { return accept(matcher.result()); });
}

}  // namespace lathe
