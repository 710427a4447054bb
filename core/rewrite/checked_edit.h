// A rewrite by code that is not trusted to keep the graph valid, such as a rule in JavaScript.
//
// Nodes are made at once, since the rewriter can take those back. Replacements and erasures are held until `apply`,
// which checks them all before it makes any. New nodes find their own place in the order.
#pragma once

#include <string>
#include <vector>

#include "rewrite/pass.h"

namespace lathe {

// Lives within one `Rewriter::attempt`. Each method throws an `Error` for what cannot be, and the edit must then
// decline.
class CheckedEdit {
 public:
  CheckedEdit(const Match& match, Rewriter& rw);
  CheckedEdit(const CheckedEdit&) = delete;
  CheckedEdit& operator=(const CheckedEdit&) = delete;
  ~CheckedEdit();

  // `op` is a qualified name. The model imports its domain, at version 1, if it does not yet.
  Node& make(const std::string& op, Values inputs, Attributes attributes = {}, size_t output_count = 1);
  Value& make_with_list(const std::string& op, Values inputs, const std::string& name, const Ints& list,
                        Attributes attributes = {});
  Node& remake(const Node& like, Values inputs, Attributes changes = {});
  Value& build(const Pattern& target);

  // The node that makes `old` goes once nothing reads it, even if it has effects: the rule has matched it by name.
  void replace(Value& old, Value& equal);
  // The node goes if nothing reads it after the replacements.
  void erase(Node& node);

  Outcome apply();

 private:
  struct Replacement {
    Value* old;
    Value* equal;
  };

  bool is_new(const Node& node) const { return node.id() >= first_new_node_; }
  bool is_new(const Value& value) const { return value.id() >= first_new_value_; }
  std::vector<Node*> old_readers(const Value& value) const;

  void prepare(const std::string& op);
  void prepare(const Pattern& target);
  void require_readable(const Values& inputs) const;
  Node& note(Node& node);
  void note_all_behind(const Value& value);

  void place_after_inputs(Node& node);
  void place_before(const Value& value, Node& reader, const Replacement& replacement);
  void erase_unread(std::vector<Node*> chosen);

  const Match& match_;
  Rewriter& rw_;
  Graph& graph_;
  size_t first_new_node_;
  size_t first_new_value_;
  size_t opset_count_;
  std::vector<Node*> made_;
  std::vector<Replacement> replacements_;
  std::vector<Node*> erasures_;
};

}  // namespace lathe
