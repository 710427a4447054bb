#include "runtime/planner.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ops/evaluate.h"
#include "runtime/lower/lowering.h"

namespace lathe {
namespace {

using plan::Planned;

bool is_static(const Abstract& value) {
  const std::optional<Ints> dims = value.static_shape();
  return value.is_tensor() && value.dtype != DataType::Undefined && dims && checked_count(*dims);
}

class Planner {
 public:
  Planner(const Schedule& schedule, EvaluationHost& host, plan::Context& context, RoundingNoise* noise)
      : schedule_(schedule), host_(host), noise_(noise), program_(context) {}

  Plan plan(size_t first) {
    size_t end = first;
    while (end < schedule_.tasks.size() && add_task(end)) forget_after(end++);
    for (size_t index = first; index < end; ++index) {
      const Task& task = schedule_.tasks[index];
      program_.begin(*task.node);
      for (Slot* slot : task.outputs) {
        if (slot && slot->last_use >= end) fill_slot(values_.at(slot));
      }
    }
    return {program_.finish(), end};
  }

 private:
  // A value from before this plan is seen as its slot holds it.
  Planned& planned(Slot& slot) {
    const auto [entry, is_new] = values_.try_emplace(&slot);
    if (is_new) {
      const bool is_known = slot.span == Span::Forever || (slot.span == Span::Plan && slot.owner == &schedule_);
      const Tensor& tensor = slot.datum.tensor;
      entry->second = {.slot = &slot, .is_in_slot = true};
      if (tensor)
        entry->second.known =
            is_known ? Abstract::of(tensor) : Abstract::tensor(tensor.dtype(), to_dims(tensor.dims()));
    }
    return entry->second;
  }

  // False if the plan must end here.
  bool add_task(size_t index) {
    const Task& task = schedule_.tasks[index];
    const Node& node = *task.node;
    if (!node.def || !node.subgraphs().empty()) return false;
    std::vector<Planned*> inputs;
    std::vector<const Abstract*> known;
    for (Slot* slot : task.inputs) {
      inputs.push_back(slot ? &planned(*slot) : nullptr);
      known.push_back(slot ? &inputs.back()->known : nullptr);
      if (slot && !known.back()->is_tensor()) return false;
    }
    std::vector<Abstract> results;
    InferenceHost no_analysis;
    try {
      results = infer(node, known, task.outputs.size(), no_analysis);
      if (is_pure(node)) fold(node, known, results);
    } catch (const Error&) {
      return false;  // Running the task will report it, if the run gets that far.
    }
    bool is_constant = true;
    for (size_t i = 0; i < results.size(); ++i) {
      if (task.outputs[i] && !is_static(results[i])) return false;
      if (task.outputs[i] && !results[i].constant) is_constant = false;
    }
    program_.begin(node);
    std::vector<std::optional<plan::View>> views(results.size());
    if (!is_constant || !is_pure(node)) {
      for (Abstract& result : results) result = broaden(std::move(result));
      views = plan::lower(node, {node, known, results, no_analysis}, inputs, program_);
    }
    const bool is_plain = views.empty();
    if (is_plain) add_plain(task, inputs, results);
    for (size_t i = 0; i < results.size(); ++i) {
      if (!task.outputs[i]) continue;
      if (noise_ && !is_plain && views[i])
        views[i] = noise_->perturb_view(*node.output(i), results[i].dtype, *views[i], program_);
      values_[task.outputs[i]] = {task.outputs[i], std::move(results[i]), is_plain ? std::nullopt : views[i], is_plain};
    }
    return true;
  }

  void fold(const Node& node, const std::vector<const Abstract*>& known, std::vector<Abstract>& results) {
    std::vector<Datum> data(known.size());
    std::vector<const Datum*> inputs(known.size());
    for (size_t i = 0; i < known.size(); ++i) {
      if (known[i] && !known[i]->constant) return;
      if (known[i]) inputs[i] = &(data[i] = known[i]->constant);
    }
    if (std::ranges::all_of(results, [](const Abstract& result) { return static_cast<bool>(result.constant); })) return;
    const std::vector<Datum> outputs = run_kernel(node, inputs, results, host_);
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = outputs[i].tensor ? Abstract::of(outputs[i].tensor) : Abstract();
  }

  void add_plain(const Task& task, const std::vector<Planned*>& inputs, const std::vector<Abstract>& results) {
    for (Planned* input : inputs) {
      if (input) fill_slot(*input);
    }
    std::vector<std::pair<const Slot*, Ints>> expected;
    for (size_t i = 0; i < results.size(); ++i) {
      if (task.outputs[i]) expected.emplace_back(task.outputs[i], *results[i].static_shape());
    }
    const auto run = [&task, &host = host_, noise = noise_, expected = std::move(expected)] {
      run_task(task, host);
      if (noise) perturb_outputs(task, *noise);
      for (const auto& [slot, dims] : expected) LATHE_ASSERT(slot->datum.tensor && slot->datum.tensor.dims() == dims);
    };
    program_.add_effect({}, run, Work::Plain);
  }

  void fill_slot(Planned& value) {
    if (std::exchange(value.is_in_slot, true)) return;
    if (!value.known.constant) return plan::store(program_, value);
    program_.add_effect({}, [slot = value.slot, constant = value.known.constant] {
      slot->datum = constant;
      slot->span = Span::Plan;
    });
  }

  void forget_after(size_t index) {
    const Task& task = schedule_.tasks[index];
    bool holds_data = false;
    for (const auto* slots : {&task.reads, &task.outputs}) {
      for (const Slot* slot : *slots) {
        if (!slot || slot->span == Span::Forever || slot->owner != &schedule_ || slot->last_use != index) continue;
        if (const auto value = values_.extract(slot)) holds_data = holds_data || value.mapped().is_in_slot;
      }
    }
    if (holds_data) program_.add_effect({}, [&schedule = schedule_, index] { release_after(schedule, index); });
  }

  const Schedule& schedule_;
  EvaluationHost& host_;
  RoundingNoise* noise_;
  plan::Program program_;
  std::unordered_map<const Slot*, Planned> values_;
};

}  // namespace

Plan make_plan(const Schedule& schedule, size_t first, EvaluationHost& host, plan::Context& context,
               RoundingNoise* noise) {
  return Planner(schedule, host, context, noise).plan(first);
}

void perturb_outputs(const Task& task, RoundingNoise& noise) {
  for (size_t i = 0; i < task.outputs.size(); ++i) {
    if (task.outputs[i]) noise.perturb_datum(*task.node->output(i), task.outputs[i]->datum);
  }
}

}  // namespace lathe
