#include "runtime/executor.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "runtime/planner.h"
#include "runtime/rounding_noise.h"
#include "support/hash.h"

namespace lathe {
namespace {

// Adds what a plan assumes of these slots to its key.
void describe(const std::vector<Slot*>& slots, Ints& key) {
  for (const Slot* slot : slots) {
    if (!slot) continue;
    const Tensor& tensor = slot->datum.tensor;
    key.push_back(-1 - static_cast<int64_t>(tensor.dtype()));
    key.insert(key.end(), tensor.dims().begin(), tensor.dims().end());
  }
}

std::vector<Datum> data_of(const std::vector<Slot*>& slots) {
  std::vector<Datum> data;
  data.reserve(slots.size());
  for (const Slot* slot : slots) data.push_back(slot ? slot->datum : Datum());
  return data;
}

}  // namespace

class Executor::Session final : public EvaluationHost {
 public:
  Session(const Model& model, RunOptions options)
      : model_(model),
        options_(std::move(options)),
        scheduler_(options_.overridden_inputs),
        context_{ThreadPool(options_.threads)} {}

  std::vector<Datum> run_perturbed(std::vector<Datum> inputs, const Perturbation& perturbation) {
    noise_.reset(perturbation);
    Values values = required_inputs(*model_.graph);
    values.append_range(options_.overridden_inputs);
    for (size_t i = 0; i < std::min(values.size(), inputs.size()); ++i) noise_.perturb_datum(*values[i], inputs[i]);
    return run(inputs, &noise_);
  }

  std::vector<Datum> run(const std::vector<Datum>& inputs, RoundingNoise* noise) {
    active_noise_ = noise;
    draws_ = 0;
    charge({});
    try {
      std::vector<Datum> outputs = run_graph(*model_.graph, inputs);
      // A constant output may be a recipe that reads this session's slots, and the caller may outlive the session.
      for (Datum& output : outputs) {
        if (output.tensor && output.tensor.has_recipe()) output.tensor = output.tensor.loaded();
      }
      return outputs;
    } catch (const plan::NotFinite&) {
      context_.assumes_finite = false;
      plans_.clear();
      return run(inputs, noise);
    }
  }

  std::vector<Datum> run_graph(const Graph& graph, std::vector<Datum> inputs) override {
    const Activity caller = charge({});
    const Schedule& schedule = scheduler_.schedule_of(graph);
    if (inputs.size() != schedule.inputs.size()) {
      fail("{} inputs were given to a graph with {}", inputs.size(), schedule.inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) schedule.inputs[i]->datum = std::move(inputs[i]);
    if (options_.plain) {
      for (size_t index = 0; index < schedule.tasks.size(); ++index) {
        run_unplanned(schedule, index);
        const Task& task = schedule.tasks[index];
        if (options_.watch) options_.watch(*task.node, data_of(task.inputs), data_of(task.outputs));
        release_after(schedule, index);
      }
    } else {
      run_plans(schedule);
    }
    std::vector<Datum> outputs;
    outputs.reserve(schedule.outputs.size());
    for (const Slot* output : schedule.outputs) outputs.push_back(output->datum);
    for (Slot* output : schedule.outputs) {
      if (output->owner == &schedule && output->span != Span::Forever) output->datum = {};
    }
    charge(caller);
    return outputs;
  }

  double random() override { return static_cast<double>(mix(mix(options_.seed, ++draws_), 0) >> 11) * 0x1p-53; }

  const std::vector<NodeTime>& profile() const { return profiler_.times(); }

 private:
  struct NumberedPlan {
    Plan plan;
    int64_t number;
  };

  // The plans of a graph form a tree. A key is the number of the plan before, and the shapes that it could not know.
  struct Plans {
    std::map<Ints, NumberedPlan> by_key;
    size_t longest_path = 1;
  };

  Activity charge(Activity next) { return options_.profile ? profiler_.switch_to(next) : Activity(); }

  void run_unplanned(const Schedule& schedule, size_t index) {
    charge({schedule.tasks[index].node, Work::Plain});
    on_behalf_of(*schedule.tasks[index].node, [&] { run_task(schedule.tasks[index], *this); });
    if (active_noise_) perturb_outputs(schedule.tasks[index], *active_noise_);
    charge({});
  }

  void run_plans(const Schedule& schedule) {
    constexpr size_t kMostPaths = 64;
    Plans& plans = plans_[&schedule];
    if (plans.by_key.size() > kMostPaths * plans.longest_path) plans.by_key.clear();
    Ints key{active_noise_ ? -2 : -1};
    describe(schedule.inputs, key);
    describe(schedule.captures, key);
    for (size_t first = 0, length = 1; first < schedule.tasks.size(); ++length) {
      auto found = plans.by_key.find(key);
      if (found == plans.by_key.end()) {
        charge({});
        NumberedPlan made{make_plan(schedule, first, *this, context_, active_noise_), std::ssize(plans.by_key)};
        found = plans.by_key.emplace(key, std::move(made)).first;
        plans.longest_path = std::max(plans.longest_path, length);
      }
      const auto& [plan, number] = found->second;
      for (const plan::Step& step : plan.executable.steps) {
        charge(step.activity);
        on_behalf_of(*step.activity.node, step.run);
      }
      if (plan.end == schedule.tasks.size()) return;
      run_unplanned(schedule, plan.end);
      key.assign(1, number);
      describe(schedule.tasks[plan.end].outputs, key);
      release_after(schedule, plan.end);
      first = plan.end + 1;
    }
  }

  const Model& model_;
  RunOptions options_;
  uint64_t draws_ = 0;
  RoundingNoise noise_;
  RoundingNoise* active_noise_ = nullptr;  // Null unless the current run is perturbed.

  Scheduler scheduler_;
  // A subgraph runs between two plans of the graph around it, when nothing there is in the workspace.
  plan::Context context_;
  std::unordered_map<const Schedule*, Plans> plans_;
  Profiler profiler_;
};

Executor::Executor(const Model& model, RunOptions options)
    : session_(std::make_unique<Session>(model, std::move(options))) {}
Executor::~Executor() = default;

std::vector<Datum> Executor::run(const std::vector<Datum>& inputs) { return session_->run(inputs, nullptr); }
std::vector<Datum> Executor::run_perturbed(std::vector<Datum> inputs, const Perturbation& perturbation) {
  return session_->run_perturbed(std::move(inputs), perturbation);
}
const std::vector<NodeTime>& Executor::profile() const { return session_->profile(); }

}  // namespace lathe
