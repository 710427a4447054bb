// The entry point of the native command.
#include "cli/cli.h"
#include "support/native_signals.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Merge freed blocks at once. Left for later, those of a large graph have gone from the cache by then.
  mallopt(M_MXFAST, 0);
#endif
  lathe::install_signal_handlers();
  return lathe::run_command({argv + 1, argv + argc}, *lathe::native_system());
}
