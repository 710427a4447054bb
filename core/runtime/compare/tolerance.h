// The tolerance of each output of a model, from the types of the values on which that output depends.
#pragma once

#include <vector>

#include "ir/model.h"
#include "runtime/rounding_model.h"

namespace lathe {

struct OutputTolerance {
  // The error of an element, relative to its channel, that is accepted without measuring the model's sensitivity.
  double relative_error = 1e-9;
  // The most that sensitivity may account for, as the relative Euclidean norm of the error of a whole tensor.
  double max_noise = 1e-6;
  // The absolute error that underflow can cause.
  double underflow = 0;
  // Float16 or Bfloat16 if the output depends on a value that is computed in that type.
  DataType half_type = DataType::Undefined;
  // Whether the output holds the integers that a quantizing op produced.
  bool is_quantized_integer = false;
};

// One for each output. Reads the inferred types. Constants, dead nodes and values that only supply a shape or a
// condition do not count.
std::vector<OutputTolerance> compute_tolerances(const Model& model, const RoundingModel& rounding);

}  // namespace lathe
