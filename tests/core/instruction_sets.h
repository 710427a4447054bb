// For tests of the tuned kernels.
#pragma once

#include <hwy/targets.h>

#include <catch2/catch_message.hpp>

namespace lathe {

// Runs `test` with the kernels of each instruction set that this processor has, the best first.
template <class Test>
void for_each_instruction_set(const Test& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::GetChosenTarget().Update(target);
    test();
  }
  hwy::GetChosenTarget().DeInit();
}

}  // namespace lathe
