// Finding where, within two models, a difference begins.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/model.h"
#include "tensor/datum.h"

namespace lathe {

// A model with the inputs on which it runs.
struct Subject {
  Model& model;
  std::vector<Datum> inputs;
  Values overridden_inputs;  // See `RunOptions`.
};

// The first value of `a` that `output` depends on and that `differs` from its namesake in `b`; or null. Both models
// are run again with more outputs, and left as they were.
const Value* first_divergence(const Subject& a, const Subject& b, const Value& output,
                              const std::function<bool(const Datum&, const Datum&)>& differs);

}  // namespace lathe
