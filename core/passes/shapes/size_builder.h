// Builds the shape arithmetic of one graph anew, from what its values hold rather than from how they were computed.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "passes/shapes/size_table.h"
#include "rewrite/rewriter.h"

namespace lathe {

// Whether the node does nothing but compute int64 sizes.
bool computes_sizes(const Node& node);

// Is shown the nodes in order, so that what it builds reads only what comes before.
class SizeBuilder {
 public:
  SizeBuilder(const Graph& graph, Rewriter& rw);

  // For a node that `computes_sizes`.
  void pass_by(Node& node);
  // A value with the contents of `old`, at the rewriter's insertion point.
  Value& build(Value& old);

 private:
  // A tensor that has all of some sizes, and the axes at which it does.
  struct Source {
    Value* tensor;
    Ints axes;
  };

  void add_source(Value& tensor);
  std::optional<Source> find_source(std::span<const Dim> sizes) const;
  int cost_of_reading(const Source& source) const;
  Value& read(const Source& source, bool as_scalar);

  Value* find_list(std::span<const Dim> sizes) const;
  Value& note_list(std::span<const Dim> sizes, Value& list);
  Value* find_holder(const Dim& size, const Node& before) const;
  Value& as_list(Value& holder);
  Value& build_part(std::span<const Dim>& sizes, const Node& before);
  Value* assemble(std::span<const Dim> sizes, const Node& before);
  Value& build_new(Value& old);
  Value& copy(const Value& old);
  bool is_rebuilt(const Value& value) const;

  const Graph& graph_;
  Rewriter& rw_;
  std::unordered_map<uint64_t, Values> sources_;  // By the hash of a size that they have.
  SizeTable holders_;                             // Old values of one element.
  SizeTable built_;
  int depth_ = 0;
};

}  // namespace lathe
