// Moves work into and out of the branches of Ifs, where that leaves fewer nodes.
//
//   before:  a = If(c) <{f}, {g}>       after:  a, b = If(c) <{f, h}, {g, k}>
//            b = If(c) <{h}, {k}>
#include <algorithm>
#include <array>
#include <tuple>

#include "analysis/effects.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr std::array kBranches{"then_branch", "else_branch"};
constexpr auto kSinkableOps = std::to_array<std::string_view>({"Reshape", "Squeeze", "Unsqueeze", "Flatten"});
// The readers of a condition that are searched for another If, per output of the Ifs that are known to merge.
constexpr size_t kMaxSearched = 16;

Graph& branch(const Operation& node, const char* name) { return node.graph(name); }

bool is_regular(const Node& node) {
  return std::ranges::all_of(
      kBranches, [&](const char* name) { return branch(node, name).outputs().size() == node.outputs().size(); });
}

// A new If takes over the branches of `old`, whose outputs have been changed to stand for `meanings`.
Outcome renew(Node& old, const Values& meanings, Rewriter& rw) {
  const Operation operation = old;
  old.attributes.clear();
  rw.insert_before(old);
  const Node& node = rw.make_node(operation, old.inputs(), meanings.size());
  for (size_t i = 0; i < meanings.size(); ++i) std::ignore = rw.replace(*meanings[i], *node.output(i));
  return Outcome::Rewritten;
}

// The node of `graph` that is or contains the reader.
const Node& get_reader_in(const Graph& graph, Use use) {
  const Node* reader = use.node;
  while (&reader->graph() != &graph) reader = reader->graph().owner();
  return *reader;
}

bool is_read_only_after(const Node& producer, const Node& position) {
  const auto comes_later = [&](Use use) { return position.precedes(get_reader_in(position.graph(), use)); };
  return std::ranges::all_of(producer.outputs(),
                             [&](const Value* output) { return std::ranges::all_of(output->uses(), comes_later); });
}

// The first reader of the node's outputs, or `limit` if that precedes them all.
const Node& find_first_reader(const Node& producer, const Node& limit) {
  const Node* first = &limit;
  for (const Value* output : producer.outputs()) {
    for (const Use use : output->uses()) {
      if (const Node& reader = get_reader_in(limit.graph(), use); reader.precedes(*first)) first = &reader;
    }
  }
  return *first;
}

// Where other rewrites unblock many Ifs one at a time, each would rebuild the whole merged If. So a much larger If is
// left until `root` has grown, or until the condition has few readers.
bool is_too_large(const Node& other, const Node& root) {
  return root.input(0)->uses().size() > kMaxSearched &&
         other.outputs().size() > std::max(kMaxSearched, 2 * root.outputs().size());
}

// Whether `other` is another If of the same graph that can be moved, at least as far as `root` if it precedes it.
bool is_merge_candidate(const Node& other, const Node& root) {
  return other.is("If") && &other != &root && &other.graph() == &root.graph() && !is_too_large(other, root) &&
         !is_kept(other) && is_regular(other) && (root.precedes(other) || is_read_only_after(other, root)) &&
         !has_effects(other);
}

// The Ifs among `readers` that can all move to the last of them, with `root`, in graph order.
std::vector<Node*> find_merge_group(Node& root, std::span<const Use> readers) {
  std::vector<Node*> candidates{&root};
  for (const Use use : readers) {
    if (is_merge_candidate(*use.node, root)) candidates.push_back(use.node);
  }
  std::ranges::sort(candidates, [](const Node* a, const Node* b) { return a->precedes(*b); });
  std::vector<Node*> group;
  const Node* first_reader = &root.graph().returns();
  for (Node* candidate : candidates) {
    if (!candidate->precedes(*first_reader)) break;
    group.push_back(candidate);
    first_reader = &find_first_reader(*candidate, *first_reader);
  }
  return group;
}

Outcome merge_ifs(const Match& m, Rewriter& rw) {
  Node& root = *m.root;
  const auto get_readers = [uses = m["condition"].uses()](size_t count) {
    return uses.first(std::min(uses.size(), count));
  };
  const std::span<const Use> readers = get_readers(kMaxSearched);
  const auto earlier = std::ranges::find_if(readers, [&](Use use) {
    return &use.node->graph() == &root.graph() && use.node->precedes(root) && is_merge_candidate(*use.node, root);
  });
  if (earlier == readers.end()) return rw.decline("no earlier If on the same condition can wait until here");
  if (!is_regular(root) || has_effects(root)) return rw.decline("its branches have effects, or do not fit it");

  // A merge rebuilds every output, so adding one If at a time would take quadratic time. With a search that is
  // proportional to the outputs, the merged If grows geometrically.
  const size_t output_count = earlier->node->outputs().size() + root.outputs().size();
  std::vector<Node*> group = find_merge_group(root, get_readers(kMaxSearched * (1 + output_count)));
  Node& last = *group.back();
  group.pop_back();
  Values meanings = last.outputs();
  for (const Node* node : group) meanings.insert(meanings.end(), node->outputs().begin(), node->outputs().end());
  for (const char* name : kBranches) {
    Graph& into = branch(last, name);
    rw.insert_before(into.returns());
    for (const Node* node : group) {
      const std::vector<Annotation> annotations = branch(*node, name).output_annotations;
      const Values outputs = rw.splice(branch(*node, name), {});
      for (size_t i = 0; i < outputs.size(); ++i) into.add_output(*outputs[i], annotations[i]);
    }
  }
  return renew(last, meanings, rw);
}

