#include "tasks.h"

#include <map>

#include "api/bisection.h"
#include "models.h"

namespace lathe {
namespace {

using emscripten::val;

class Task {
 public:
  virtual ~Task() = default;

  TaskState advance() {
    if (std::exchange(has_begun_, true)) step();
    return state();
  }

 private:
  virtual void step() = 0;
  virtual TaskState state() = 0;

  bool has_begun_ = false;
};

class Optimizing final : public Task {
 public:
  explicit Optimizing(const val& result)
      : recipe_(result),
        job_(recipe_.job(recipe_.step_count() - 1)),
        model_(recipe_.build(recipe_.step_count() - 1)),
        run_(*model_, job_) {}

 private:
  void step() override { run_.step(); }

  TaskState state() override {
    if (!run_.is_done()) return {false, run_.progress()};
    const Report report = run_.finish();
    recipe_.remember(model_);
    return {true, to_json(report)};
  }

  ModelRecipe recipe_;
  Job job_;
  ModelPtr model_;
  JobRun run_;
};

class Verifying final : public Task {
 public:
  Verifying(const val& result, uint64_t rewrites, const std::string& options, const std::optional<NamedData>& inputs)
      : recipe_(result),
        job_(recipe_.job(recipe_.step_count() - 1)),
        rewrites_(rewrites),
        reference_(read()),
        optimized_(model_of(result)) {
    *reference_ = as_reference(std::move(*reference_), job_);
    options_ = read_compare_options(*reference_, options, inputs);
    const RoundingModel allowed = get_allowed_rounding(job_.options);
    if (options_.rounding.float_precision == DataType::Undefined)
      options_.rounding.float_precision = allowed.float_precision;
    options_.rounding.narrows_double = allowed.narrows_double;
    run_.emplace(*reference_, *optimized_, options_);
  }

 private:
  ModelPtr read() const { return recipe_.build(recipe_.step_count() - 1); }

  void step() override {
    if (bisection_) {
      ++comparisons_;
      return bisection_->step();
    }
    run_->step();
    if (!run_->is_done()) return;
    ++comparisons_;
    comparison_ = run_->finish();
    if (comparison_.verdict != Comparison::Verdict::Different) return;
    bisection_.emplace([this] { return read(); }, job_, rewrites_, *reference_, options_);
  }

  TaskState state() override {
    const int left = comparisons_ == 0 ? 1 : bisection_ ? bisection_->steps_left() : 0;
    const auto [trials, trials_left] = run_->get_progress();
    if (left > 0) {
      return {false, lathe::format(R"({{"comparisons": {}, "left": {}, "trials": {}, "trialsLeft": {}}})", comparisons_,
                                   left, trials, trials_left)};
    }
    return {true, to_json(comparison_, bisection_ ? bisection_->finish() : std::nullopt)};
  }

  ModelRecipe recipe_;
  Job job_;
  uint64_t rewrites_;
  ModelPtr reference_;
  ModelPtr optimized_;
  CompareOptions options_;
  std::optional<ComparisonRun> run_;
  int comparisons_ = 0;
  Comparison comparison_;
  std::optional<Bisection> bisection_;
};

std::map<int, std::unique_ptr<Task>> tasks;

int add(std::unique_ptr<Task> task) {
  const int number = tasks.empty() ? 0 : tasks.rbegin()->first + 1;
  tasks.emplace(number, std::move(task));
  return number;
}

}  // namespace

int begin_optimizing(const val& result) { return add(std::make_unique<Optimizing>(result)); }

int begin_verifying(const val& result, uint64_t rewrites, const std::string& options,
                    const std::optional<NamedData>& inputs) {
  return add(std::make_unique<Verifying>(result, rewrites, options, inputs));
}

TaskState advance_task(int task) { return tasks.at(task)->advance(); }

void end_task(int task) { tasks.erase(task); }

}  // namespace lathe
