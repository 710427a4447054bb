// Finding the rewrite that makes a result differ, by optimizing again with fewer rewrites and comparing.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "api/job.h"

namespace lathe {

class Bisection {
 public:
  // Gives the job's input anew each time.
  using Read = std::function<std::shared_ptr<Model>()>;

  // The job's result, after so many `rewrites`, differs from `reference`, which must outlive this.
  Bisection(Read read, Job job, uint64_t rewrites, Model& reference, CompareOptions options);

  // How many steps there may still be. Each makes one comparison.
  int steps_left() const;
  void step();
  // Takes the steps that are left. Nothing if the model differs before any rewrite.
  std::optional<Fault> finish();

 private:
  Read read_;
  Job job_;
  Model& reference_;
  CompareOptions options_;
  // The model differs after `high_` rewrites, and was not seen to just before `low_`.
  uint64_t low_ = 0;
  uint64_t high_;
};

}  // namespace lathe
