// Work that JavaScript drives step by step, so that it can tell of progress, wait or stop between two steps.
#pragma once

#include <emscripten/val.h>

#include <optional>
#include <string>

#include "api/api.h"

namespace lathe {

// Each gives the number of a task, which must be ended. `result` is a recipe, whose last step is the one meant.
int begin_optimizing(const emscripten::val& result);
int begin_verifying(const emscripten::val& result, uint64_t rewrites, const std::string& options,
                    const std::optional<NamedData>& inputs);

// The result or, until there is one, what the next step is.
struct TaskState {
  bool is_done;
  std::string json;
};

// The first call takes no step.
TaskState advance_task(int task);
void end_task(int task);

}  // namespace lathe
