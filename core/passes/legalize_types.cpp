// Runs the nodes for whose types a target has no kernel in types for which it has one.
//
//   before:  y = Max(a, b), of int16      after:  y = Cast<to = int16>(Max(Cast<to = int32>(a), Cast<to = int32>(b)))
//
// For each pair of an old and a new type, a minimum cut decides which legal neighbours come along to save Casts. A
// result that would have wrapped or rounded goes back through its old type before any op that could tell.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "passes/optimize.h"
#include "passes/target/remedy.h"
#include "support/min_cut.h"

namespace lathe {
namespace {

using TypePair = std::pair<DataType, DataType>;

// A group that must or may change its type.
struct Candidate {
  Retyping change;
  Conduct conduct;
  MinCut::Variable variable;
};

// The values of the chosen groups that may stray; see `Conduct`.
class Strays {
 public:
  bool contains(const Value& value) const { return ids_.contains(value.id()); }

  // Candidates come in the order in which they run.
  void add(const Candidate& candidate) {
    const auto& [node, group] = std::tie(candidate.change.node, candidate.change.group);
    const bool reads_one = std::ranges::any_of(group.inputs, [&](uint32_t i) { return contains(*node->input(i)); });
    if (!candidate.conduct.makes_strays && !(candidate.conduct.passes_strays && reads_one)) return;
    for (const uint32_t i : group.outputs) ids_.insert(node->output(i)->id());
  }

 private:
  std::set<uint32_t> ids_;
};

// One change of type, from the choice of nodes to the edit.
class Placement {
 public:
  Placement(const std::vector<Node*>& nodes, TypePair types, const Target& target, const Remedies& remedies) {
    const auto [from, to] = types;
    const auto add = [&](Retyping change, MinCut::Variable variable) {
      const Conduct conduct = remedies.exactness().conduct(*change.node, change.group, change.type).value_or(Conduct{});
      candidates_.push_back({std::move(change), conduct, variable});
    };
    for (Node* node : nodes) {
      if (target.accepts(*node)) {
        if (auto group = remedies.follow(*node, from, to)) add({node, *std::move(group), to}, cut_.add_variable());
        continue;
      }
      for (Retyping& change : remedies.mend(*node)) {
        if (change.group.type == from && change.type == to) add(std::move(change), MinCut::kTrue);
      }
    }
  }

  std::vector<Retyping> choose() {
    price_casts();
    const std::vector<bool> is_chosen = cut_.solve();
    std::vector<Retyping> changes;
    Strays strays;
    for (const Candidate& candidate : candidates_) {
      if (!is_chosen[candidate.variable]) continue;
      Retyping& change = changes.emplace_back(candidate.change);
      for (const uint32_t i : change.group.inputs) {
        if (!candidate.conduct.takes_strays && strays.contains(*change.node->input(i)))
          change.via_old_type.push_back(i);
      }
      strays.add(candidate);
    }
    return changes;
  }

 private:
  struct Border {
    const Value* value;
    MinCut::Variable maker = MinCut::kFalse;
    std::vector<MinCut::Variable> readers;  // That can take the value as its maker leaves it.
    std::vector<MinCut::Variable> strict;   // That need it to pass through its old type.
  };

  void price_casts() {
    std::map<uint32_t, Border> borders;
    const auto border_of = [&](const Value* value) -> Border& {
      return borders.try_emplace(value->id(), Border{value}).first->second;
    };
    Strays strays;
    for (const Candidate& candidate : candidates_) {
      const Node& node = *candidate.change.node;
      for (const uint32_t i : candidate.change.group.inputs) {
        Border& border = border_of(node.input(i));
        const bool is_strict = !candidate.conduct.takes_strays && strays.contains(*border.value);
        (is_strict ? border.strict : border.readers).push_back(candidate.variable);
      }
      for (const uint32_t i : candidate.change.group.outputs) border_of(node.output(i)).maker = candidate.variable;
      strays.add(candidate);
    }
    for (auto& [id, border] : borders) {
      if (converts_in_place(*border.value)) continue;
      cut_.pay_if_any_set(border.maker, border.readers, 1);
      cut_.pay_if_any_set(MinCut::kFalse, border.strict, 1);
      if (border.readers.size() < border.value->uses().size()) border.readers.assign(1, MinCut::kFalse);
      cut_.pay_if_any_unset(border.readers, border.maker, 1);
    }
  }

  std::vector<Candidate> candidates_;
  MinCut cut_;
};

std::optional<TypePair> next_pair(const std::vector<Node*>& illegal, const Remedies& remedies,
                                  std::set<TypePair>& tried) {
  for (Node* node : illegal) {
    for (const Retyping& change : remedies.mend(*node)) {
      const TypePair pair{change.group.type, change.type};
      if (tried.insert(pair).second) return pair;
    }
  }
  return std::nullopt;
}

// A Cast that came along may now have nothing to do.
void drop_idle_casts(const Graph& root, const Target& target, size_t first_new, Rewriter& rw) {
  for (Node* node : judged_nodes(root, target)) {
    if (node->id() < first_new || !node->is("Cast") || node->input(0)->dtype() != node->output()->dtype()) continue;
    rw.attempt("legalize-types", *node, [&] { return rw.replace(*node->output(), *node->input(0)); });
  }
}

void legalize(const Graph& root, const Target& target, bool narrow, Rewriter& rw) {
  for (std::set<TypePair> tried;;) {
    const std::vector<Node*> nodes = judged_nodes(root, target);
    std::vector<Node*> illegal = nodes;
    std::erase_if(illegal, [&](const Node* node) { return target.accepts(*node); });
    if (illegal.empty()) return;
    const Remedies remedies(rw.model(), root, target, narrow);
    const std::optional<TypePair> types = next_pair(illegal, remedies, tried);
    if (!types) return;
    const std::vector<Retyping> changes = Placement(nodes, *types, target, remedies).choose();
    const size_t first_new = root.arena().node_count();
    rw.attempt("legalize-types", *changes[0].node, [&] { return retype(changes, rw); });
    drop_idle_casts(root, target, first_new, rw);
  }
}

}  // namespace

Pass legalize_types(const Options& options) {
  return {.name = "legalize-types",
          .summary = "With a target, inserts the fewest exact Casts for the types that it lacks",
          .run = [target = options.target, narrow = options.narrow](Rewriter& rw) {
            if (!target) return;
            rw.refresh();
            for (const Graph* root : rw.model().roots()) legalize(*root, *target, narrow, rw);
          }};
}

}  // namespace lathe
