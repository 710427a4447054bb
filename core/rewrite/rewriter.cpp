// The frame of a rewrite: selection, clean-up and logging. The edits themselves are in edits.cpp.
#include "rewrite/rewriter.h"

#include <algorithm>

#include "analysis/effects.h"
#include "text/printer.h"

namespace lathe {
namespace {

// Rules may then rely on every known op making sense.
void set_aside_conflicts(const Analyzer& analyzer) {
  for (const auto& [id, conflict] : analyzer.conflicts()) conflict.node->def = nullptr;
}

}  // namespace

Rewriter::Rewriter(Model& model, RewriteSettings settings)
    : model_(model),
      settings_(std::move(settings)),
      analyzer_(model),
      rounding_sensitivity_(model),
      names_(model),
      index_(model) {
  analyzer_.infer_model();
  analyzer_.require_runnable();
  names_.unshadow();
  set_aside_conflicts(analyzer_);
}

void Rewriter::refresh() {
  if (std::exchange(inferred_at_, log_.rewrites) == log_.rewrites) return;
  analyzer_.infer_model();
  set_aside_conflicts(analyzer_);
}

void Rewriter::begin_pass(std::string_view name) {
  pass_ = name;
  rounding_sensitivity_.invalidate();
}

bool Rewriter::is_enabled(std::string_view rule) const {
  const auto names_it = [&](const auto& names) { return names.contains(rule) || names.contains(pass_); };
  return (settings_.only.empty() || names_it(settings_.only)) && !names_it(settings_.skip);
}

bool Rewriter::attempt(std::string_view rule, Node& node, const std::function<Outcome()>& edit) {
  if (log_.rewrites >= settings_.max_rewrites || node.is_erased()) return false;
  begin(node);
  if (settings_.log_entries) {
    entry_ = {
        .pass = pass_, .rule = std::string(rule), .node = node.id(), .at = node.output() ? node.output()->name : ""};
  }
  Outcome outcome = Outcome::Declined;
  try {
    outcome = is_kept(node) ? decline("it is to be kept") : edit();
    check_edited_nodes();
  } catch (const Error& error) {
    if (has_changed_) throw;
    outcome = decline("{}", error.message);
  } catch (const InternalError& error) {
    throw InternalError(lathe::format("{}, in {} at {}", error.what(), rule, node));
  }
  if (outcome == Outcome::Declined && !has_changed_) {
    std::for_each(made_.rbegin(), made_.rend(), [](Node* made) { made->graph().erase(*made); });
    for (Value* value : maybe_dead_) {
      if (is_new(*value) && value->is_constant()) value->graph().remove_initializer(*value);
    }
    record_decline();
    return false;
  }
  commit(rule);
  return true;
}

void Rewriter::begin(Node& node) {
  position_ = &node;
  first_new_value_ = model_.arena->value_count();
  first_new_node_ = model_.arena->node_count();
  has_changed_ = false;
  made_.clear();
  changed_.clear();
  edited_in_place_.clear();
  touched_.clear();
  maybe_dead_.clear();
  successions_.clear();
  bequests_.clear();
}

void Rewriter::record_decline() {
  if (!settings_.log_entries) return;
  if (logged_declines_.insert(lathe::format("{} {} {}", entry_.rule, entry_.node, entry_.declined)).second) {
    log_.entries.push_back(std::move(entry_));
  }
}

void Rewriter::commit(std::string_view rule) {
  for (const Node* node : made_) {
    for (Value* output : node->outputs()) maybe_dead_.push_back(output);
  }
  sweep();
  name_new_values();
  for (Node* node : made_) {
    if (!node->is_erased()) index_.add(*node);
    if (!node->subgraphs().empty()) index_.forget();
  }
  for (const auto& [old, successor] : successions_) {
    if (!old->is_erased() || !successor->name.empty()) continue;
    successor->name = std::exchange(old->name, {});
    if (successor->extra.empty() && successor->op_type == old->op_type) successor->extra = old->extra;
  }
  ++log_.rewrites;
  auto count = log_.rewrites_by_rule.find(rule);
  if (count == log_.rewrites_by_rule.end()) count = log_.rewrites_by_rule.emplace(rule, 0).first;
  ++count->second;
  if (!settings_.log_entries) return;

  std::ranges::sort(changed_, {}, &Node::id);
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  for (const Node* node : made_) {
    if (!node->is_erased()) entry_.added.push_back({node->id(), print_node(*node)});
  }
  for (const Node* node : changed_) {
    if (!node->is_erased() && !node->is_return() && node->id() < first_new_node_) {
      entry_.changed.push_back({node->id(), print_node(*node)});
    }
  }
  entry_.declined.clear();
  log_.entries.push_back(std::move(entry_));
}

void Rewriter::name_new_values() {
  for (const auto& [old, heir, is_interface] : bequests_) {
    if (!is_interface && heir->is_output() && &heir->graph() == model_.graph) continue;
    std::swap(heir->name, old->name);
    if (old->name.empty() && (old->initializer || (old->producer() && !old->producer()->is_erased()))) {
      old->name = names_.fresh(heir->name);
    }
    if (is_new(*heir) || !heir->producer()) continue;
    changed_.push_back(heir->producer());
    for (const Use& use : heir->uses()) changed_.push_back(use.node);
  }
  for (const Node* node : made_) {
    if (node->is_erased()) continue;
    for (Value* output : node->outputs()) {
      if (output && output->name.empty()) output->name = names_.fresh(node->op_type);
    }
  }
}

void Rewriter::note_change(Node& node) {
  has_changed_ = true;
  changed_.push_back(&node);
  touched_.push_back(&node);
}

void Rewriter::remove(Node& node) {
  if (settings_.log_entries && node.id() < first_new_node_) entry_.removed.push_back({node.id(), print_node(node)});
  std::ranges::copy(node.inputs(), std::back_inserter(maybe_dead_));
  if (!node.subgraphs().empty()) {
    std::ranges::copy(captures(node), std::back_inserter(maybe_dead_));
    index_.forget();
  }
  node.graph().erase(node);
}

void Rewriter::sweep() {
  while (!maybe_dead_.empty()) {
    Value* value = maybe_dead_.back();
    maybe_dead_.pop_back();
    if (!value) continue;
    Node* producer = value->producer();
    // A last reader may now be free to absorb what it reads.
    if (value->uses().size() == 1) touched_.push_back(value->uses()[0].node);
    if (!value->uses().empty() || value->kept) continue;
    if (producer && !producer->is_erased() && is_dead(*producer)) remove(*producer);
    if (value->is_constant()) value->graph().remove_initializer(*value);
  }
}

bool is_kept(const Node& node) {
  return node.kept || std::ranges::any_of(node.outputs(), [](const Value* output) { return output && output->kept; });
}

bool has_sole_use(const Value& value) {
  return value.uses().size() == 1 && !value.is_output() && !value.kept && !(value.producer() && value.producer()->kept);
}

bool is_dead(const Node& node) {
  const auto is_unread = [](const Value* output) { return !output || output->uses().empty(); };
  return std::ranges::all_of(node.outputs(), is_unread) && !is_kept(node) && !has_effects(node);
}

}  // namespace lathe
