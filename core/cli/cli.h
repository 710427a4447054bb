// The `graphlathe` command, the same for both builds.
#pragma once

#include <string>
#include <vector>

#include "support/system.h"

namespace lathe {

// Takes the arguments after the program's name and returns the exit status. Throws nothing.
int run_command(std::vector<std::string> arguments, System& system);

}  // namespace lathe
