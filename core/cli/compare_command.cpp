// graphlathe compare A B
#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/job.h"
#include "cli/command.h"
#include "cli/progress_line.h"
#include "cli/verdict.h"
#include "formats/input_files.h"
#include "formats/model_file.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

// Reads the options that `compare` shares with the optimizing command, so that they are validated alike.
Job read_shared_options(const Arguments& arguments) {
  Json options = Json::object();
  if (arguments.has("precision")) options["precision"] = arguments.text("precision");
  if (arguments.has("assumeEqualDims")) options["assumeEqualDims"] = true;
  return read_job(options);
}

int run(const Arguments& arguments, System& system) {
  const Job job = read_shared_options(arguments);
  Model a = load_model(system, arguments.text("a"));
  Model b = load_model(system, arguments.text("b"));
  change_interface(a, job.options.interface);
  CompareOptions options{.tolerance = arguments.number("tolerance"), .rounding = get_allowed_rounding(job.options)};
  if (arguments.has("inputs")) options.inputs = read_inputs(system, arguments.text("inputs"), *a.graph);
  const Comparison comparison = compare_with_progress(a, b, options, system);
  if (!arguments.has("json")) return announce(comparison, "--inputs", system);
  system.print(to_json(comparison));
  return exit_status(comparison);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Runs two models on the same inputs and reports the largest difference",
          {
              {"a", "A", Kind::Text, "", "The model that is taken to be right"},
              {"b", "B", Kind::Text, "", "The other model"},
              {"inputs", "--inputs", Kind::Text, "DIR", "Use the .pb or .npy files there in place of generated inputs"},
              *std::ranges::find(option_specs(), "tolerance", &OptionSpec::key),
              {"precision", "--precision", Kind::Text, "TYPE", "Allow B the rounding errors of fp16 or bf16"},
              *std::ranges::find(option_specs(), "assumeEqualDims", &OptionSpec::key),
              {"json", "--json", Kind::Flag, "", "Print the verdict as JSON"},
          },
          run};
}

}  // namespace lathe
