// Running one of two compared models on many sets of inputs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/compare/divergence.h"
#include "runtime/compare/trial_variations.h"
#include "runtime/executor.h"

namespace lathe {

class ModelRunner {
 public:
  // The model's own index of each of `TrialInputs::required`, and its inputs for `TrialInputs::overrides`.
  ModelRunner(Model& model, std::vector<size_t> input_indices, Values default_inputs);

  // Returns nothing, and sets `get_error_message`, if the model rejects the inputs. Throws an `Error` if it reaches an
  // op that has no kernel.
  std::optional<std::vector<Datum>> run(const TrialInputs& trial, const std::optional<Perturbation>& perturbation = {});
  const std::string& get_error_message() const { return error_message_; }

  // Also releases the executor, so that the caller may change the model.
  Subject release_as_subject(const TrialInputs& trial);
  // Releases the packed weights, unless they are small enough for two models to keep theirs between runs.
  void trim_memory();

 private:
  std::vector<Datum> arrange_inputs(const TrialInputs& trial) const;

  Model& model_;
  std::vector<size_t> input_indices_;
  Values default_inputs_;
  bool is_large_;
  std::unique_ptr<Executor> executor_;
  bool has_overrides_ = false;  // Whether `executor_` takes them.
  std::string error_message_;
};

}  // namespace lathe
