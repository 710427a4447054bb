// Why the Transposes that are left in a model stay.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace lathe {

// A Transpose stands between two things that each need their layout: an input, an output or a node.
struct HeldTranspose {
  std::string value;
  std::string before;
  std::string after;
};

// The model's shapes must have been inferred.
std::vector<HeldTranspose> explain_transposes(const Model& model);

}  // namespace lathe
