// How commands tell the verdict of a comparison.
#pragma once

#include <string_view>

#include "cli/command.h"
#include "runtime/compare.h"
#include "support/format.h"

namespace lathe {

inline int exit_status(const Comparison& comparison) {
  using Verdict = Comparison::Verdict;
  return comparison.verdict == Verdict::Equal       ? kDone
         : comparison.verdict == Verdict::Different ? kDifferent
                                                    : kRefused;
}

// Prints the verdict, as an error unless it is "equal", and returns the exit status. `inputs_flag` is the command's
// flag for the user's own inputs.
inline int announce(const Comparison& comparison, std::string_view inputs_flag, System& system) {
  const int status = exit_status(comparison);
  if (status == kDone) {
    system.print(to_string(comparison));
  } else {
    system.print_error(to_string(comparison));
    if (comparison.wants_other_inputs)
      system.print_error("  remedy: give real inputs with " + std::string(inputs_flag) + " DIR\n");
    if (const DataType type = comparison.unrequested_precision; type != DataType::Undefined) {
      system.print_error(
          lathe::format("  note: only the second model computes in {}; to allow for that, add --precision {}\n", type,
                        type == DataType::Float16 ? "fp16" : "bf16"));
    }
  }
  return status;
}

}  // namespace lathe
