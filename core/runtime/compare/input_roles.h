// What a model expects of an input's elements, judged by the nodes that read it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"

namespace lathe {

struct InputRole {
  enum class Kind : uint8_t {
    Data,     // Anything of its type.
    Mask,     // 0 and 1.
    Setting,  // A count, a size or a factor: a small positive whole number.
    Axes,     // Different axes.
    Shape,    // The shape to which a tensor is reshaped.
  };

  Kind kind = Kind::Data;
  // What tables, axes and divisions demand.
  std::optional<int64_t> low;
  std::optional<int64_t> high;
  // Constants with which the input is compared for equality, such as the sample rates that a model knows.
  std::vector<double> compared_with;
  // Constants with which it is compared for order.
  std::vector<double> thresholds;
};

// Reads the sizes of tables from `Value::abstract`.
InputRole role_of(const Value& input);

}  // namespace lathe
