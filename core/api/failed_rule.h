// A rule of the caller's whose rewrite was undone.
#pragma once

#include <cstdint>
#include <string>

namespace lathe {

struct FailedRule {
  std::string rule;
  std::string reason;  // Of the first failure,
  std::string at;      // and the name of the first output of the node where it happened.
  uint64_t count = 0;
};

}  // namespace lathe
