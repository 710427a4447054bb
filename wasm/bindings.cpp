// The functions that the module exports. src/core.d.ts gives their types.
#include <emscripten/bind.h>
#include <emscripten/emscripten.h>

#include <string>

#include "api/api.h"
#include "api/report.h"
#include "cli/cli.h"
#include "data.h"
#include "formats/model_file.h"
#include "host.h"
#include "models.h"
#include "outcome.h"
#include "rule_call.h"
#include "script.h"
#include "tasks.h"

namespace lathe {
namespace {

using emscripten::val;

std::optional<NamedData> inputs_from(const val& inputs) {
  return inputs.isUndefined() ? std::nullopt : std::optional(named_data_from(inputs));
}

val load(const val& recipe) {
  return guarded([&] {
    model_of(recipe);
    return val::undefined();
  });
}

val inspect(const val& recipe, const std::string& options) {
  return guarded(
      [&] { return val(inspect_json(*(options == "{}" ? model_of(recipe) : fresh_model(recipe)), options)); });
}

val run(const val& recipe, const val& inputs) {
  return guarded([&] { return to_entries(run_model(recipe, named_data_from(inputs))); });
}

val compare(const val& a, const val& b, const std::string& options, const val& inputs) {
  return guarded([&] {
    const ModelPtr first = runnable_model(a);
    ModelPtr second = runnable_model(b);
    if (first == second) second = fresh_model(b);
    return val(to_json(compare_models(*first, *second, read_compare_options(*first, options, inputs_from(inputs)))));
  });
}

val passes(const val& script) {
  return guarded([&] { return val(passes_json(extended_pipeline({}, start_script(script)))); });
}

val write(const val& recipe, const std::string& name, bool external_data, const val& out, const val& data) {
  return guarded([&] {
    const std::unique_ptr<Sink> model_sink = host_sink(out), data_sink = host_sink(data);
    const bool has_data = write_files(*model_of(recipe), name, external_data, *model_sink, *data_sink);
    model_sink->close();
    data_sink->close();
    return val(has_data);
  });
}

val write_one(const val& recipe, const std::string& options, const val& out) {
  return guarded([&] {
    const std::unique_ptr<Sink> sink = host_sink(out);
    write_whole(*model_of(recipe), options, *sink);
    sink->close();
    return val::undefined();
  });
}

val save_to(const val& recipe, const val& system, const std::string& path, bool external_data) {
  return guarded([&] {
    save_model(*host_system(system), *model_of(recipe), path, external_data);
    return val::undefined();
  });
}

val optimizing(const val& result) {
  return guarded([&] { return val(begin_optimizing(result)); });
}

val verifying(const val& result, uint32_t rewrites, const std::string& options, const val& inputs) {
  return guarded([&] { return val(begin_verifying(result, rewrites, options, inputs_from(inputs))); });
}

val advance(int task) {
  return guarded([&] {
    const auto [is_done, json] = advance_task(task);
    val state = val::object();
    state.set("isDone", is_done);
    state.set("json", json);
    return state;
  });
}

}  // namespace

// A plain export, because a call through Embind's JavaScript wrapper could not be suspended.
extern "C" EMSCRIPTEN_KEEPALIVE int run_invocation() {
  const val invocation = val::module_property("invocation");
  return run_command(emscripten::vecFromJSArray<std::string>(invocation["args"]),
                     *host_system(invocation["system"], invocation["plugins"]));
}

EMSCRIPTEN_BINDINGS(graphlathe) {
  emscripten::function("load", &load);
  emscripten::function("forget", &forget_model);
  emscripten::function("forgetOrigin", &forget_origin);
  emscripten::function("inspect", &inspect);
  emscripten::function("run", &run);
  emscripten::function("compare", &compare);
  emscripten::function("passes", &passes);
  emscripten::function("write", &write);
  emscripten::function("writeWhole", &write_one);
  emscripten::function("saveTo", &save_to);
  emscripten::function("beginOptimizing", &optimizing);
  emscripten::function("beginVerifying", &verifying);
  emscripten::function("advance", &advance);
  emscripten::function("endTask", &end_task);
  emscripten::function("answerRule", &RuleCall::answer);
}

}  // namespace lathe
