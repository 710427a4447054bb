#include "runtime/compare/trial_generator.h"

#include <array>

#include "analysis/infer.h"

namespace lathe {
namespace {

constexpr int kMaxInconclusiveTrials = 8;
// Tried in turn after each invalid trial.
constexpr std::array kFallbackDistributions{Distribution::Default, Distribution::Positive, Distribution::Ones,
                                            Distribution::Zeros};
// Tried in turn while an output stays empty, because no score passes a threshold or because a size is 0.
constexpr std::array kEmptyOutputDistributions{Distribution::Large, Distribution::Ones, Distribution::Large,
                                               Distribution::Positive, Distribution::Default};

}  // namespace

TrialGenerator::TrialGenerator(Model& model, Options options)
    : model_(model),
      options_(std::move(options)),
      inputs_(required_inputs(*model.graph)),
      tied_search_(model, options_.other_types, std::nullopt),
      untied_search_(model, options_.other_types, options_.equal_dim_names) {}

int TrialGenerator::count_remaining_primary() const {
  if (inputs_.empty()) return 1 - sampling_.attempt;
  if (sampling_.attempt - conclusive_count_ >= kMaxInconclusiveTrials) return 0;
  return options_.primary_count - conclusive_count_;
}

int TrialGenerator::count_remaining() const { return count_remaining_primary() + static_cast<int>(variations_.size()); }

// A model whose mask, cache and tokens all have one dimension name runs only if those sizes differ.
InputShapes TrialGenerator::find_shapes() {
  const SizeSearch::Result tied = tied_search_.find(sampling_.attempt);
  if (!(tied.has_conflict || tied.is_degenerate) || !untied_search_.has_more_variables_than(tied_search_))
    return tied.shapes;
  const SizeSearch::Result untied = untied_search_.resolve_conflicts(tied_search_.guess_shapes(sampling_.attempt));
  if (!untied.has_conflict) return untied.shapes;
  return untied_search_.resolve_conflicts(tied.shapes).shapes;
}

TrialInputs TrialGenerator::make_trial(const InputShapes& shapes, const InputSampling& sampling) const {
  TrialInputs trial;
  for (size_t i = 0; i < inputs_.size(); ++i) trial.required.push_back(make_input(*inputs_[i], shapes[i], sampling));
  return trial;
}

TrialInputs TrialGenerator::generate_next() {
  if (count_remaining_primary() == 0) {
    TrialInputs trial = std::move(variations_.front());
    variations_.pop_front();
    return trial;
  }
  shapes_ = find_shapes();
  TrialInputs trial = make_trial(shapes_, sampling_);
  Analyzer(model_).infer_model();  // What was inferred at one set of shapes must not be taken for a fact.
  return trial;
}

void TrialGenerator::record_outcome(const TrialInputs& trial, TrialOutcome outcome) {
  if (count_remaining_primary() == 0) return;
  const bool is_conclusive = outcome == TrialOutcome::Conclusive;
  if (!base_ || (is_conclusive && !base_->is_conclusive)) base_ = {trial, shapes_, sampling_, is_conclusive};
  ++sampling_.attempt;
  if (is_conclusive) {
    ++conclusive_count_;
    tied_search_.avoid_last();
  } else if (outcome == TrialOutcome::Invalid) {
    sampling_.distribution = kFallbackDistributions[++invalid_count_ % kFallbackDistributions.size()];
  } else if (outcome == TrialOutcome::Empty) {
    sampling_.distribution = kEmptyOutputDistributions[empty_count_++ % kEmptyOutputDistributions.size()];
  } else if (sampling_.distribution == Distribution::Large) {
    sampling_.distribution = Distribution::Default;
  }
  if (count_remaining_primary() == 0) add_variations(*base_);
}

void TrialGenerator::add_variations(const BaseTrial& base) {
  std::vector<InputShapes> other_shapes = untied_search_.find_unequal_shapes(tied_search_, base.shapes);
  // A trained decoder amplifies rounding far more with a random cache than with none, so this is its strictest trial.
  if (std::optional<InputShapes> shapes = untied_search_.find_empty_cache_shapes(base.shapes))
    other_shapes.push_back(std::move(*shapes));
  for (const InputShapes& shapes : other_shapes) {
    untied_search_.infer_at_shapes(shapes);
    variations_.push_back(make_trial(shapes, base.sampling));
  }
  untied_search_.infer_at_shapes(base.shapes);
  // An earlier trial may have failed for its shapes, and not for its values.
  if (base.sampling.distribution != Distribution::Default) variations_.push_back(make_trial(base.shapes, {}));
  variations_.append_range(make_value_variations(model_, base.inputs, options_.variations));
  Analyzer(model_).infer_model();
}

}  // namespace lathe
