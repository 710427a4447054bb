// Optimizing a model as the options say, for every interface.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/options.h"
#include "api/report.h"
#include "passes/pipeline_run.h"

namespace lathe {

// Takes what `printAfter` asks for.
using Print = std::function<void(std::string_view)>;

// A job, one pass at a time. The model must outlive it.
class JobRun {
 public:
  JobRun(Model& model, const Job& job, Print print = {});
  JobRun(const JobRun&) = delete;
  JobRun& operator=(const JobRun&) = delete;

  bool is_done() const { return run_->is_done(); }
  // Until it is done: the pass that `step` will run, as JSON.
  std::string progress();
  void step() { run_->step(); }
  // Runs the passes that are left.
  Report finish();

 private:
  Model& model_;
  Options options_;
  Extensions extensions_;
  std::vector<PassGroup> pipeline_;
  std::vector<WideNode> wide_;
  Report report_;
  std::optional<PipelineRun> run_;
};

Report run_job(Model& model, const Job& job, const Print& print);

// What the job's result is checked against: the model as it was read, with the shapes and layouts that the job asks
// for.
Model as_reference(Model model, const Job& job);

// The precision that `options` allow the result to have.
RoundingModel get_allowed_rounding(const Options& options);

}  // namespace lathe
