// What the user asks of mixed precision, and what it reports.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "tensor/datum.h"

namespace lathe {

// A node that stays float32.
struct WideNode {
  std::string value;  // Its first output.
  std::string op;
  std::string reason;
};

struct PrecisionOptions {
  // One datum for each required input.
  using Sample = std::vector<Datum>;

  // Float16 or bfloat16. `Undefined` leaves the model as it is.
  DataType type = DataType::Undefined;
  // Whether the model's float32 inputs and outputs take that type too.
  bool converts_interface = false;
  // Optional: gives inputs that fit the main graph, on which ranges and errors are measured.
  std::function<std::vector<Sample>(const Graph&)> samples;
  // Optional: is told of each node that stays float32.
  std::function<void(WideNode)> explain;
};

}  // namespace lathe
