// What must stay float32, and why.
#pragma once

#include <string>
#include <vector>

#include "passes/precision/needs.h"

namespace lathe::precision {

class Holds {
 public:
  Holds(const Graph& graph, DataType type, const Measurements& measured);

  DataType type() const { return limits_.type; }
  // Each gives a reason, or nothing if the 16-bit type will do. A value holds the node that makes it, and its readers.
  std::string of(const Value& value) const;
  std::string of(const Node& node) const;
  // The part of `of` that holds a product too. For the rest, it can read a rounded copy.
  std::string out_of_range(const Value& value) const;

 private:
  Limits limits_;
  const Measurements& measured_;
  Ranges ranges_;
  std::vector<Need> needs_;
};

}  // namespace lathe::precision
