// Trials that keep the shapes of another and change its values, to reach what random values do not: every combination
// of conditions, inputs that have defaults, pixel ranges and wide integers.
#pragma once

#include <vector>

#include "ir/model.h"
#include "tensor/datum.h"

namespace lathe {

struct TrialInputs {
  std::vector<Datum> required;
  // One for each of `VariationOptions::default_inputs`, or empty to use the defaults.
  std::vector<Datum> overrides;
  // The values may be outside the model's domain, so the trial is ignored if the first model overflows.
  bool is_speculative = false;
};

struct VariationOptions {
  // The inputs that have a default in both models.
  Values default_inputs;
  // Whether the second model may use narrower types, which assumes that inputs are in their intended range.
  bool is_lossy = false;
};

// `Value::abstract` must have been inferred at the shapes of `base`, which has no overrides.
std::vector<TrialInputs> make_value_variations(const Model& model, const TrialInputs& base,
                                               const VariationOptions& options);

}  // namespace lathe
