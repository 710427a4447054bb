// The core as other languages see it: JSON text for options and reports, data by name, and sinks for files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/model.h"
#include "runtime/compare.h"
#include "support/bytes.h"
#include "tensor/datum.h"

namespace lathe {

class Executor;
class PassGroup;
struct Job;

std::string_view version();

// As `read_job`, but it refuses the options that only the command can follow.
Job read_library_job(std::string_view options);

// The only option is `inputShapes`, which changes the model.
std::string inspect_json(Model& model, std::string_view options);

// The passes and rules, as an array of `{name, summary, group, rules: [{name, summary}]}`.
std::string passes_json(const std::vector<PassGroup>& pipeline);

// Writes one file, with the weights inside it. The only option is `format`.
void write_whole(const Model& model, std::string_view options, Sink& out);

// Writes the files that `save_model` would for this name, the second being `NAME.data`. Tells whether there is one.
bool write_files(const Model& model, const std::string& name, bool external_data, Sink& out, Sink& data);

using NamedData = std::vector<std::pair<std::string, Datum>>;

// One datum for each required input. Throws an `Error` if one is missing, unknown or does not fit.
std::vector<Datum> inputs_in_order(const Graph& graph, const NamedData& given);

// Runs the executor of a model, and returns the outputs in order.
NamedData run_named(const Model& model, Executor& executor, const NamedData& inputs);

// For a comparison with `first`, on `inputs` or else on generated ones. The options are `tolerance` and `precision`.
CompareOptions read_compare_options(const Model& first, std::string_view options,
                                    const std::optional<NamedData>& inputs);

}  // namespace lathe
