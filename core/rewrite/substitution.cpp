#include "rewrite/substitution.h"

#include <algorithm>
#include <exception>
#include <map>
#include <set>

#include "analysis/infer.h"
#include "analysis/instantiate.h"
#include "rewrite/type_conflict.h"

namespace lathe {
namespace {

// `N` and `M` may be equal, but a rule has no ground to think so.
bool differ_in_general(const Dim& a, const Dim& b) {
  return never_equal(a, b) || (a.is_resolved() && b.is_resolved() && a != b);
}

bool contradict(const Abstract& a, const Abstract& b) { return have_type_conflict(a, b, differ_in_general); }

void require_declared_type(const Value& value) {
  for (const Use use : value.uses()) {
    if (!use.node->is_return()) continue;
    const auto& declared = use.node->graph().output_annotations[use.index].type;
    if (!declared || declared->kind != ValueKind::Tensor) continue;
    if (contradict(Abstract::tensor(declared->dtype), value.abstract))
      fail("the output {} is declared as {}, and would be {}", quote(value.name), declared->dtype, value.abstract);
  }
}

class Trial {
 public:
  Trial(Model& model, std::span<const Substitution> substitutions, size_t first_new_node)
      : analyzer_(model), substitutions_(substitutions), first_new_node_(first_new_node) {}

  void run() {
    Values changed;
    for (const auto& [old, equal, facts] : substitutions_) {
      if (contradict(old->abstract, equal->abstract))
        fail("{} is {}, but its replacement is {}", quote(old->name), old->abstract, equal->abstract);
      for (const Substitution& other : substitutions_) {
        if (other.equal == equal && contradict(old->abstract, other.old->abstract))
          fail("{} is {} and {} is {}, but they have one replacement", quote(old->name), old->abstract,
               quote(other.old->name), other.old->abstract);
      }
      if (!same_facts(old->abstract, facts)) changed.push_back(old);
      saved_.emplace_back(old, old->abstract);
    }
    pretend();
    for (const Value* old : changed) follow(*old);
    // The old values keep their meaning, for the new nodes that read them.
    saved_.resize(substitutions_.size());
  }

  void restore() {
    for (; !saved_.empty(); saved_.pop_back()) saved_.back().first->abstract = std::move(saved_.back().second);
  }

 private:
  struct InOrder {
    bool operator()(const Node* a, const Node* b) const { return a->precedes(*b); }
  };
  using Worklist = std::set<Node*, InOrder>;

  void pretend() {
    for (const Substitution& substitution : substitutions_) substitution.old->abstract = substitution.facts;
  }

  void follow(const Value& start) {
    Worklist waiting;
    add_readers(start, waiting);
    while (!waiting.empty()) infer(*waiting.extract(waiting.begin()).value(), waiting);
  }

  void add_readers(const Value& value, Worklist& waiting) const {
    require_declared_type(value);
    for (const Use use : value.uses()) {
      Node* reader = node_around(*use.node, value.graph());
      if (!reader->is_return() && reader->id() < first_new_node_) waiting.insert(reader);
    }
  }

  void infer(Node& node, Worklist& waiting) {
    const size_t first = saved_.size();
    for (Value* output : node.outputs()) {
      if (output) saved_.emplace_back(output, output->abstract);
    }
    const size_t last = saved_.size();
    for (const Graph* subgraph : node.subgraphs()) save_all(*subgraph);
    analyzer_.infer_node(node);
    pretend();
    if (!analyzer_.conflicts().empty()) {
      const Error& error = analyzer_.conflicts().begin()->second.error;
      throw Error(lathe::format("{} could no longer run", error.node), error.message);
    }
    for (size_t i = first; i < last; ++i) {
      const auto& [output, before] = saved_[i];
      if (contradict(before, output->abstract))
        fail("{} is {}, and would become {}", quote(output->name), before, output->abstract);
      if (!same_facts(before, output->abstract)) add_readers(*output, waiting);
    }
  }

  void save_all(const Graph& graph) {
    for (Value* value : values_of(graph)) saved_.emplace_back(value, value->abstract);
    for (const Node& node : graph) {
      for (const Graph* subgraph : node.subgraphs()) save_all(*subgraph);
    }
  }

  Analyzer analyzer_;
  std::span<const Substitution> substitutions_;
  size_t first_new_node_;
  std::vector<std::pair<Value*, Abstract>> saved_;  // The old values come first.
};

// Within a function little is known, so an edit there is judged by what it does to each call.
class CallTrial {
 public:
  CallTrial(Model& model, const Graph& edited) : model_(model), edited_(edited) {}

  void run(std::span<const Substitution> substitutions, size_t first_new_node) {
    std::vector<std::pair<Use, Value*>> moved;
    for (const auto& [old, equal, facts] : substitutions) {
      for (const Use use : std::vector(old->uses().begin(), old->uses().end())) {
        if (use.node->id() >= first_new_node) continue;
        moved.emplace_back(use, old);
        use.node->set_input(use.index, equal);
      }
    }
    std::exception_ptr thrown;
    try {
      check_calls_in(*model_.graph);
    } catch (const Error&) {
      thrown = std::current_exception();
    }
    for (const auto& [use, old] : moved) use.node->set_input(use.index, old);
    if (thrown) std::rethrow_exception(thrown);
  }

 private:
  bool leads_to_edit(const Function& function) {
    const auto [entry, is_new] = leads_.try_emplace(&function, function.body == &edited_);
    if (!is_new) return entry->second;
    for_each_node(*function.body, [&, &leads = entry->second](const Node& node) {
      if (node.callee && leads_to_edit(*node.callee)) leads = true;
    });
    return entry->second;
  }

  void check_calls_in(const Graph& graph) {
    for_each_node(graph, [this](const Node& node) {
      if (node.callee && expanded_nodes_ < kMaxExpansion && leads_to_edit(*node.callee) && can_instantiate(node))
        check_call(node);
    });
  }

  void check_call(const Node& call) {
    expanded_nodes_ += expanded_size(*call.callee);
    Arena scratch;
    const Graph& body = instantiate(call, scratch);
    auto parameter = body.inputs().begin();
    for (const Value* argument : call.inputs()) {
      if (argument) (*parameter++)->abstract = argument->abstract;
    }
    Analyzer analyzer(model_);
    for (Node& node : body) analyzer.infer_node(node);
    if (!analyzer.conflicts().empty())
      throw Error(lathe::format("{} could no longer run", call), analyzer.conflicts().begin()->second.error.message);
    for (size_t i = 0; i < body.outputs().size(); ++i) {
      const Value *before = call.output(i), *after = body.outputs()[i];
      if (before && after && contradict(before->abstract, after->abstract))
        fail("{} is {}, and would become {}", quote(before->name), before->abstract, after->abstract);
    }
    check_calls_in(body);
  }

  Model& model_;
  const Graph& edited_;
  std::map<const Function*, bool> leads_;
  uint64_t expanded_nodes_ = 0;
};

}  // namespace

void infer_substitutions(Model& model, std::span<const Substitution> substitutions, size_t first_new_node) {
  if (substitutions.empty()) return;
  if (const Graph& root = substitutions[0].old->graph().root(); &root != model.graph)
    CallTrial(model, root).run(substitutions, first_new_node);
  Trial trial(model, substitutions, first_new_node);
  try {
    trial.run();
  } catch (...) {
    trial.restore();
    throw;
  }
  trial.restore();
}

Node* node_around(Node& node, const Graph& graph) {
  Node* around = &node;
  while (around && &around->graph() != &graph) around = around->graph().owner();
  return around;
}

}  // namespace lathe
