#include "runtime/schedule.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/effects.h"
#include "analysis/instantiate.h"
#include "ir/sparse.h"
#include "ops/evaluate.h"

namespace lathe {
namespace {

bool holds_forever(const Slot* slot) { return !slot || slot->span == Span::Forever; }

std::vector<const Datum*> data_in(const std::vector<Slot*>& slots) {
  std::vector<const Datum*> data(slots.size());
  std::ranges::transform(slots, data.begin(), [](const Slot* slot) { return slot ? &slot->datum : nullptr; });
  return data;
}

std::vector<Datum> evaluate_task(const Task& task, EvaluationHost& host) {
  if (!task.node->def) fail("cannot run this op, which is unknown at opset {}", task.node->opset);
  return evaluate(*task.node, data_in(task.inputs), task.outputs.size(), host);
}

void fill_outputs(const Task& task, std::vector<Datum> results, Span span) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (!task.outputs[i]) continue;
    task.outputs[i]->datum = std::move(results[i]);
    task.outputs[i]->span = span;
  }
}

// A weight that is dequantized or transposed on its way to a product is needed only until it has been packed, so it
// is left as a recipe. Recipes do not build on each other, which could repeat work without bound.
Tensor as_recipe(const Task& task) {
  constexpr int64_t kLeastCount = 4096;
  const auto is_stored = [](const Slot* slot) {
    return !slot || (slot->datum.tensor && !slot->datum.tensor.has_recipe());
  };
  if (task.outputs.size() != 1 || task.inputs.empty() || task.node->def->only_reshapes ||
      !std::ranges::all_of(task.inputs, is_stored) || !task.inputs[0] ||
      task.inputs[0]->datum.tensor.count() < kLeastCount) {
    return {};
  }
  std::vector<Abstract> known(task.inputs.size());
  std::vector<const Abstract*> inputs(known.size());
  for (size_t i = 0; i < known.size(); ++i) {
    if (task.inputs[i]) inputs[i] = &(known[i] = Abstract::of(task.inputs[i]->datum));
  }
  InferenceHost no_analysis;
  const Abstract result = infer(*task.node, inputs, 1, no_analysis)[0];
  if (!is_float(result.dtype) || !result.static_shape()) return {};
  const auto compute = [task] {
    EvaluationHost no_executor;
    Tensor weight;
    on_behalf_of(*task.node, [&] { weight = evaluate_task(task, no_executor)[0].tensor; });
    return weight;
  };
  return Tensor::from_recipe(result.dtype, *result.static_shape(), {compute});
}

void fold(const Task& task) {
  EvaluationHost no_executor;
  const Tensor recipe = as_recipe(task);
  fill_outputs(task, recipe ? std::vector<Datum>{recipe} : evaluate_task(task, no_executor), Span::Forever);
}

void note_uses(Schedule& schedule) {
  std::unordered_set<const Slot*> captured;
  const auto note = [&](Slot* slot, size_t index) {
    if (holds_forever(slot)) return;
    if (slot->owner == &schedule) {
      slot->last_use = index;
    } else if (captured.insert(slot).second) {
      schedule.captures.push_back(slot);
    }
  };
  for (size_t index = 0; index < schedule.tasks.size(); ++index) {
    for (Slot* slot : schedule.tasks[index].reads) note(slot, index);
    for (Slot* slot : schedule.tasks[index].outputs) note(slot, index);
  }
  for (Slot* slot : schedule.outputs) note(slot, schedule.tasks.size());
}

}  // namespace

const Schedule& Scheduler::schedule_of(const Graph& graph) {
  const auto [entry, is_new] = schedules_.try_emplace(&graph);
  Schedule& schedule = entry->second;
  if (!is_new) return schedule;
  try {
    for (const Value* input : required_inputs(graph)) schedule.inputs.push_back(add_slot(input, schedule));
    for (const Value* input : overridden_inputs_) {
      if (&input->graph() == &graph) schedule.inputs.push_back(add_slot(input, schedule));
    }
    add_graph(graph, schedule);
  } catch (...) {
    schedules_.erase(&graph);
    throw;
  }
  for (const Value* output : graph.outputs()) schedule.outputs.push_back(slot_of_.at(output));
  note_uses(schedule);
  return schedule;
}

Slot* Scheduler::add_slot(const Value* value, const Schedule& owner) {
  if (!value) return nullptr;
  return slot_of_[value] = &slots_.emplace_back(Slot{.number = slots_.size(), .owner = &owner});
}

void Scheduler::add_graph(const Graph& graph, Schedule& schedule) {
  for (const Value* value : graph.initializers()) {
    if (value->is_input() && std::ranges::contains(overridden_inputs_, value)) continue;
    Slot& slot = *add_slot(value, schedule);
    slot.datum = value->initializer ? value->initializer : to_dense(*value->sparse_initializer);
    slot.span = Span::Forever;
  }
  for (const Node& node : graph) {
    on_behalf_of(node, [&] { node.callee ? add_call(node, schedule) : add_task(node, schedule); });
  }
}

void Scheduler::add_call(const Node& call, Schedule& schedule) {
  if (!can_instantiate(call)) fail("cannot expand this call");
  const Graph& body = instantiate(call, bodies_);
  auto parameter = body.inputs().begin();
  for (const Value* argument : call.inputs()) {
    if (argument) slot_of_[*parameter++] = slot_of_.at(argument);
  }
  add_graph(body, schedule);
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    if (call.output(i)) slot_of_[call.output(i)] = slot_of_.at(body.outputs()[i]);
  }
}

void Scheduler::add_task(const Node& node, Schedule& schedule) {
  Task task{&node};
  for (const Value* input : node.inputs()) task.inputs.push_back(input ? slot_of_.at(input) : nullptr);
  for (const Value* output : node.outputs()) task.outputs.push_back(add_slot(output, schedule));
  if (is_pure(node) && std::ranges::all_of(task.inputs, holds_forever)) return fold(task);
  std::ranges::copy_if(task.inputs, std::back_inserter(task.reads), [](const Slot* slot) { return slot != nullptr; });
  for (const Value* captured : captures(node)) task.reads.push_back(slot_of_.at(captured));
  schedule.tasks.push_back(std::move(task));
}

bool is_pure(const Node& node) {
  return node.def && node.def->kernel && node.subgraphs().empty() && !has_effects(node);
}

void run_task(const Task& task, EvaluationHost& host) {
  for (Slot* slot : task.inputs) {
    if (slot && slot->datum.tensor && !slot->datum.tensor.in_memory()) slot->datum = slot->datum.tensor.loaded();
  }
  fill_outputs(task, evaluate_task(task, host), Span::Run);
}

void release_after(const Schedule& schedule, size_t index) {
  for (const auto* slots : {&schedule.tasks[index].reads, &schedule.tasks[index].outputs}) {
    for (Slot* slot : *slots) {
      if (!holds_forever(slot) && slot->owner == &schedule && slot->last_use == index) slot->datum = {};
    }
  }
}

}  // namespace lathe
