#include "runtime/compare.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "analysis/infer.h"
#include "runtime/compare/difference.h"
#include "runtime/compare/model_pairing.h"
#include "runtime/compare/model_runner.h"
#include "runtime/compare/output_check.h"
#include "runtime/compare/trial_generator.h"
#include "runtime/fit.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Verdict = Comparison::Verdict;
using Status = CheckResult::Status;
using Data = std::vector<Datum>;

constexpr int kMaxPerturbedRuns = 24;
// Later runs have larger errors, so that an element near a tie is almost certain to change in one of them. Continuous
// deviations are divided by the gain again.
constexpr int kUnitGainRuns = 8;
constexpr double kHighGain = 4;

// What the trials so far have shown of one output, in order of strength.
enum class Evidence : uint8_t { None, Empty, AllNan, Sensitive, Compared };

// With mixed precision, an intermediate value keeps its name in another float type.
Datum cast_like(const Datum& like, const Datum& datum) {
  const bool are_floats = is_float(like.tensor.dtype()) && is_float(datum.tensor.dtype());
  return are_floats ? Datum(cast(datum.tensor, like.tensor.dtype())) : datum;
}

bool has_non_finite(const Datum& datum) {
  const ElementCounts counts = count_elements(datum);
  return counts.nan + counts.infinite > 0;
}

