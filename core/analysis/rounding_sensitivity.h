// Finds the floating-point values in which a rounding change can alter an integer, a condition or a shape.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/model.h"

namespace lathe {

class RoundingSensitivity {
 public:
  explicit RoundingSensitivity(const Model& model) : model_(model) {}

  // Returns a node such as Floor, a comparison or a float-to-integer Cast that `value` reaches, or null. The path may
  // be of any length and cross subgraphs and functions. It consists of ops that can compute exactly: elementwise and
  // data-movement ops, reductions, pools, and convolutions or matmuls whose weights are not trained.
  const Node* find_discontinuity(const Value& value);
  // The whole model is analyzed at the first query after this. Values that are created later may be queried too.
  void invalidate() {
    discontinuities_.reset();
    new_values_.clear();
  }

 private:
  const Model& model_;
  std::optional<std::vector<const Node*>> discontinuities_;  // By value id.
  std::map<uint32_t, const Node*> new_values_;
};

}  // namespace lathe
