// Generating the sets of inputs on which two models are compared.
//
// Primary trials come first, each at other shapes. Variations of the first useful one follow; see trial_variations.h.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/compare/input_sizes.h"
#include "runtime/compare/input_values.h"
#include "runtime/compare/trial_variations.h"

namespace lathe {

enum class TrialOutcome : uint8_t {
  Conclusive,
  Invalid,    // The first model failed, or an output has only been NaN so far.
  Empty,      // An output has only been empty so far.
  Sensitive,  // Rounding alone changes an output too much.
};

class TrialGenerator {
 public:
  struct Options {
    int primary_count;
    // The second model's declaration of each required input.
    std::vector<Abstract> other_types;
    std::set<std::string> equal_dim_names;
    VariationOptions variations;
  };

  // Throws an `Error` if the declarations of the two models contradict each other.
  TrialGenerator(Model& model, Options options);

  // Until the primary trials are done, this does not include the variations.
  int count_remaining() const;
  // Requires `count_remaining() > 0`. Throws an `Error` for an input that cannot be generated.
  TrialInputs generate_next();
  // Must follow each `generate_next`.
  void record_outcome(const TrialInputs& trial, TrialOutcome outcome);

 private:
  struct BaseTrial {
    TrialInputs inputs;
    InputShapes shapes;
    InputSampling sampling;
    bool is_conclusive;
  };

  int count_remaining_primary() const;
  InputShapes find_shapes();
  // `Value::abstract` must have been inferred at `shapes`.
  TrialInputs make_trial(const InputShapes& shapes, const InputSampling& sampling) const;
  void add_variations(const BaseTrial& base);

  Model& model_;
  Options options_;
  Values inputs_;
  SizeSearch tied_search_;    // Axes of one name have one size, which is what most models expect.
  SizeSearch untied_search_;  // Only those in `equal_dim_names` do.

  InputSampling sampling_;
  InputShapes shapes_;
  int conclusive_count_ = 0;
  size_t invalid_count_ = 0;
  size_t empty_count_ = 0;
  std::optional<BaseTrial> base_;
  std::deque<TrialInputs> variations_;
};

}  // namespace lathe
