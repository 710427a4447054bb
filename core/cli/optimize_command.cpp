// graphlathe IN OUT
#include <nlohmann/json.hpp>
#include <tuple>

#include "api/bisection.h"
#include "api/job.h"
#include "cli/plugins.h"
#include "cli/progress_line.h"
#include "cli/verdict.h"
#include "formats/input_files.h"
#include "formats/model_file.h"
#include "support/output_file.h"
#include "support/path.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

// A word with no dot and no directory is a name, so that a misspelt one is offered the right name.
bool is_target_name(const std::string& word, System& system) {
  return !word.contains('.') && system.get_file_name(word) == word;
}

Json name_or_table(const std::string& word, System& system) {
  if (is_target_name(word, system)) return word;
  return parse_options(read_all(*system.open(word)), quote(word));
}

// Those of the options file, with each flag that was given in place of its key.
Json gather_options(const Arguments& arguments, System& system) {
  const std::string path = arguments.text("options");
  Json options = arguments.has("options") ? parse_options(read_all(*system.open(path)), quote(path)) : Json::object();
  for (const OptionSpec& spec : option_specs()) {
    if (!arguments.has(spec.key)) continue;
    Json& option = options[spec.key];
    switch (spec.kind) {
      case Kind::Flag: option = true; break;
      case Kind::Count: option = arguments.count(spec.key, 0); break;
      case Kind::Number: option = arguments.number(spec.key).value_or(0); break;
      case Kind::Text: option = arguments.text(spec.key); break;
      case Kind::Target: option = name_or_table(arguments.text(spec.key), system); break;
      case Kind::ByName:
        if (!option.is_object()) option = Json::object();
        for (const auto& [name, value] : by_name(arguments, spec.key)) option[name] = value;
        break;
      default: option = arguments.given.find(spec.key)->second;
    }
  }
  return options;
}

void add_sample_inputs(JobFiles& files, const Arguments& arguments, const Job& job, System& system) {
  if (!arguments.has("checkInputs") && job.calibration_folder.empty()) return;
  // The files are named after the inputs of the changed interface.
  Model model = load_model(system, arguments.text("in"));
  change_interface(model, job.options.interface);
  const auto add_directory = [&](const std::string& directory, std::string_view role) {
    for (const std::string& path : find_input_files(system, directory, *model.graph)) files.add_input(path, role);
  };
  if (arguments.has("checkInputs")) add_directory(arguments.text("checkInputs"), "an input of the check");
  if (job.calibration_folder.empty()) return;
  for (const std::string& set : find_input_sets(system, job.calibration_folder))
    add_directory(set, "a calibration input");
}

// Throws an `Error` if an output cannot be written, or would overwrite another file of the job.
void check_job_files(const Arguments& arguments, const Job& job, const Model& model, System& system) {
  JobFiles files(system);
  add_model_inputs(files, model);
  add_sample_inputs(files, arguments, job, system);
  if (arguments.has("options")) files.add_input(arguments.text("options"), "the option file");
  if (!is_target_name(arguments.text("target"), system)) files.add_input(arguments.text("target"), "the target table");
  if (arguments.has(kPluginOption.key)) {
    for (const std::string& path : arguments.given.find(kPluginOption.key)->second) files.add_input(path, "a plugin");
  }
  add_model_outputs(files, system, model, arguments.text("out"), job.external_data);
  if (arguments.has("report")) files.add_output(arguments.text("report"), "the report");
}

// Writes the report, and `model` unless it is null.
void write_results(const Arguments& arguments, const Job& job, const Model* model, const Report& report,
                   System& system) {
  const auto save = [&] {
    if (model) save_model(system, *model, arguments.text("out"), job.external_data);
  };
  if (!arguments.has("report")) return save();
  // A stream goes first. Otherwise the report does, so that a failure to write it leaves OUT as it was.
  const bool saves_first = is_stream(system, arguments.text("out"));
  if (saves_first) save();
  OutputFile report_file(system, arguments.text("report"));
  report_file.sink().write(bytes_of(to_json(report)));
  report_file.close();
  if (!saves_first) save();
  report_file.commit();
}

