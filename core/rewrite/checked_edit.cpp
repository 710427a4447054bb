#include "rewrite/checked_edit.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/effects.h"
#include "rewrite/substitution.h"
#include "rewrite/target.h"

namespace lathe {
namespace {

// New nodes are placed by recursion.
constexpr size_t kMaxNewNodes = 4096;
constexpr size_t kMaxOutputs = 1 << 16;

bool is_unread(const Node& node) {
  return std::ranges::all_of(node.outputs(), [](const Value* output) { return !output || output->uses().empty(); });
}

}  // namespace

CheckedEdit::CheckedEdit(const Match& match, Rewriter& rw)
    : match_(match),
      rw_(rw),
      graph_(match.root->graph()),
      first_new_node_(rw.model().arena->node_count()),
      first_new_value_(rw.model().arena->value_count()),
      opset_count_(rw.model().opsets.size()) {}

CheckedEdit::~CheckedEdit() { rw_.model().opsets.resize(opset_count_); }

std::vector<Node*> CheckedEdit::old_readers(const Value& value) const {
  std::vector<Node*> readers;
  for (const Use use : value.uses()) {
    if (!is_new(*use.node)) readers.push_back(use.node);
  }
  return readers;
}

void CheckedEdit::prepare(const std::string& op) {
  const Operation named = operation_named(op);
  Model& model = rw_.model();
  if (named.op_type.empty() || named.op_type == "*") fail("there is no op {}", quote(op));
  const auto is_named = [&](const auto& function) {
    return function->domain == named.domain && function->name == named.op_type;
  };
  if (std::ranges::any_of(model.functions, is_named)) fail("a rule cannot call the local function {}", quote(op));
  if (named.domain.empty() || find_opset(model.opsets_of(graph_), named.domain)) return;
  if (named.domain == "ai.onnx") fail("a standard op is named without its domain");
  if (&graph_.root() != model.graph) fail("this function does not import the domain {}", quote(named.domain));
  model.opsets.push_back({named.domain, 1});
}

void CheckedEdit::prepare(const Pattern& target) {
  if (match_.find(target.name)) return;
  if (target.kind == Pattern::Kind::Rest) fail("the pattern binds no list {}", quote(target.name));
  if (target.kind != Pattern::Kind::Op) return;
  if (!match_.find(target.op_name)) {
    prepare(target.ops[0]);
  } else if (!match_.node(target.op_name).subgraphs().empty()) {
    fail("{} cannot be copied, since it has subgraphs", match_.node(target.op_name));
  }
  for (const Pattern& part : target.parts()) prepare(part);
}

void CheckedEdit::require_readable(const Values& inputs) const {
  for (const Value* input : inputs) {
    if (!input || &input->graph() == &graph_) continue;
    const Node* around = node_around(*match_.root, input->graph());
    if (!around || (input->producer() && !input->producer()->precedes(*around)))
      fail("{} cannot be read in the graph of {}", quote(input->name), *match_.root);
  }
}

Node& CheckedEdit::note(Node& node) {
  if (made_.size() == kMaxNewNodes) fail("one rewrite may make {} nodes at most", kMaxNewNodes);
  made_.push_back(&node);
  place_after_inputs(node);
  return node;
}

void CheckedEdit::note_all_behind(const Value& value) {
  Node* node = value.producer();
  if (!node || !is_new(*node) || std::ranges::contains(made_, node)) return;
  for (const Value* input : node->inputs()) {
    if (input) note_all_behind(*input);
  }
  note(*node);
}

Node& CheckedEdit::make(const std::string& op, Values inputs, Attributes attributes, size_t output_count) {
  if (output_count == 0 || output_count > kMaxOutputs) fail("a node has 1 to {} outputs", kMaxOutputs);
  require_readable(inputs);
  prepare(op);
  return note(rw_.make_node(operation_named(op, std::move(attributes)), std::move(inputs), output_count));
}

Value& CheckedEdit::make_with_list(const std::string& op, Values inputs, const std::string& name, const Ints& list,
                                   Attributes attributes) {
  require_readable(inputs);
  return *note(*rw_.make_with_list(op, std::move(inputs), name, list, std::move(attributes)).producer()).output();
}

Node& CheckedEdit::remake(const Node& like, Values inputs, Attributes changes) {
  if (!like.subgraphs().empty()) fail("{} cannot be copied, since it has subgraphs", like);
  require_readable(inputs);
  return note(rw_.remake(like, std::move(inputs), std::move(changes)));
}

Value& CheckedEdit::build(const Pattern& target) {
  prepare(target);
  Value& value = build_target(target, match_, rw_);
  note_all_behind(value);
  return value;
}

void CheckedEdit::replace(Value& old, Value& equal) {
  if (is_new(old)) fail("a new value cannot be replaced");
  if (old.sparse_initializer) fail("the sparse weight {} cannot be replaced", quote(old.name));
  if (old.is_input() && old.is_output()) fail("{} is an input and an output, and must stay both", quote(old.name));
  require_readable({&old, &equal});
  for (const Replacement& earlier : replacements_) {
    if (earlier.old == &old) fail("{} is replaced twice", quote(old.name));
    if (earlier.old == &equal || earlier.equal == &old)
      fail("{} is both replaced and a replacement", quote(earlier.old == &equal ? equal.name : old.name));
  }
  if (&old != &equal) replacements_.push_back({&old, &equal});
}

void CheckedEdit::erase(Node& node) {
  if (!node.graph().encloses(graph_)) fail("{} is not in the graph of {}", node, *match_.root);
  erasures_.push_back(&node);
}

void CheckedEdit::place_after_inputs(Node& node) {
  for (const Value* input : node.inputs()) {
    const Node* producer = input ? input->producer() : nullptr;
    if (producer && &producer->graph() == &graph_ && node.precedes(*producer)) graph_.move_node(node, producer->next());
  }
}

// Moves the new nodes that `value` is computed by. Old ones stay where they are.
void CheckedEdit::place_before(const Value& value, Node& reader, const Replacement& replacement) {
  Node* around = node_around(reader, value.graph());
  if (!around) fail("{} is read outside the graph in which its replacement is made", quote(replacement.old->name));
  Node* producer = value.producer();
  if (!producer || producer->precedes(*around)) return;
  if (!is_new(*producer)) {
    throw Error(lathe::format("replacing {} would make a cycle", quote(replacement.old->name)),
                lathe::format("{} reads it, and {} is not computed before that", reader, quote(value.name)));
  }
  for (const Value* input : producer->inputs()) {
    if (input) place_before(*input, *around, replacement);
  }
  graph_.move_node(*producer, *around);
}

// With what only they read, so that a chosen node goes even where an ordinary one lies between it and the last.
void CheckedEdit::erase_unread(std::vector<Node*> chosen) {
  const std::unordered_set<const Node*> may_have_effects(chosen.begin(), chosen.end());
  while (!chosen.empty()) {
    Node& node = *chosen.back();
    chosen.pop_back();
    if (node.is_erased() || !is_unread(node) || is_kept(node)) continue;
    if (!may_have_effects.contains(&node) && has_effects(node)) continue;
    for (const Value* input : node.inputs()) {
      if (input && input->producer()) chosen.push_back(input->producer());
    }
    static_cast<void>(rw_.erase(node));
  }
}

Outcome CheckedEdit::apply() {
  std::vector<Substitution> substitutions;
  std::vector<Node*> chosen = erasures_;
  for (const Replacement& replacement : replacements_) {
    const auto [old, equal] = replacement;
    if (old->kept || (old->producer() && old->producer()->kept))
      return rw_.decline("{} is to be kept", quote(old->name));
    if (old->producer()) chosen.push_back(old->producer());
    const std::vector<Node*> readers = old_readers(*old);
    if (readers.empty()) continue;
    for (Node* reader : readers) place_before(*equal, *reader, replacement);
    // The rewriter may need one for an output, and by then it is too late to fail.
    if (old->is_output() && replacements_.size() > 1) rw_.make("Identity", {equal});
    const Abstract facts = is_new(*equal) ? refine(broaden(old->abstract), equal->abstract) : equal->abstract;
    substitutions.push_back({old, equal, facts});
  }
  infer_substitutions(rw_.model(), substitutions, first_new_node_);

  bool changes = false;
  for (const auto& [old, equal, facts] : substitutions) {
    if (rw_.replace(*old, *equal) == Outcome::Rewritten) changes = true;
    // The rewriter would hand on the contents too, which only an exact rule keeps.
    equal->abstract = facts;
  }
  const auto can_go = [this](const Node* node) { return !is_new(*node) && is_unread(*node) && !is_kept(*node); };
  if (!changes && std::ranges::none_of(chosen, can_go)) return rw_.decline("nothing would change");
  chosen.insert(chosen.end(), made_.begin(), made_.end());
  erase_unread(std::move(chosen));
  opset_count_ = rw_.model().opsets.size();
  return Outcome::Rewritten;
}

}  // namespace lathe
