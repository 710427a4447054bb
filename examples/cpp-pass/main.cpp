// Optimizes a model with the default passes and one of its own, checks the result and saves it.
//
//   npm run example -- cpp-pass
#include <iostream>
#include <vector>

#include "formats/model_file.h"
#include "passes/optimize.h"
#include "runtime/compare.h"
#include "support/error.h"

namespace {

using namespace lathe;

//   before:  y = Neg(Max(Neg(a), Neg(b)))       after:  y = Min(a, b)
Outcome negated_max_into_min(const Match& m, Rewriter& rw) {
  if (!is_float(m["y"].dtype())) return rw.decline("the least integer has no negation");
  if (!has_sole_use(m["max"])) return rw.decline("the maximum is needed anyway");
  return rw.replace(m["y"], rw.make("Min", {&m["a"], &m["b"]}));
}

Pass simplify_negations() {
  const Pattern max = op("Max", op("Neg", any("a")), op("Neg", any("b"))).as("max");
  return {
      .name = "simplify-negations",
      .summary = "Removes negations around an extremum",
      .rules = {{"negated-max-into-min", "-max(-a, -b) is min(a, b)", op("Neg", max).as("y"), negated_max_into_min}},
  };
}

bool optimize_file(const char* in, const char* out) {
  const auto system = native_system();
  Model model = load_model(*system, in);

  const Options options;
  std::vector<PassGroup> pipeline = default_pipeline(options);
  for (PassGroup& group : pipeline) {
    if (group.name() == "simplify") group.add(simplify_negations());
  }
  const Log log = optimize(model, options, pipeline);
  for (const auto& [rule, count] : log.rewrites_by_rule) std::cout << rule << ": " << count << "\n";

  Model original = load_model(*system, in);
  const Comparison comparison = compare_models(original, model);
  std::cout << to_string(comparison);
  if (comparison.verdict != Comparison::Verdict::Equal) return false;
  save_model(*system, model, out, /*external_data=*/false);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: cpp-pass IN OUT\n";
    return 2;
  }
  try {
    return optimize_file(argv[1], argv[2]) ? 0 : 1;
  } catch (const lathe::Error& error) {
    std::cerr << "error: " << to_string(error) << "\n";
    return 2;
  }
}
