// Whether data fit what a model declares of its inputs.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "tensor/datum.h"

namespace lathe {

// What the declaration of a graph's input promises.
Abstract declared_type(const Value& input);

// Takes one datum for each required input. Throws an `Error` that names the input whose kind, element type or shape is
// wrong. As in ONNX Runtime, dimensions of one name may have different sizes.
void require_fit(const Graph& graph, const std::vector<Datum>& inputs);

}  // namespace lathe
