#include "runtime/compare/divergence.h"

#include <algorithm>
#include <unordered_map>

#include "runtime/executor.h"

namespace lathe {
namespace {

// All values at once might not fit in memory, and one at a time would take a run for each.
constexpr size_t kSmallestBatch = 256;
constexpr size_t kMaxBatches = 8;

// Gives a graph other outputs for as long as it lives.
class Probe {
 public:
  Probe(Graph& graph, Values values)
      : graph_(graph), outputs_(graph.outputs()), annotations_(graph.output_annotations) {
    graph.output_annotations.assign(values.size(), {});
    graph.returns().set_inputs(std::move(values));
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() {
    graph_.returns().set_inputs(std::move(outputs_));
    graph_.output_annotations = std::move(annotations_);
  }

 private:
  Graph& graph_;
  Values outputs_;
  std::vector<Annotation> annotations_;
};

std::vector<Datum> observe(const Subject& subject, const Values& values, size_t first, size_t count) {
  const std::span batch = std::span(values).subspan(first, count);
  const Probe probe(*subject.model.graph, Values(batch.begin(), batch.end()));
  return Executor(subject.model, {.threads = 0, .overridden_inputs = subject.overridden_inputs}).run(subject.inputs);
}

// The results of nodes that `output` depends on, in running order.
Values ancestors(const Model& model, const Value& output) {
  std::vector<bool> is_needed(model.arena->value_count());
  is_needed[output.id()] = true;
  Values found;
  for (Node* node = &model.graph->returns().previous(); !node->is_return(); node = &node->previous()) {
    const size_t known = found.size();
    for (Value* value : node->outputs()) {
      if (value && is_needed[value->id()]) found.push_back(value);
    }
    if (found.size() == known) continue;
    for (const Values& read : {node->inputs(), captures(*node)}) {
      for (const Value* value : read) {
        if (value) is_needed[value->id()] = true;
      }
    }
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace

const Value* first_divergence(const Subject& a, const Subject& b, const Value& output,
                              const std::function<bool(const Datum&, const Datum&)>& differs) {
  std::unordered_map<std::string_view, Value*> by_name;
  for (Value* value : values_of(*b.model.graph)) by_name.emplace(value->name, value);
  Values left = ancestors(a.model, output), right;
  std::erase_if(left, [&](const Value* value) { return !by_name.contains(value->name); });
  for (const Value* value : left) right.push_back(by_name[value->name]);

  const size_t batch = std::max(kSmallestBatch, left.size() / kMaxBatches + 1);
  for (size_t first = 0; first < left.size(); first += batch) {
    const size_t count = std::min(batch, left.size() - first);
    const std::vector<Datum> wanted = observe(a, left, first, count), got = observe(b, right, first, count);
    for (size_t i = 0; i < count; ++i) {
      if (differs(wanted[i], got[i])) return left[first + i];
    }
  }
  return nullptr;
}

}  // namespace lathe
