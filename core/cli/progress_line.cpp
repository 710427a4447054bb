#include "cli/progress_line.h"

#include "support/format.h"

namespace lathe {
namespace {

class ProgressLine {
 public:
  explicit ProgressLine(System& system) : system_(system), is_enabled_(system.is_stderr_terminal()) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { set_text(""); }

  // Overwrites with spaces, which needs no escape sequence.
  void set_text(const std::string& text) {
    if (!is_enabled_) return;
    system_.print_error("\r" + std::string(length_, ' ') + "\r" + text);
    length_ = text.size();
  }

 private:
  System& system_;
  bool is_enabled_;
  size_t length_ = 0;
};

}  // namespace

Comparison compare_with_progress(Model& a, Model& b, const CompareOptions& options, System& system) {
  ComparisonRun run(a, b, options);
  for (ProgressLine line(system); !run.is_done(); run.step()) {
    const auto [finished, remaining] = run.get_progress();
    line.set_text(lathe::format("checking: trial {} of {}", finished + 1, finished + remaining));
  }
  return run.finish();
}

std::optional<Fault> bisect_with_progress(Bisection& bisection, System& system) {
  for (ProgressLine line(system); bisection.steps_left() > 0; bisection.step())
    line.set_text(lathe::format("finding the first bad rewrite: up to {} more comparisons", bisection.steps_left()));
  return bisection.finish();
}

}  // namespace lathe
