// Models, built from the recipes that src/recipe.ts describes. The last few that were used are kept.
#pragma once

#include <emscripten/val.h>

#include <memory>

#include "api/api.h"
#include "api/options.h"
#include "support/system.h"

namespace lathe {

using ModelPtr = std::shared_ptr<Model>;

class ModelRecipe {
 public:
  explicit ModelRecipe(const emscripten::val& recipe);

  size_t step_count() const { return steps_.size(); }
  Job job(size_t step) const;
  // The model after its first `steps` steps. It keeps alive all that it points to.
  ModelPtr build(size_t steps) const;
  // Makes this the model that `model_of` gives.
  void remember(ModelPtr model) const;

  // What tells two recipes apart.
  struct Key {
    double id;
    double limit;
    friend bool operator==(const Key&, const Key&) = default;
  };
  const Key& key() const { return key_; }
  const HostOps& host_ops() const { return host_ops_; }

 private:
  emscripten::val origin_;
  std::vector<emscripten::val> steps_;
  Key key_;
  std::shared_ptr<System> system_;
  HostOps host_ops_;
};

// A model that later calls share, so only what is inferred of it may be changed. That may be stale or missing.
ModelPtr model_of(const emscripten::val& recipe);
// A model that is the caller's to edit.
ModelPtr fresh_model(const emscripten::val& recipe);
// One for the executor, which has the Casts that host ops need.
ModelPtr runnable_model(const emscripten::val& recipe);

// Runs of one model in a row share their plans and packed weights.
NamedData run_model(const emscripten::val& recipe, const NamedData& inputs);

void forget_model(double id);
void forget_origin(const emscripten::val& origin);

}  // namespace lathe
