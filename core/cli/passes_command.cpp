// graphlathe passes
#include "cli/command.h"
#include "cli/plugins.h"

namespace lathe {
namespace {

int run(const Arguments& arguments, System& system) {
  const ExtensionSource plugins = load_plugins(arguments, system);
  std::string text;
  for (const PassGroup& group : extended_pipeline({}, plugins ? plugins() : Extensions())) {
    for (const Pass& pass : group.passes()) {
      text += lathe::format("{:<34} {}\n", pass.name, pass.summary);
      for (const Rule& rule : pass.rules) text += lathe::format("  {:<32} {}\n", rule.name, rule.summary);
    }
  }
  system.print(text);
  return kDone;
}

}  // namespace

Command passes_command() { return {"passes", "Lists the passes and their rules", {kPluginOption}, run}; }

}  // namespace lathe
