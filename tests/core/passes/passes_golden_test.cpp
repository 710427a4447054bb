// Runs tests/passes, whose README describes the format.
#include <catch2/catch_test_macros.hpp>

#include "api/job.h"
#include "golden.h"
#include "passes/golden_options.h"
#include "runtime/compare.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

void check_same_results(const std::string& input, const Options& options, Model& after) {
  CompareOptions compare_options{.trials = 3, .rounding = get_allowed_rounding(options)};
  for (const std::string& tolerance : directive(input, "tolerance")) compare_options.tolerance = std::stod(tolerance);
  Model before = as_reference(parse_model(input), {.options = options});
  const Comparison comparison = compare_models(before, after, compare_options);
  INFO(to_string(comparison));
  // An `unchecked` case still must not differ, and the directive must be needed.
  const bool is_unchecked = !directive(input, "unchecked").empty();
  CHECK(to_string(comparison.verdict) == (is_unchecked ? "not checked" : "equal"));
}

std::string outcome(const std::string& input) {
  const Options options = golden_options(input);
  Model model = parse_model(input);
  const Log log = optimize(model, options);
  CHECK(log.warnings.empty());
  check_same_results(input, options, model);

  // What the rules decline in the end, without the tries on nodes that are gone.
  Model again = parse_model(print_model(model));
  const Log second = optimize(again, options);
  CHECK(second.rewrites == 0);
  std::string text;
  for (const LogEntry& entry : second.entries) {
    if (!options.rewrite.only.empty()) text += lathe::format("# declined: {}: {}\n", entry.at, entry.declined);
  }
  const std::string printed = print_model(model);
  return text + printed.substr(printed.find(">\n") + 2);
}

}  // namespace

TEST_CASE("passes rewrite what their before/after tests expect", "[passes][golden]") {
  check_goldens("tests/passes", outcome);
}

}  // namespace lathe
