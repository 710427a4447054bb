// For tests of what a refusal says.
#pragma once

#include <string>

#include "support/error.h"

namespace lathe {

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return to_string(error);
  }
  return "no error";
}

}  // namespace lathe
