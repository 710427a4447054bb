// The nodes that a target refuses, and why no Cast has mended them.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace lathe {

struct Target;

struct IllegalNode {
  std::string node;  // As messages name it.
  std::string op;
  std::string reason;
};

// Each node of an inferred model that the target refuses.
std::vector<IllegalNode> find_illegal(const Model& model, const Target& target, bool narrow);

}  // namespace lathe
