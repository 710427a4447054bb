// The option --plugin, which needs a host that can run JavaScript.
#pragma once

#include <functional>

#include "api/extensions.h"
#include "cli/command.h"

namespace lathe {

inline constexpr OptionSpec kPluginOption{"plugins", "--plugin", OptionSpec::Kind::Repeated, "FILE",
                                          "Add the rules of this JavaScript module; not in the native command"};

// Gives the extensions of the plugins that the arguments name, anew for each run. It is empty if they name none.
inline ExtensionSource load_plugins(const Arguments& arguments, System& system) {
  if (!arguments.has(kPluginOption.key)) return {};
  auto* host = dynamic_cast<PluginHost*>(&system);
  if (!host) {
    throw Error("this command cannot load a plugin", "it is the native build, which runs no JavaScript",
                "use the npm package's command with the same arguments: npx graphlathe");
  }
  return host->load_plugins(arguments.given.find(kPluginOption.key)->second);
}

}  // namespace lathe
