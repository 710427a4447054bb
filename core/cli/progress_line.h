// The progress of a check, on one line of a terminal's stderr.
#pragma once

#include <optional>
#include <string>

#include "api/bisection.h"
#include "runtime/compare.h"
#include "support/system.h"

namespace lathe {

// Both print nothing unless stderr is a terminal, and erase the line before they return.
Comparison compare_with_progress(Model& a, Model& b, const CompareOptions& options, System& system);
std::optional<Fault> bisect_with_progress(Bisection& bisection, System& system);

}  // namespace lathe