std::vector<size_t> make_identity_permutation(size_t size) {
  std::vector<size_t> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace

// Requires inferred models with equally many outputs. An `Error` that leaves it says why they could not be checked.
class ComparisonRun::Comparer {
 public:
  Comparer(Model& a, Model& b, const CompareOptions& options, Comparison& result)
      : a_(a),
        b_(b),
        options_(options),
        result_(result),
        inputs_(required_inputs(*a.graph)),
        pairing_(pair_inputs(*a.graph, *b.graph)),
        output_indices_(pair_values(a.graph->outputs(), b.graph->outputs())),
        tolerances_(compute_tolerances(a, options.rounding)),
        evidence_(tolerances_.size()),
        first_(a, make_identity_permutation(inputs_.size()), pairing_.first_defaults),
        second_(b, pairing_.indices, pairing_.second_defaults) {
    for (const OutputTolerance& tolerance : tolerances_)
      result_.tolerance = std::max(result_.tolerance, options.tolerance.value_or(tolerance.relative_error));
    for (const Value* output : a.graph->outputs()) is_statically_empty_.push_back(output->abstract.count() == 0);
    if (options.inputs) return;
    std::set<std::string> equal_dim_names = a.equal_dim_names;
    equal_dim_names.insert_range(b.equal_dim_names);
    generator_.emplace(a, TrialGenerator::Options{options.trials,
                                                  pairing_.second_types,
                                                  std::move(equal_dim_names),
                                                  {pairing_.first_defaults, options.rounding.is_lossy()}});
  }

  int count_remaining_trials() const { return generator_ ? generator_->count_remaining() : 1; }

  // Returns true once `result_` has its verdict.
  bool run_next_trial() {
    const TrialInputs trial = generator_ ? generator_->generate_next() : TrialInputs{*options_.inputs};
    const TrialOutcome outcome = run_trial(trial);
    if (result_.verdict == Verdict::Different) return true;
    if (generator_) generator_->record_outcome(trial, outcome);
    if (generator_ && generator_->count_remaining() > 0) return false;
    result_.reason = find_missing_evidence();
    result_.verdict = result_.reason.empty() ? Verdict::Equal : Verdict::NotChecked;
    result_.wants_other_inputs = !result_.reason.empty() && generator_ && !inputs_.empty();
    return true;
  }

 private:
  std::string describe_trial(const TrialInputs& trial) const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Abstract type = broaden(Abstract::of(trial.required[i]));
      parts.push_back(lathe::format("{}: {}", escape_controls(inputs_[i]->name), type));
    }
    return (parts.empty() ? "no inputs" : join(parts, ", ")) + (trial.overrides.empty() ? "" : ", with other defaults");
  }

  TrialOutcome run_trial(const TrialInputs& trial) {
    const std::string description = describe_trial(trial);
    const std::optional<Data> expected = first_.run(trial);
    first_.trim_memory();
    if (!expected) {
      if (first_failure_.empty())
        first_failure_ = lathe::format("the first model fails on {}: {}", description, first_.get_error_message());
      return TrialOutcome::Invalid;
    }
    if (trial.is_speculative && std::ranges::any_of(*expected, has_non_finite)) return TrialOutcome::Invalid;
    const std::optional<Data> actual = second_.run(trial);
    second_.trim_memory();
    if (!actual) {
      set_different(lathe::format("only the second model fails on {}: {}", description, second_.get_error_message()));
      return TrialOutcome::Conclusive;
    }
    if (!std::ranges::contains(result_.trials, description)) result_.trials.push_back(description);

    const std::vector<CheckResult> results = check_outputs(trial, *expected, *actual);
    const auto different = std::ranges::find(results, Status::Different, &CheckResult::status);
    if (different == results.end()) return record_evidence(*expected, results);
    report_difference(trial, static_cast<size_t>(different - results.begin()), *different);
    return TrialOutcome::Conclusive;
  }

  // Only the first model is perturbed, and only as long as that could account for a difference.
  std::vector<CheckResult> check_outputs(const TrialInputs& trial, const Data& expected, const Data& actual) {
    std::vector<OutputCheck> checks;
    for (size_t i = 0; i < expected.size(); ++i)
      checks.emplace_back(expected[i], actual[output_indices_[i]], tolerances_[i], options_.tolerance);
    for (int run = 0; run < kMaxPerturbedRuns && std::ranges::any_of(checks, &OutputCheck::needs_perturbed_run);
         ++run) {
      if (std::ranges::any_of(checks, &OutputCheck::is_clearly_different)) break;
      const Perturbation perturbation{options_.rounding, static_cast<uint64_t>(run),
                                      run < kUnitGainRuns ? 1 : kHighGain};
      const std::optional<Data> perturbed = first_.run(trial, perturbation);
      for (size_t i = 0; perturbed && i < checks.size(); ++i) {
        if (checks[i].needs_perturbed_run()) checks[i].add_perturbed((*perturbed)[i], perturbation.gain);
      }
    }
    first_.trim_memory();
    // After an early exit, the other outputs have had too few perturbed runs to be judged.
    const bool has_clear_difference = std::ranges::any_of(checks, &OutputCheck::is_clearly_different);
    std::vector<CheckResult> results;
    for (const OutputCheck& check : checks)
      results.push_back(has_clear_difference && !check.is_clearly_different() ? CheckResult() : check.get_result());
    return results;
  }

  TrialOutcome record_evidence(const Data& expected, const std::vector<CheckResult>& results) {
    std::vector<Evidence> shown;
    for (size_t i = 0; i < results.size(); ++i) {
      const ElementCounts counts = count_elements(expected[i]);
      shown.push_back(results[i].status == Status::Inconclusive ? Evidence::Sensitive
                      : counts.total == 0                       ? Evidence::Empty
                      : counts.total == counts.nan              ? Evidence::AllNan
                                                                : Evidence::Compared);
      evidence_[i] = std::max(evidence_[i], shown[i]);
      result_.error = std::max(result_.error, results[i].error);
      result_.tolerance = std::max(result_.tolerance, results[i].tolerance);
    }
    if (std::ranges::contains(shown, Evidence::Sensitive)) return TrialOutcome::Sensitive;
    for (size_t i = 0; i < shown.size(); ++i) {
      if (lacks_evidence(i)) return shown[i] == Evidence::Empty ? TrialOutcome::Empty : TrialOutcome::Invalid;
    }
    return std::ranges::contains(shown, Evidence::Compared) ? TrialOutcome::Conclusive : TrialOutcome::Invalid;
  }

  // An output that is empty for every input has nothing but its type and shape, and those were compared.
  bool lacks_evidence(size_t index) const {
    return evidence_[index] != (is_statically_empty_[index] ? Evidence::Empty : Evidence::Compared);
  }

  // Empty if the trials support the verdict "equal".
  std::string find_missing_evidence() const {
    if (result_.trials.empty()) return first_failure_;
    for (size_t i = 0; i < evidence_.size(); ++i) {
      if (!lacks_evidence(i)) continue;
      return lathe::format("output {} {}", get_output_name(i),
                           evidence_[i] == Evidence::Sensitive ? "is so sensitive that rounding alone changes it"
                           : evidence_[i] == Evidence::AllNan  ? "is all NaN, which proves nothing"
                                                               : "is empty in every trial, which proves nothing");
    }
    return std::ranges::contains(evidence_, Evidence::Compared) ? "" : "the outputs are empty, which proves nothing";
  }

  void report_difference(const TrialInputs& trial, size_t index, const CheckResult& difference) {
    const Value& output = *a_.graph->outputs()[index];
    set_different(lathe::format("output {}: {}", get_output_name(index), difference.detail));
    result_.value = output.name;
    result_.error = difference.error;
    result_.tolerance = difference.tolerance;
    if (options_.locates_divergence) locate_divergence(trial, output, tolerances_[index]);
    const DataType half_type = compute_tolerances(b_, {})[output_indices_[index]].half_type;
    if (half_type > tolerances_[index].half_type) result_.unrequested_precision = half_type;
  }

  void locate_divergence(const TrialInputs& trial, const Value& output, const OutputTolerance& tolerance) {
    const double threshold = std::max(result_.tolerance, options_.tolerance.value_or(tolerance.relative_error));
    const Subject first = first_.release_as_subject(trial), second = second_.release_as_subject(trial);
    std::string detail;
    const Value* value = first_divergence(first, second, output, [&](const Datum& expected, const Datum& actual) {
      const Difference difference = measure(expected, cast_like(expected, actual));
      detail = difference.detail;
      return difference.error > threshold;
    });
    if (!value || value == &output) return;
    result_.reason += lathe::format("; it begins at {}: {}", quote(value->name), detail);
    result_.value = value->name;
  }

  void set_different(std::string reason) {
    result_.verdict = Verdict::Different;
    result_.reason = std::move(reason);
    result_.error = HUGE_VAL;
  }

  std::string get_output_name(size_t index) const { return quote(a_.graph->outputs()[index]->name); }

  Model& a_;
  Model& b_;
  const CompareOptions& options_;
  Comparison& result_;
  Values inputs_;
  InputPairing pairing_;
  // For each output of the first model.
  std::vector<size_t> output_indices_;
  std::vector<OutputTolerance> tolerances_;
  std::vector<Evidence> evidence_;
  std::vector<bool> is_statically_empty_;

  ModelRunner first_;
  ModelRunner second_;
  std::optional<TrialGenerator> generator_;  // Unless the inputs are given.
  std::string first_failure_;
};

