#include "formats/input_files.h"

#include "formats/npy.h"
#include "formats/onnx_datum.h"
#include "runtime/fit.h"
#include "support/error.h"

namespace lathe {
namespace {

std::string find_file(System& system, const std::string& folder, const Value& input, size_t index) {
  std::vector<std::string> stems{lathe::format("input_{}", index)};
  // A name comes from the model, and must not lead out of the folder.
  if (input.name.find_first_of(std::string_view("/\\\0", 3)) == std::string::npos) stems.push_back(input.name);
  std::vector<std::string> tried;
  for (const std::string& stem : stems) {
    for (const char* extension : {".pb", ".npy"}) {
      std::string path = system.join_path(folder, stem + extension);
      if (system.real_path(path)) return path;
      tried.push_back(quote(stem + extension));
    }
  }
  throw Error(lathe::format("{} has no file for input {}", quote(folder), quote(input.name)), {},
              "name it " + join(tried, " or "));
}

}  // namespace

std::vector<std::string> find_input_files(System& system, const std::string& directory, const Graph& graph) {
  std::vector<std::string> paths;
  for (const Value* input : required_inputs(graph)) paths.push_back(find_file(system, directory, *input, paths.size()));
  return paths;
}

std::vector<std::string> find_input_sets(System& system, const std::string& directory) {
  std::vector<std::string> sets;
  const auto get_next_path = [&] {
    return system.join_path(directory, lathe::format("test_data_set_{}", sets.size()));
  };
  while (system.real_path(get_next_path())) sets.push_back(get_next_path());
  if (sets.empty()) sets.push_back(directory);
  return sets;
}

std::vector<Datum> read_inputs(System& system, const std::string& folder, const Graph& graph) {
  const std::vector<std::string> paths = find_input_files(system, folder, graph);
  std::vector<Datum> inputs;
  for (const Value* input : required_inputs(graph)) {
    const std::string& path = paths[inputs.size()];
    const SourcePtr file = system.open(path);
    try {
      inputs.push_back(path.ends_with(".npy") ? Datum(read_npy(file))
                                              : read_datum(file, input->annotation.type.value_or(Type())));
    } catch (Error& error) {
      error.node = quote(path);
      throw;
    }
  }
  require_fit(graph, inputs);
  return inputs;
}

std::vector<std::vector<Datum>> read_input_sets(System& system, const std::string& folder, const Graph& graph) {
  std::vector<std::vector<Datum>> sets;
  for (const std::string& set : find_input_sets(system, folder)) sets.push_back(read_inputs(system, set, graph));
  return sets;
}

}  // namespace lathe
