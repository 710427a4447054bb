#include "passes/optimize.h"

#include <algorithm>

#include "passes/pipeline_run.h"

namespace lathe {

const Pass& find_pass(const std::string& name, const std::vector<PassGroup>& pipeline) {
  std::vector<std::string> known;
  for (const PassGroup& group : pipeline) {
    for (const Pass& pass : group.passes()) {
      if (pass.name == name || std::ranges::contains(pass.rules, name, &Rule::name)) return pass;
      known.push_back(pass.name);
      for (const Rule& rule : pass.rules) known.push_back(rule.name);
    }
  }
  throw Error(lathe::format("there is no pass or rule {}", quote(name)), {},
              suggest(name, known, "`graphlathe passes` lists them"));
}

Log optimize(Model& model, const Options& options, const std::vector<PassGroup>& pipeline) {
  return PipelineRun(model, options, pipeline).finish();
}

}  // namespace lathe