bool has_computed_parameters(const Node& reshape) { return reshape.input(1) && !reshape.input(1)->is_constant(); }

// Whether a reshaping of output `index` would replace an Identity in one branch, and join the reshaping in the other.
bool absorbs_reshape(const Node& node, size_t index) {
  const auto last_of = [&](const char* name) { return branch(node, name).outputs()[index]->producer(); };
  const auto reshapes = [&](const char* name) {
    return last_of(name) && last_of(name)->def && last_of(name)->def->only_reshapes;
  };
  return std::ranges::all_of(kBranches, reshapes) &&
         std::ranges::any_of(kBranches, [&](const char* name) { return last_of(name)->is("Identity"); });
}

// The only reader of the If's output `result`, if that is a reshaping that can move into the branches.
const Node* find_sinkable_reshape(const Value& result) {
  if (!has_sole_use(result)) return nullptr;
  const auto [reader, index] = result.uses()[0];
  const bool is_reshape =
      std::ranges::any_of(kSinkableOps, [&](std::string_view op_type) { return reader->is(op_type); });
  return is_reshape && reader->def && index == 0 && &reader->graph() == &result.graph() && !is_kept(*reader) &&
                 !has_computed_parameters(*reader) && absorbs_reshape(*result.producer(), result.output_index())
             ? reader
             : nullptr;
}

// Moves the reshapings of all outputs at once, because each rewrite rebuilds the whole If.
Outcome sink_reshape_into_branches(const Match& m, Rewriter& rw) {
  Node& node = m.node("result");
  if (!has_sole_use(m["result"]) || &node.graph() != &m.root->graph() || is_kept(node) || !is_regular(node)) {
    return rw.decline("the If's result is needed as it is");
  }
  if (has_computed_parameters(*m.root)) return rw.decline("its parameters are computed");
  if (!find_sinkable_reshape(m["result"])) return rw.decline("it would be one more node in each branch");

  Values meanings = node.outputs();
  std::array branch_outputs{branch(node, kBranches[0]).outputs(), branch(node, kBranches[1]).outputs()};
  for (size_t index = 0; index < meanings.size(); ++index) {
    const Node* reshape = find_sinkable_reshape(*meanings[index]);
    if (!reshape) continue;
    meanings[index] = reshape->output();
    for (size_t i = 0; i < kBranches.size(); ++i) {
      rw.insert_before(branch(node, kBranches[i]).returns());
      Values inputs = reshape->inputs();
      inputs[0] = branch_outputs[i][index];
      if (inputs.size() > 1 && inputs[1]) inputs[1] = &rw.constant(inputs[1]->initializer, inputs[1]->name);
      branch_outputs[i][index] = rw.remake(*reshape, inputs).output();
    }
  }
  for (size_t i = 0; i < kBranches.size(); ++i) {
    Graph& graph = branch(node, kBranches[i]);
    for (size_t index = 0; index < meanings.size(); ++index) {
      auto& type = graph.output_annotations[index].type;
      if (type && meanings[index] != node.output(index)) type->shape.reset();
    }
    std::ignore = rw.set_inputs(graph.returns(), branch_outputs[i]);
  }
  return renew(node, meanings, rw);
}

Outcome drop_unread_branch_outputs(const Match& m, Rewriter& rw) {
  Node& node = *m.root;
  const auto is_unread = [](const Value* output) { return output->uses().empty(); };
  Values meanings = node.outputs();
  std::erase_if(meanings, is_unread);
  if (meanings.empty() || meanings == node.outputs() || !is_regular(node))
    return rw.decline("every output is read, or none");
  for (const char* name : kBranches) {
    Graph& graph = branch(node, name);
    Values outputs;
    std::vector<Annotation> annotations;
    for (const Value* meaning : meanings) {
      outputs.push_back(graph.outputs()[meaning->output_index()]);
      annotations.push_back(graph.output_annotations[meaning->output_index()]);
    }
    std::ignore = rw.set_inputs(graph.returns(), outputs);
    graph.output_annotations = annotations;
  }
  return renew(node, meanings, rw);
}

}  // namespace

Pass restructure_branches() {
  return {
      .name = "restructure-branches",
      .summary = "Moves work into and out of the branches of Ifs",
      .rules =
          {
              {"drop-unread-branch-outputs", "An If's outputs that nothing reads", op("If"),
               drop_unread_branch_outputs},
              {"merge-ifs", "Two Ifs on one condition become one", op("If", any("condition")), merge_ifs},
              {"sink-reshape-into-branches", "A reshaping of an If's result replaces an Identity within it",
               op(join(kSinkableOps, "|"), op("If").as("result"), rest()), sink_reshape_into_branches},
          },
  };
}

}  // namespace lathe
