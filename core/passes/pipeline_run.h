// What `optimize` does, one pass at a time.
#pragma once

#include <optional>

#include "passes/optimize.h"
#include "rewrite/group_run.h"

namespace lathe {

// The model and the pipeline must outlive it.
class PipelineRun {
 public:
  // Makes the changes that come before any pass, and infers the model. Throws as `optimize` does.
  // `on_prepared` is called once the interface and the opset are changed, before shapes are inferred.
  PipelineRun(Model& model, const Options& options, const std::vector<PassGroup>& pipeline,
              const std::function<void()>& on_prepared = {});

  bool is_done() const { return group_ == pipeline_.size(); }
  // Until it is done: the group that is running, and how far it is.
  const PassGroup& group() const { return pipeline_[group_]; }
  const GroupRun& place() const { return *run_; }
  uint64_t rewrites() { return rw_.log().rewrites; }

  void step();
  // Runs the passes that are left.
  Log finish();

 private:
  void find_next_group();

  const std::vector<PassGroup>& pipeline_;
  Rewriter rw_;
  size_t group_ = 0;
  std::optional<GroupRun> run_;
};

}  // namespace lathe
