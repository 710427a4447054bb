#include "rewrite/target.h"

#include <algorithm>
#include <map>

namespace lathe {
namespace {

// One that `add_parameter` made: it is kept, and has the very tensor of the pattern.
Value* find_shared(const Pattern& parameter, const Model& model) {
  for (Value* value : model.graph->initializers()) {
    if (value->kept && value->name == parameter.name && value->initializer.shares_elements_with(parameter.tensor)) {
      return value;
    }
  }
  return nullptr;
}

Value& make_parameter(const Pattern& parameter, std::string_view name, Rewriter& rw) {
  Value& value = rw.weight(parameter.tensor, name);
  value.kept = parameter.is_trainable;
  if (value.kept) value.abstract = broaden(value.abstract);
  return value;
}

class TargetBuilder {
 public:
  TargetBuilder(const Match& match, Rewriter& rw) : match_(match), rw_(rw) {}

  Value& build(const Pattern& target) {
    if (target.name.empty()) return build_new(target);
    if (match_.find(target.name)) return match_[target.name];
    Value*& built = built_[target.name];
    if (!built) built = &build_new(target);
    return *built;
  }

 private:
  Value& build_new(const Pattern& target) {
    switch (target.kind) {
      case Pattern::Kind::Op: return build_node(target);
      case Pattern::Kind::Scalar:
      case Pattern::Kind::NewTensor: return rw_.constant(target.tensor);
      case Pattern::Kind::NewParameter: {
        Value* shared = find_shared(target, rw_.model());
        return shared ? *shared : make_parameter(target, target.name + "_weight", rw_);
      }
      default: fail("the target refers to {}, which the pattern does not bind", quote(target.name));
    }
  }

  Value& build_node(const Pattern& target) {
    Values inputs;
    for (const Pattern& part : target.parts()) {
      if (part.kind == Pattern::Kind::Rest) {
        std::ranges::copy(match_.list(part.name), std::back_inserter(inputs));
      } else {
        inputs.push_back(&build(part));
      }
    }
    if (match_.find(target.op_name))
      return *rw_.remake(match_.node(target.op_name), inputs, target.attributes).output();
    return *rw_.make_node(operation_named(target.ops[0], target.attributes), inputs).output();
  }

  const Match& match_;
  Rewriter& rw_;
  std::map<std::string_view, Value*> built_;
};

}  // namespace

Value& build_target(const Pattern& target, const Match& match, Rewriter& rw) {
  return TargetBuilder(match, rw).build(target);
}

Operation operation_named(const std::string& name, Attributes attributes) {
  const size_t dot = name.rfind('.');
  return {.op_type = name.substr(dot + 1),
          .domain = dot == std::string::npos ? "" : name.substr(0, dot),
          .attributes = std::move(attributes)};
}

Rewrite replace_with(Pattern target) {
  return [target = std::move(target)](const Match& match, Rewriter& rw) {
    const auto matched = std::ranges::find_if(match.root->outputs(), [](const Value* value) { return value; });
    // The target may read the matched value itself.
    rw.insert_before(match.root->next());
    return rw.replace(**matched, build_target(target, match, rw));
  };
}

Pass add_parameter(const Pattern& parameter) {
  const std::string name = "add-" + parameter.name;
  return {.name = name, .summary = "Adds a weight for later passes to share", .run = [=](Rewriter& rw) {
            if (find_shared(parameter, rw.model())) return;
            rw.attempt(name, rw.model().graph->returns(), [&] {
              Value& value = make_parameter(parameter, parameter.name, rw);
              if (value.name != parameter.name) return rw.decline("the name {} is taken", quote(parameter.name));
              value.kept = true;
              return Outcome::Rewritten;
            });
          }};
}

}  // namespace lathe
