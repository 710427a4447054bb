// graphlathe serve. The npm package has the site and serves it before the core is asked; here it is only described.
#include "cli/command.h"
#include "support/error.h"

namespace lathe {
namespace {

int run(const Arguments& /*arguments*/, System& /*system*/) {
  throw Error("the native command does not serve the playground", "the playground is part of the npm package",
              "run `npx graphlathe serve` where that package is installed, or `npm start` in a clone");
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Serves the playground on this machine (npm package only)",
          {{"port", "--port", OptionSpec::Kind::Count, "N", "Listen on this port, or with 0 on any that is free"}},
          run};
}

}  // namespace lathe