// Skipping a conversion that the user asked for is no remedy.
std::string suggest_remedy(const LogEntry& entry) {
  if (entry.pass == "mix-precision")
    return "give real inputs with --calibrate DIR, so that more values stay float32, and with --check-inputs DIR";
  if (entry.pass == "legalize-types")
    return "if real inputs fit the target's types, check on those with --check-inputs DIR";
  return "leave that rule out with --skip " + entry.rule;
}

std::string to_string(const Fault& fault) {
  const std::string location = fault.entry.at.empty() ? "" : " at " + quote(fault.entry.at);
  return lathe::format("  at fault: rewrite {}, by {}{}\n  remedy: {}\n", fault.rewrite, fault.entry.rule, location,
                       suggest_remedy(fault.entry));
}

int run(const Arguments& arguments, System& system) {
  Job job = read_job(gather_options(arguments, system));
  if (arguments.has("tolerance") && !job.check && !arguments.has("checkInputs"))
    throw Error("--tolerance does nothing by itself", "it bounds the error of a check", "add --check");
  job.extensions = load_plugins(arguments, system);
  if (!job.calibration_folder.empty()) {
    job.options.precision.samples = [&](const Graph& graph) {
      return read_input_sets(system, job.calibration_folder, graph);
    };
  }
  const std::string out = arguments.text("out");
  check_model_name(out, job.external_data);

  Model model = load_model(system, arguments.text("in"));
  check_job_files(arguments, job, model, system);
  // Optimizing edits the model, so a check needs it a second time.
  std::optional<Model> original;
  CompareOptions check{.tolerance = job.tolerance, .rounding = get_allowed_rounding(job.options)};
  if (job.check || arguments.has("checkInputs")) original = as_reference(load_model(system, arguments.text("in")), job);
  if (arguments.has("checkInputs")) check.inputs = read_inputs(system, arguments.text("checkInputs"), *original->graph);
  Report report = run_job(model, job, [&](std::string_view text) { system.print(text); });
  if (original) report.check = compare_with_progress(*original, model, check, system);
  if (report.check && report.check->verdict == Comparison::Verdict::Different) {
    const auto read = [&] { return std::make_shared<Model>(load_model(system, arguments.text("in"))); };
    Bisection bisection(read, job, report.log.rewrites, *original, check);
    report.fault = bisect_with_progress(bisection, system);
  }
  const bool passes = !report.check || exit_status(*report.check) == kDone;
  write_results(arguments, job, passes ? &model : nullptr, report, system);

  for (const std::string& warning : report.log.warnings) system.print_error("warning: " + warning + "\n");
  for (const IllegalNode& illegal : report.illegal.value_or(std::vector<IllegalNode>()))
    system.print_error(lathe::format("not legal: {}: {}\n", illegal.node, illegal.reason));
  if (passes) {
    // Standard output may already contain the model or the report.
    const auto is_stdout = [&](const std::string& path) {
      return is_stream(system, path) && find_standard_stream(system, path) == StandardStream::Output;
    };
    const std::string summary = to_table(report) + (report.check ? to_string(*report.check) : "");
    if (is_stdout(out) || is_stdout(arguments.text("report"))) {
      system.print_error(summary);
    } else {
      system.print(summary);
    }
  }
  const int status = passes ? kDone : announce(*report.check, "--check-inputs", system);
  if (report.fault) system.print_error(to_string(*report.fault));
  if (!passes) system.print_error(quote(out) + " was not written\n");
#ifndef LATHE_VERIFY
  // The process ends now, and takes its memory back far faster than freeing node by node would.
  std::ignore = model.arena.release();
#endif
  return status;
}

}  // namespace

Command optimize_command() {
  Command command{"", "Makes a neural-network model smaller and faster without changing what it computes", {}, run};
  command.parameters = {
      {"in", "IN", Kind::Text, "", "The model: .onnx, .onnxtxt, .tflite or .mindir"},
      {"out", "OUT", Kind::Text, "", "The file to write: .onnx or .onnxtxt. It may be IN"},
      {"options", "--options", Kind::Text, "FILE", "Read options from JSON; flags take precedence"},
      {"report", "--report", Kind::Text, "FILE", "Write what was done as JSON"},
      {"checkInputs", "--check-inputs", Kind::Text, "DIR", "As --check, on the .pb or .npy files in this folder"},
      kPluginOption,
  };
  for (const OptionSpec& spec : option_specs()) {
    if (!spec.flag.empty()) command.parameters.push_back(spec);
  }
  return command;
}

}  // namespace lathe
