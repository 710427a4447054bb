// A graph as the executor walks it: calls expanded, constants worked out, and a slot for each value.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "ir/model.h"
#include "ops/op.h"
#include "runtime/plan/view.h"

namespace lathe {

struct Schedule;

// How long a slot's datum holds.
enum class Span : uint8_t {
  Run,
  Plan,     // It follows from the shapes that the running plan was made for.
  Forever,  // It follows from the model alone.
};

struct Slot {
  Datum datum;
  Span span = Span::Run;
  size_t number = 0;
  const Schedule* owner = nullptr;
  size_t last_use = 0;  // The last task of the owner that needs it; past the end for an output.
  // What tuned ops have made of a datum that holds forever, such as packed weights, for every plan to share.
  std::map<plan::Indices, plan::View> forms;
};

struct Task {
  const Node* node = nullptr;
  std::vector<Slot*> inputs;  // Null where omitted.
  std::vector<Slot*> outputs;
  std::vector<Slot*> reads;  // The inputs and the captures.
};

struct Schedule {
  std::vector<Slot*> inputs;
  std::vector<Slot*> captures;  // Those that do not hold forever.
  std::vector<Task> tasks;
  std::vector<Slot*> outputs;
};

// Makes the schedules of one model, which share the slots of captured values.
class Scheduler {
 public:
  // `overridden_inputs` have defaults, which are ignored. They follow the required inputs in `Schedule::inputs`.
  explicit Scheduler(Values overridden_inputs) : overridden_inputs_(std::move(overridden_inputs)) {}

  // A subgraph's only after that of the graph around it.
  const Schedule& schedule_of(const Graph& graph);

 private:
  Slot* add_slot(const Value* value, const Schedule& owner);
  void add_graph(const Graph& graph, Schedule& schedule);
  void add_call(const Node& call, Schedule& schedule);
  void add_task(const Node& node, Schedule& schedule);

  Values overridden_inputs_;
  Arena bodies_;
  std::deque<Slot> slots_;
  std::unordered_map<const Value*, Slot*> slot_of_;
  std::unordered_map<const Graph*, Schedule> schedules_;
};

// Whether the node's results follow from its inputs alone, by one kernel.
bool is_pure(const Node& node);

// Does the work, and names the node in an `Error` that names none yet.
template <class Work>
void on_behalf_of(const Node& node, const Work& work) {
  try {
    work();
  } catch (Error& error) {
    if (error.node.empty()) error.node = to_string(node);
    throw;
  }
}

// Runs a task from its slots into its slots. A lazy weight that it reads stays in memory.
void run_task(const Task& task, EvaluationHost& host);

// Empties the slots that the task at `index` is the last to need.
void release_after(const Schedule& schedule, size_t index);

}  // namespace lathe