ComparisonRun::ComparisonRun(Model& a, Model& b, CompareOptions options) : a_(a), b_(b), options_(std::move(options)) {
  if (options_.inputs) require_fit(*a.graph, *options_.inputs);
}

ComparisonRun::~ComparisonRun() = default;

ComparisonProgress ComparisonRun::get_progress() const {
  const int initial_count = options_.inputs ? 1 : options_.trials;
  return {trial_count_, is_done_ ? 0 : comparer_ ? comparer_->count_remaining_trials() : initial_count};
}

bool ComparisonRun::run_next_trial() {
  if (const size_t a_count = a_.graph->outputs().size(), b_count = b_.graph->outputs().size(); a_count != b_count) {
    result_ = {.verdict = Verdict::Different,
               .reason = lathe::format("the models have {} and {} outputs", a_count, b_count),
               .error = HUGE_VAL};
    return true;
  }
  if (!comparer_) {
    Analyzer(a_).infer_model();
    Analyzer(b_).infer_model();
    comparer_ = std::make_unique<Comparer>(a_, b_, options_, result_);
  }
  ++trial_count_;
  return comparer_->run_next_trial();
}

void ComparisonRun::step() {
  const auto set_error = [&](std::string reason) {
    is_done_ = true;
    if (result_.verdict != Verdict::Different) result_.reason = std::move(reason);
  };
  try {
    is_done_ = run_next_trial();
  } catch (const Error& error) {
    set_error(in_one_line(error));
  } catch (const std::bad_alloc&) {
    set_error("there is not enough memory to run the models");
  }
  if (is_done_) comparer_.reset();
}

Comparison ComparisonRun::finish() {
  while (!is_done_) step();
  return result_;
}

Comparison compare_models(Model& a, Model& b, const CompareOptions& options) {
  return ComparisonRun(a, b, options).finish();
}

std::string to_string(Verdict verdict) {
  return verdict == Verdict::Equal ? "equal" : verdict == Verdict::Different ? "different" : "not checked";
}

std::string to_string(const Comparison& comparison) {
  const std::string detail = comparison.verdict == Verdict::Equal
                                 ? lathe::format("largest error {}, tolerance {}", with_digits(comparison.error, 2),
                                                 with_digits(comparison.tolerance, 2))
                                 : comparison.reason;
  std::string text = lathe::format("{}: {}\n", comparison.verdict, detail);
  for (const std::string& trial : comparison.trials) text += "  on " + trial + "\n";
  return text;
}

}  // namespace lathe
