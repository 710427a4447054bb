// The graphs that may be edited and their nodes by op, so that a pass need not walk past what it cannot change.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/model.h"

namespace lathe {

class NodeIndex {
 public:
  explicit NodeIndex(const Model& model) : model_(model) {}

  // All but those within unknown ops, outer ones first.
  const std::vector<Graph*>& graphs();
  // The nodes with one of these qualified ops, or with any if none is given, oldest first.
  std::vector<Node*> nodes(std::span<const std::string> ops);

  void add(Node& node);
  // For when graphs have come, gone or moved.
  void forget() { graphs_.clear(); }

 private:
  // With its id, so that lists are merged without reading the nodes.
  using Entry = std::pair<uint32_t, Node*>;

  void gather();
  void gather(Graph& graph);

  const Model& model_;
  std::vector<Graph*> graphs_;  // Empty until it is needed.
  size_t function_count_ = 0;
  std::unordered_map<std::string, std::vector<Entry>> by_op_;
};

}  // namespace lathe
