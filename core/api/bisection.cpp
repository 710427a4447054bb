#include "api/bisection.h"

#include <algorithm>
#include <bit>

namespace lathe {

Bisection::Bisection(Read read, Job job, uint64_t rewrites, Model& reference, CompareOptions options)
    : read_(std::move(read)),
      job_(std::move(job)),
      reference_(reference),
      options_(std::move(options)),
      high_(rewrites) {
  options_.locates_divergence = false;
  job_.print_after.clear();
  job_.options.rewrite.log_entries = false;
}

int Bisection::steps_left() const { return std::bit_width(high_ - low_); }

void Bisection::step() {
  const uint64_t middle = job_.options.rewrite.max_rewrites = low_ + (high_ - low_) / 2;
  const std::shared_ptr<Model> model = read_();
  run_job(*model, job_, {});
  if (compare_models(reference_, *model, options_).verdict == Comparison::Verdict::Different) {
    high_ = middle;
  } else {
    low_ = middle + 1;
  }
}

std::optional<Fault> Bisection::finish() {
  while (steps_left() > 0) step();
  if (high_ == 0) return std::nullopt;
  job_.options.rewrite.max_rewrites = high_;
  job_.options.rewrite.log_entries = true;
  const std::shared_ptr<Model> model = read_();
  const std::vector<LogEntry> entries = run_job(*model, job_, {}).log.entries;
  // Nothing is tried after the last rewrite that is allowed, so its entry ends the log.
  if (entries.empty()) return std::nullopt;
  return Fault{high_, entries.back()};
}

}  // namespace lathe
