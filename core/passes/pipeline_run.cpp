#include "passes/pipeline_run.h"

#include "ir/verify.h"
#include "passes/opset/upgrade.h"
#include "passes/training.h"

namespace lathe {
namespace {

void mark_kept(Model& model, const std::string& name) {
  std::vector<std::string> known;
  bool found = false;
  const auto consider = [&](auto& item) {
    if (item.name.empty()) return;
    if (item.name == name) item.kept = found = true;
    if (!found) known.push_back(item.name);
  };
  const auto consider_values = [&](const Graph& graph) {
    for (Value* value : values_of(graph)) consider(*value);
  };
  for (const Graph* root : model.roots()) {
    consider_values(*root);
    for_each_node(*root, [&](Node& node) {
      consider(node);
      for (const Graph* subgraph : node.subgraphs()) consider_values(*subgraph);
    });
  }
  if (!found) {
    throw Error(lathe::format("cannot keep {}", quote(name)), "the model has no node or value of that name",
                suggest(name, known, "write the model as .onnxtxt to see its names"));
  }
}

Model& prepared(Model& model, const Options& options, const std::vector<PassGroup>& pipeline,
                const std::function<void()>& on_prepared) {
  for (const std::string& name : options.rewrite.only) find_pass(name, pipeline);
  for (const std::string& name : options.rewrite.skip) find_pass(name, pipeline);
  options.host_ops.bind_ops(model);
  for (const std::string& name : options.keep) mark_kept(model, name);
  change_interface(model, options.interface);
  if (options.opset) upgrade_opset(model, *options.opset);
  if (options.train) keep_for_training(model);
  if (on_prepared) on_prepared();
  return model;
}

}  // namespace

PipelineRun::PipelineRun(Model& model, const Options& options, const std::vector<PassGroup>& pipeline,
                         const std::function<void()>& on_prepared)
    : pipeline_(pipeline), rw_(prepared(model, options, pipeline, on_prepared), options.rewrite) {
  find_next_group();
}

void PipelineRun::step() {
  run_->step();
  if (!run_->is_done()) return;
  ++group_;
  find_next_group();
}

void PipelineRun::find_next_group() {
  while (!is_done() && run_.emplace(group(), rw_).is_done()) ++group_;
}

Log PipelineRun::finish() {
  while (!is_done()) step();
  verify(rw_.model());
  return std::move(rw_.log());
}

}  // namespace lathe
