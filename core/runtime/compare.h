// Running two models on the same inputs, to tell whether they compute the same.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"
#include "runtime/rounding_model.h"
#include "tensor/datum.h"

namespace lathe {

struct CompareOptions {
  // One for each required input of the first model. Without them, inputs are generated.
  std::optional<std::vector<Datum>> inputs;
  // At how many sets of shapes to generate inputs. Variations of the first set follow.
  int trials = 2;
  // The largest error to accept, in place of what the first model's types and its sensitivity to rounding allow.
  std::optional<double> tolerance;
  // The precision that the user allows the second model. Its own types never affect the tolerance.
  RoundingModel rounding;
  // Whether to run the models again after a difference, to find `Comparison::value`.
  bool locates_divergence = true;
};

struct Comparison {
  enum class Verdict : uint8_t { Equal, Different, NotChecked };

  Verdict verdict = Verdict::NotChecked;
  // What differs, or why nothing could be shown.
  std::string reason;
  // Whether it was generated inputs that kept the models from being checked.
  bool wants_other_inputs = false;
  // The first value that diverges, if the models differ in their results.
  std::string value;
  double error = 0;
  double tolerance = 0;
  // The shapes at which both models ran, each once, such as `x: float[2,3]`.
  std::vector<std::string> trials;
  // If an output differs: the 16-bit type in which only the second model computes it, if any.
  DataType unrequested_precision = DataType::Undefined;
};

struct ComparisonProgress {
  int finished_trials = 0;
  int remaining_trials = 0;  // An estimate, which may grow.
};

// `compare_models`, one trial at a time. The models must outlive it.
class ComparisonRun {
 public:
  ComparisonRun(Model& a, Model& b, CompareOptions options);
  ComparisonRun(const ComparisonRun&) = delete;
  ComparisonRun& operator=(const ComparisonRun&) = delete;
  ~ComparisonRun();

  bool is_done() const { return is_done_; }
  ComparisonProgress get_progress() const;
  // Requires `!is_done()`.
  void step();
  // Runs the remaining trials.
  Comparison finish();

 private:
  class Comparer;

  // Returns true once `result_` has its verdict.
  bool run_next_trial();

  Model& a_;
  Model& b_;
  CompareOptions options_;
  Comparison result_;
  std::unique_ptr<Comparer> comparer_;
  int trial_count_ = 0;
  bool is_done_ = false;
};

// Inputs and outputs are paired by name, or by position if the names differ. The models are left as they were, but
// for `Value::abstract`. Throws an `Error` only if the given inputs do not fit the first model.
Comparison compare_models(Model& a, Model& b, const CompareOptions& options = {});

// "equal", "different" or "not checked".
std::string to_string(Comparison::Verdict verdict);
// The verdict with its error or reason, then a line for each trial.
std::string to_string(const Comparison& comparison);

}  // namespace lathe
