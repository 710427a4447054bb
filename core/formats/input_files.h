// A folder of inputs for a model.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"
#include "support/system.h"
#include "tensor/datum.h"

namespace lathe {

// The path of the file for each required input: `input_N` or else the input's name, as .pb or .npy. Throws an `Error`
// if one is missing.
std::vector<std::string> find_input_files(System& system, const std::string& directory, const Graph& graph);

// The subdirectories `test_data_set_0`, `test_data_set_1` and so on, or else `directory` itself.
std::vector<std::string> find_input_sets(System& system, const std::string& directory);

// Reads the files that `find_input_files` finds. Throws an `Error` if one does not fit the input's declaration.
std::vector<Datum> read_inputs(System& system, const std::string& folder, const Graph& graph);

// The inputs in each directory that `find_input_sets` finds.
std::vector<std::vector<Datum>> read_input_sets(System& system, const std::string& folder, const Graph& graph);

}  // namespace lathe
