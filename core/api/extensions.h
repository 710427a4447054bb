// Passes and groups that the caller adds to the pipeline, and the order that the caller asks for.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/failed_rule.h"
#include "passes/optimize.h"

namespace lathe {

// For one run of the pipeline.
struct Extensions {
  struct Member {
    Pass pass;
    bool is_built_in = false;  // Then only its name is given.
  };
  struct Group {
    std::string name;
    PassGroup::Mode mode = PassGroup::Mode::ToFixedPoint;
    std::vector<Member> members;
    // The group that it runs before, or after.
    std::string neighbour = "simplify";
    bool is_after = false;
  };

  // They join the group `simplify`, ahead of its own passes.
  std::vector<Pass> passes;
  std::vector<Group> groups;
  // The rules add to it while they run.
  std::shared_ptr<std::vector<FailedRule>> failures = std::make_shared<std::vector<FailedRule>>();
};

// Called for each run, since a bisection makes many.
using ExtensionSource = std::function<Extensions()>;

// A `System` that is one of these too can load plugins.
class PluginHost {
 public:
  virtual ~PluginHost() = default;
  virtual ExtensionSource load_plugins(const std::vector<std::string>& paths) = 0;
};

// The default pipeline with the extensions. Throws an `Error` if a name is taken, or names nothing.
std::vector<PassGroup> extended_pipeline(const Options& options, const Extensions& extensions);

// Within each group, the named passes take each other's places so that they run in this order. Throws an `Error` if
// that would need a pass to leave its group.
void reorder(std::vector<PassGroup>& pipeline, const std::vector<std::string>& order);

}  // namespace lathe
