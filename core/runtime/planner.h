// Plans a stretch of a schedule for the shapes that its slots hold now.
//
// Whatever follows from shapes is computed here, once. Ops with a tuned path become steps on views, and the others
// steps that call their plain kernels. The stretch ends before the first task whose shapes only running can tell.
#pragma once

#include "runtime/plan/program.h"
#include "runtime/rounding_noise.h"
#include "runtime/schedule.h"

namespace lathe {

struct Plan {
  plan::Executable executable;
  // The task that it stops at, or the number of tasks. By then, every value that is still needed is in its slot.
  size_t end = 0;
};

// Unless `noise` is null, the plan perturbs its results with it, and must not outlive it.
Plan make_plan(const Schedule& schedule, size_t first, EvaluationHost& host, plan::Context& context,
               RoundingNoise* noise);

// Perturbs the results of a task that has run with its reference kernel.
void perturb_outputs(const Task& task, RoundingNoise& noise);

}  // namespace lathe
