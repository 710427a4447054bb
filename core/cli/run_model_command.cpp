// graphlathe run MODEL --inputs DIR --outputs DIR
#include <algorithm>
#include <climits>
#include <deque>

#include "cli/command.h"
#include "formats/input_files.h"
#include "formats/model_file.h"
#include "formats/onnx_datum.h"
#include "runtime/executor.h"
#include "runtime/profile.h"
#include "support/error.h"
#include "support/output_file.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

std::string folder(const Arguments& arguments, std::string_view key) {
  if (!arguments.has(key)) throw Error(lathe::format("--{} is missing", key), {}, "give the folder of the .pb files");
  return arguments.text(key);
}

// The executor's threads end here, before a temporary file exists.
std::vector<Datum> execute_model(const Model& model, const std::vector<Datum>& inputs, const Arguments& arguments,
                                 System& system) {
  const auto threads = static_cast<int>(std::min<uint64_t>(arguments.count("threads", 0), INT_MAX));
  const uint64_t runs = std::max<uint64_t>(arguments.count("repeat", 1), 1);
  Executor executor(model, {.threads = threads, .profile = arguments.has("profile")});
  std::vector<Datum> outputs;
  for (uint64_t i = 0; i < runs; ++i) {
    outputs.clear();
    outputs = executor.run(inputs);
  }
  if (arguments.has("profile")) system.print(profile_table(executor.profile(), runs));
  return outputs;
}

void write_outputs(const Graph& graph, const std::vector<Datum>& outputs, const std::vector<std::string>& paths,
                   System& system) {
  std::deque<OutputFile> files;
  for (const bool writes_streams : {true, false}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_stream(system, paths[i]) != writes_streams) continue;
      OutputFile& file = files.emplace_back(system, paths[i]);
      write_datum(outputs[i], graph.output_annotations[i].type.value_or(Type()), graph.outputs()[i]->name, file.sink());
      file.close();
    }
  }
  system.run_uninterrupted([&] { std::ranges::for_each(files, &OutputFile::commit); });
}

int run(const Arguments& arguments, System& system) {
  const std::string from = folder(arguments, "inputs");
  const std::string to = folder(arguments, "outputs");
  const Model model = load_model(system, arguments.text("model"));
  const std::vector<Datum> inputs = read_inputs(system, from, *model.graph);

  JobFiles files(system);
  add_model_inputs(files, model);
  for (const std::string& path : find_input_files(system, from, *model.graph))
    files.add_input(path, "an input of the run");
  system.make_folders(to);
  std::vector<std::string> output_paths(model.graph->outputs().size());
  for (size_t i = 0; i < output_paths.size(); ++i) {
    output_paths[i] = system.join_path(to, lathe::format("output_{}.pb", i));
    files.add_output(output_paths[i], lathe::format("output {} of the run", i));
  }

  write_outputs(*model.graph, execute_model(model, inputs, arguments, system), output_paths, system);
  return kDone;
}

}  // namespace

Command run_model_command() {
  return {"run",
          "Runs a model on the CPU",
          {
              {"model", "MODEL", Kind::Text, "", "The model"},
              {"inputs", "--inputs", Kind::Text, "DIR", "The folder that holds input_0.pb, input_1.pb and so on"},
              {"outputs", "--outputs", Kind::Text, "DIR", "The folder for output_0.pb, output_1.pb and so on"},
              {"repeat", "--repeat", Kind::Count, "N", "Do the whole computation N times"},
              {"threads", "--threads", Kind::Count, "N", "Use N threads, not one for each processor (native build)"},
              {"profile", "--profile", Kind::Flag, "", "Print the time of a run by op and by node"},
          },
          run};
}

}  // namespace lathe
