// Measuring the values of the main graph on sample inputs.
#pragma once

#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ir/model.h"
#include "passes/precision/options.h"

namespace lathe::precision {

struct Measurement {
  // Of the finite elements in all samples.
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  // In the sample where it is smallest, but not 0.
  double mean_magnitude = HUGE_VAL;
  // A reader whose result is far off if its inputs are rounded, with its relative error.
  const Node* spoils = nullptr;
  double error = 0;
};

// By the ids of values. One that had no finite element has no entry.
using Measurements = std::unordered_map<uint32_t, Measurement>;

// Runs the plain kernels, so that every build comes to the same decisions. Throws an `Error` if the model fails.
Measurements calibrate(Model& model, const std::vector<PrecisionOptions::Sample>& samples, DataType type);

}  // namespace lathe::precision
