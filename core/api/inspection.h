// What `inspect` tells about a model.
#pragma once

#include <string>
#include <vector>

#include "analysis/cost.h"
#include "analysis/unknowns.h"
#include "api/report.h"
#include "passes/interface.h"

namespace lathe {

// An input as it is declared, or an output as it is inferred. Sizes that do not follow from the inputs are unknown.
struct Port {
  const Value* value;
  Abstract type;
};

// It points into the model, which must outlive it.
struct Inspection {
  const Model* model;
  Summary summary;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  uint64_t parameters = 0;
  std::vector<Weight> largest_weights;
  Flops flops;
  std::vector<ShapeLoss> losses;
};

// Throws an `Error` if the model certainly cannot run.
Inspection inspect(Model& model, const InterfaceChanges::ByName& input_shapes = {});

std::string to_json(const Inspection& inspection);
std::string to_table(const Inspection& inspection);

}  // namespace lathe
