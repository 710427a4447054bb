#include "models.h"

#include <algorithm>

#include "api/job.h"
#include "data.h"
#include "formats/formats.h"
#include "formats/model_file.h"
#include "host.h"
#include "host_ops.h"
#include "runtime/executor.h"
#include "script.h"

namespace lathe {
namespace {

using emscripten::val;

// Enough for a model, its result, and the steps between them that a timeline shows.
constexpr size_t kMostKept = 8;

struct Kept {
  ModelRecipe::Key key;
  val origin;
  ModelPtr model;
};

struct Runner {
  ModelRecipe::Key key;
  ModelPtr model;
  std::unique_ptr<Executor> executor;
};

// The one that was used last is at the back.
std::vector<Kept> kept;
// It may hold all of a model's weights, so it goes as soon as there is other work.
std::optional<Runner> runner;

void forget_if(const std::function<bool(const Kept&)>& is_gone) {
  std::erase_if(kept, is_gone);
  if (runner && !std::ranges::contains(kept, runner->key, &Kept::key)) runner.reset();
}

}  // namespace

ModelRecipe::ModelRecipe(const val& recipe)
    : origin_(recipe["origin"]),
      steps_(emscripten::vecFromJSArray<val>(recipe["steps"])),
      key_{recipe["key"]["id"].as<double>(), -1},
      host_ops_(host_ops_from(recipe["hostOps"])) {
  if (!steps_.empty() && steps_.back()["limit"].isNumber()) key_.limit = steps_.back()["limit"].as<double>();
  if (origin_["path"].isString()) system_ = host_system(origin_["system"]);
}

Job ModelRecipe::job(size_t step) const {
  const val& given = steps_[step];
  Job job = read_library_job(given["options"].as<std::string>());
  job.options.host_ops = host_ops_;
  job.extensions = [script = given["script"]] { return start_script(script); };
  if (given["limit"].isNumber()) job.options.rewrite.max_rewrites = static_cast<uint64_t>(given["limit"].as<double>());
  if (const val samples = given["samples"]; !samples.isUndefined()) {
    if (job.options.precision.type == DataType::Undefined) fail(R"(the option "calibrate" needs "precision")");
    job.options.precision.samples = [samples](const Graph& graph) {
      std::vector<std::vector<Datum>> sets;
      for (const val& set : emscripten::vecFromJSArray<val>(samples))
        sets.push_back(inputs_in_order(graph, named_data_from(set)));
      return sets;
    };
  }
  return job;
}

ModelPtr ModelRecipe::build(size_t steps) const {
  struct Owner {
    std::shared_ptr<System> system;
    HostOps host_ops;
    Model model;
  };
  runner.reset();
  const auto owner = std::make_shared<Owner>(
      Owner{system_, host_ops_,
            system_ ? load_model(*system_, origin_["path"].as<std::string>())
                    : read_model(host_source(origin_["source"]), host_data_files(origin_["dataFiles"]))});
  host_ops_.bind_ops(owner->model);
  for (size_t step = 0; step < steps; ++step) run_job(owner->model, job(step), {});
  return {owner, &owner->model};
}

void ModelRecipe::remember(ModelPtr model) const {
  std::erase_if(kept, [this](const Kept& entry) { return entry.key == key_; });
  if (kept.size() == kMostKept) kept.erase(kept.begin());
  kept.push_back({key_, origin_, std::move(model)});
}

ModelPtr model_of(const val& given) {
  const ModelRecipe recipe(given);
  runner.reset();
  const auto found = std::ranges::find(kept, recipe.key(), &Kept::key);
  ModelPtr model = found == kept.end() ? recipe.build(recipe.step_count()) : found->model;
  recipe.remember(model);
  return model;
}

ModelPtr fresh_model(const val& given) {
  const ModelRecipe recipe(given);
  return recipe.build(recipe.step_count());
}

ModelPtr runnable_model(const val& given) {
  ModelPtr shared = model_of(given);
  const ModelRecipe recipe(given);
  if (recipe.host_ops().empty()) return shared;
  ModelPtr model = recipe.build(recipe.step_count());
  attach_host_ops(*model, recipe.host_ops());
  return model;
}

NamedData run_model(const val& recipe, const NamedData& inputs) {
  const ModelRecipe::Key key = ModelRecipe(recipe).key();
  // Taken out meanwhile, so that a run which fails leaves nothing half done.
  std::optional<Runner> used = std::exchange(runner, std::nullopt);
  if (!used || used->key != key) {
    used.reset();
    const ModelPtr model = runnable_model(recipe);
    used = Runner{key, model, std::make_unique<Executor>(*model)};
  }
  NamedData outputs = run_named(*used->model, *used->executor, inputs);
  runner = std::move(used);
  return outputs;
}

void forget_model(double id) {
  forget_if([id](const Kept& entry) { return entry.key.id == id; });
}

void forget_origin(const val& origin) {
  forget_if([&](const Kept& entry) { return entry.origin.strictlyEquals(origin); });
}

}  // namespace lathe
