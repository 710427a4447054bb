// Names for values that no other value of the model has.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "ir/model.h"

namespace lathe {

class Names {
 public:
  explicit Names(const Model& model) : model_(model) {}

  // `hint` itself if it is free, or else `hint` with a number.
  std::string fresh(std::string_view hint);

  // For a value that moves to an outer graph: its own name if no other value has that, or else a fresh one.
  std::string unique(const std::string& name);

  // Renames the values of subgraphs that hide an outer name, so that an edit may refer to any value in scope. The
  // subgraphs of unknown ops stay as they are, and the outer values that they read are kept.
  void unshadow();

 private:
  void unshadow(const Graph& graph, std::unordered_set<std::string_view>& outer);
  void gather();

  const Model& model_;
  std::unordered_map<uint64_t, uint32_t> counts_;  // By the hash of a name. Gathered at the first need.
  uint64_t counter_ = 0;
};

}  // namespace lathe
