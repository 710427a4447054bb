// Patterns over graphs. One describes a value by what makes it; as a target, it describes a value to build.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace lathe {

class Match;

class Pattern {
 public:
  enum class Kind : uint8_t { Any, Rest, Op, OneOf, NoneOf, Scalar, NewTensor, NewParameter };
  // Sees the bindings made so far, too.
  using Predicate = std::function<bool(const Value&, const Match&)>;

  // Binds the value. Where a name occurs twice, both must be the same value. In a target, a name that the source
  // bound stands for what it matched.
  Pattern as(std::string_view binding) const;
  // For `rest`, the predicate must hold for each value.
  Pattern where(Predicate predicate) const;
  // Binds the op itself: where that name occurs again, it must be the same op. In a target it is the op that
  // matched, with its attributes.
  Pattern op_as(std::string_view binding) const;
  // Also tries an op's two inputs the other way round.
  Pattern commuted() const;
  // Attributes that a matched node must have, be it by default, and that a built node is given.
  Pattern with(Attributes required) const;

  // Inputs or alternatives.
  std::span<const Pattern> parts() const { return shared_parts ? *shared_parts : std::span<const Pattern>(); }

  Kind kind = Kind::Any;
  std::string name;
  std::string op_name;
  std::vector<std::string> ops;
  // Copies share them: spelled out, a pattern that uses its parts several times has thousands of words.
  std::shared_ptr<const std::vector<Pattern>> shared_parts;
  std::vector<Predicate> predicates;
  Attributes attributes;
  Tensor tensor;
  bool either_order = false;
  bool is_trainable = false;
};

// Any value.
Pattern any(std::string_view name = {});
// A value whose contents are known.
Pattern constant(std::string_view name = {});
// Any number of inputs in a row, omitted ones included, bound as a list. An input list may have only one.
Pattern rest(std::string_view name = {});
// A constant of any type with one element, which is exactly this. In a target, an int64 or a double scalar.
Pattern scalar(double number);

namespace detail {
// Out of line, since the pipeline has hundreds of patterns, and the code that builds them runs at every start.
Pattern op_of(std::string_view names, std::span<const Pattern* const> inputs);
}  // namespace detail

// An output of one of the ops, which are names such as "Add|Sub": known standard ops, or `domain.Name`, or `*` for
// any. The number of inputs must agree, but no patterns at all accept any inputs. A target builds the first op.
Pattern op(std::string_view names, std::vector<Pattern> inputs = {});
template <class... More>
Pattern op(std::string_view names, const Pattern& first, const More&... more) {
  const std::array inputs{&first, &more...};
  return detail::op_of(names, inputs);
}

// Each alternative in turn, until the whole pattern matches.
Pattern one_of(std::vector<Pattern> alternatives);
// A value that none of the patterns matches.
Pattern none_of(std::vector<Pattern> excluded);

// For targets only: a new constant, and a new weight of the main graph. One weight is made for each match, unless
// `add_parameter` has made it for all to share. A trainable one is never folded or merged.
Pattern new_tensor(Tensor tensor);
Pattern new_parameter(std::string name, Tensor initial, bool trainable = false);

class Match {
 public:
  struct Binding {
    std::string_view name;
    Value* value = nullptr;
    Values list;
  };

  // Null if the name is not bound, as in an alternative that was not taken.
  const Binding* find(std::string_view name) const;
  Value& operator[](std::string_view name) const;
  // The node that makes the value.
  Node& node(std::string_view name) const;
  const Values& list(std::string_view name) const;

  Node* root = nullptr;
  std::vector<Binding> bindings;
};

// Calls `accept` for each way in which `pattern` matches the first output of `node`, until it returns true.
bool match(const Pattern& pattern, Node& node, const std::function<bool(const Match&)>& accept);

// The ops that a node must have to match, or nothing if any may.
std::vector<std::string> root_ops(const Pattern& pattern);

// The name by which a pattern refers to the node's op.
std::string qualified_op(const Operation& op);

}  // namespace lathe
