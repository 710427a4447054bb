// What must hold of every valid model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/pass.h"

namespace lathe::fuzz {

struct Fault {
  // "inference", "executor", "pipeline", "idempotence" or the name of a pass.
  std::string property;
  std::string detail;
};

// Checks every property, or `only` one, of a model in ONNX's text syntax. A model that does not run has no fault.
std::optional<Fault> find_fault(const std::string& text, const std::vector<PassGroup>& pipeline,
                                const std::string& only = {});

// A model as small as simple edits can make it that still has a fault in `property`.
std::string shrink(std::string text, const std::vector<PassGroup>& pipeline, const std::string& property);

}  // namespace lathe::fuzz
