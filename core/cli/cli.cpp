#include "cli/cli.h"

#include <new>

#include "cli/command.h"
#include "support/error.h"

namespace lathe {

// Each is defined in the file of its name.
Command compare_command();
Command inspect_command();
Command optimize_command();
Command passes_command();
Command run_model_command();
Command serve_command();

std::vector<Command> all_commands() {
  return {optimize_command(), run_model_command(), inspect_command(),
          compare_command(),  passes_command(),    serve_command()};
}

int run_command(std::vector<std::string> arguments, System& system) {
  std::string complaint;
  try {
    const std::vector<Command> commands = all_commands();
    const auto invocation = parse_arguments(std::move(arguments), commands, system);
    return invocation ? invocation->command->run(invocation->arguments, system) : kDone;
  } catch (const Error& error) {
    complaint = "error: " + to_string(error);
  } catch (const std::bad_alloc&) {
    complaint = "error: out of memory";
  } catch (const std::exception& error) {
    complaint = lathe::format("internal error: {}\n  This is a fault in Graphlathe; please report it.", error.what());
  }
  system.print_error(complaint + "\n");
  return kRefused;
}

}  // namespace lathe
