// The types in which a node that a target refuses could run.
#pragma once

#include <optional>
#include <vector>

#include "passes/target/exactness.h"
#include "passes/target/table.h"

namespace lathe {

// The nodes of `root` and of its subgraphs that the target judges, a node before its subgraphs.
std::vector<Node*> judged_nodes(const Graph& root, const Target& target);

class Remedies {
 public:
  Remedies(const Model& model, const Graph& root, const Target& target, bool narrow);

  // The fewest exact changes after which the target takes the node. Empty if there are none.
  std::vector<Retyping> mend(Node& node) const;
  // For a legal node: its first group of type `from`, if it stays legal and exact with that in type `to`.
  std::optional<TypeGroup> follow(const Node& node, DataType from, DataType to) const;

  const Exactness& exactness() const { return exactness_; }

 private:
  bool can_change(const Node& node, const TypeGroup& group, DataType type) const;

  const Target& target_;
  Exactness exactness_;
  int opset_;
};

}  // namespace lathe
