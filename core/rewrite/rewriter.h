// Every edit to a model goes through the rewriter, within `attempt`. It keeps use lists, names and inferred shapes
// current, removes what becomes dead, and logs each rewrite and each reason for declining.
//
// A value never changes its meaning: what was inferred of it stays true. To compute something else, make a new node.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/infer.h"
#include "analysis/rounding_sensitivity.h"
#include "ir/model.h"
#include "rewrite/log.h"
#include "rewrite/names.h"
#include "rewrite/node_index.h"

namespace lathe {

enum class [[nodiscard]] Outcome : uint8_t { Declined, Rewritten };

struct RewriteSettings {
  // Names of passes and rules. If `only` is empty, all run but those in `skip`.
  std::set<std::string, std::less<>> only;
  std::set<std::string, std::less<>> skip;
  uint64_t max_rewrites = std::numeric_limits<uint64_t>::max();
  bool log_entries = false;
  std::function<void(std::string_view pass, const Model&)> after_pass;
};

class Rewriter {
 public:
  // Infers the model's shapes, and throws if it certainly cannot run.
  explicit Rewriter(Model& model, RewriteSettings settings = {});

  Model& model() const { return model_; }
  Log& log() { return log_; }
  const RewriteSettings& settings() const { return settings_; }

  // ---- For passes ----

  // Infers the model anew if it has changed. Facts stay true without this, but may not be the sharpest.
  void refresh();
  void begin_pass(std::string_view name);
  // Whether the settings let this rule of the current pass run.
  bool is_enabled(std::string_view rule) const;
  // The graphs that may be edited, outer ones first: all but those within unknown ops.
  std::vector<Graph*> graphs() const { return index_.graphs(); }
  // Their nodes with one of these qualified ops, or with any if none is given, oldest first.
  std::vector<Node*> nodes(const std::vector<std::string>& ops) const { return index_.nodes(ops); }

  // Runs `edit` as one rewrite at `node`, which may be a graph's `returns()`. New nodes go before it. An edit checks
  // first and changes last: if it declines or throws an `Error`, only the nodes that it made are taken back.
  bool attempt(std::string_view rule, Node& node, const std::function<Outcome()>& edit);
  // The nodes that the last rewrite made, or whose inputs or readers it changed. Some may be erased.
  std::span<Node* const> touched() const { return touched_; }

  // ---- For edits ----

  // The reason is put together only if it is logged.
  template <class... Args>
  Outcome decline(std::string_view pattern, const Args&... args) {
    if (settings_.log_entries) entry_.declined = lathe::format(pattern, args...);
    return Outcome::Declined;
  }

  // The version of the standard domain where new nodes go, or 0.
  int opset() const;
  // Whether the standard op exists at that opset, with this type for its first input.
  bool supports(std::string_view op_type, DataType type) const;
  // For an edit that changes how `value` is rounded. Throws an `Error` if that could reach a discontinuity.
  void require_rounding_tolerance(const Value& value);
  void insert_before(Node& node) { position_ = &node; }

  Value& constant(Tensor tensor, std::string_view name_hint = "const");
  // A constant of the main graph, for values that several graphs read.
  Value& weight(Tensor tensor, std::string_view name_hint);
  // A node of a standard op with one output, inferred. Throws an `Error` if the inputs do not suit the op.
  Value& make(std::string_view op_type, Values inputs, Attributes attributes = {});
  // The same for an op that takes the list `name` as an attribute in early opsets, and later as its next input.
  Value& make_with_list(std::string_view op_type, Values inputs, std::string_view name, const Ints& list,
                        Attributes attributes = {});
  Node& make_node(Operation operation, Values inputs, size_t output_count = 1);
  // A node with the op, attributes and outputs of `like`, on other inputs, after `changes` to the attributes.
  Node& remake(const Node& like, Values inputs, Attributes changes = {});

  // Lets a new node have the name of an old one, if that goes. `replace` does this by itself.
  void succeed(Node& old, Node& successor) { successions_.emplace_back(&old, &successor); }

  // Makes the readers of `old`, but for the nodes that this edit made, read `equal`. An output of a graph keeps its
  // name, through an Identity if need be. Throws an `Error` if the two differ in type, rank or a static dimension.
  Outcome replace(Value& old, Value& equal);
  // The same for each output of `old`.
  Outcome replace(Node& old, const Values& equal);
  // These three must leave the node's outputs as they are, which is checked when the edit ends.
  Outcome set_inputs(Node& node, Values inputs);
  Outcome set_input(Node& node, size_t index, Value* input);
  Outcome set_attribute(Node& node, Attribute attribute);
  // For an output without uses.
  Outcome omit_output(Node& node, size_t index);
  // For a node or an initializer without uses.
  Outcome erase(Node& node);
  Outcome erase(Value& initializer);
  // Moves the nodes of `body` to the insertion point, with `arguments` for its inputs, and returns its outputs.
  Values splice(Graph& body, const Values& arguments);
  // Splices `body` in place of `node`, which goes even if it has effects or no outputs.
  Outcome expand(Node& node, Graph& body, const Values& arguments);

 private:
  // A name that passes from a replaced value to its replacement.
  struct Bequest {
    Value* old;
    Value* heir;
    bool is_interface;
  };

  void begin(Node& node);
  void commit(std::string_view rule);
  void check_edited_nodes();
  void record_decline();
  void redirect(Use use, Value& value);
  void note_change(Node& node);
  void remove(Node& node);
  void sweep();
  void name_new_values();
  bool is_new(const Value& value) const { return value.id() >= first_new_value_; }

  Model& model_;
  RewriteSettings settings_;
  Analyzer analyzer_;
  RoundingSensitivity rounding_sensitivity_;
  Names names_;
  mutable NodeIndex index_;
  Log log_;
  std::set<std::string> logged_declines_;
  std::string pass_;
  uint64_t inferred_at_ = 0;  // The count of rewrites.

  // The state of one attempt.
  Node* position_ = nullptr;
  size_t first_new_value_ = 0;
  size_t first_new_node_ = 0;
  bool has_changed_ = false;
  LogEntry entry_;
  std::vector<Node*> made_;
  std::vector<Node*> changed_;
  std::vector<Node*> edited_in_place_;
  std::vector<Node*> touched_;
  Values maybe_dead_;
  std::vector<Bequest> bequests_;
  std::vector<std::pair<Node*, Node*>> successions_;  // An old node, and the new one that may take its name.
};

// Whether the user, or something that we do not model, holds the node or one of its outputs in place.
bool is_kept(const Node& node);
// Whether the value has one reader and nothing else holds it, so that it goes when that reader does.
bool has_sole_use(const Value& value);
// Whether nothing reads or holds the node's outputs and it has no effects.
bool is_dead(const Node& node);

}  // namespace lathe
