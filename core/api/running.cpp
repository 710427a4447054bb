// Running and comparing models on data that is given by name.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/api.h"
#include "api/job.h"
#include "runtime/executor.h"
#include "runtime/fit.h"
#include "support/error.h"

namespace lathe {

std::vector<Datum> inputs_in_order(const Graph& graph, const NamedData& given) {
  std::vector<std::string> names;
  for (const Value* input : required_inputs(graph)) names.push_back(input->name);
  const std::string listed = "the inputs without a default are " + escape_controls(join(names, ", "));
  for (const auto& [name, datum] : given) {
    if (!std::ranges::contains(names, name))
      throw Error(lathe::format("the model takes no input {}", quote(name)), {}, suggest(name, names, listed));
  }
  std::vector<Datum> inputs;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(given, name, &NamedData::value_type::first);
    if (found == given.end()) throw Error(lathe::format("input {} is missing", quote(name)), {}, listed);
    inputs.push_back(found->second);
  }
  require_fit(graph, inputs);
  return inputs;
}

NamedData run_named(const Model& model, Executor& executor, const NamedData& inputs) {
  NamedData outputs;
  for (Datum& datum : executor.run(inputs_in_order(*model.graph, inputs)))
    outputs.emplace_back(model.graph->outputs()[outputs.size()]->name, std::move(datum));
  return outputs;
}

CompareOptions read_compare_options(const Model& first, std::string_view options,
                                    const std::optional<NamedData>& inputs) {
  const Json given = parse_options(options, "the options");
  for (const auto& [key, value] : given.items()) {
    if (key != "tolerance" && key != "precision")
      fail(R"(a comparison has no option {}, only "tolerance" and "precision")", quote(key));
  }
  const Job job = read_job(given);
  CompareOptions read{.tolerance = job.tolerance, .rounding = get_allowed_rounding(job.options)};
  if (inputs) read.inputs = inputs_in_order(*first.graph, *inputs);
  return read;
}

}  // namespace lathe
