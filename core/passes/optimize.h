// The options of the optimizer, and running its passes on a model.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "passes/cast_host_results.h"
#include "passes/interface.h"
#include "passes/precision/options.h"
#include "rewrite/pass.h"

namespace lathe {

struct Target;

struct Options {
  RewriteSettings rewrite;
  // Names of nodes and values to leave in place.
  std::vector<std::string> keep;
  InterfaceChanges interface;
  // The opset to upgrade to before the passes run.
  std::optional<uint64_t> opset;
  PrecisionOptions precision;
  // The runtime to make the model legal for, if any, and whether 64-bit values may be taken to fit 32 bits for that.
  std::shared_ptr<const Target> target;
  bool narrow = false;
  HostOps host_ops;
  CastFactory make_host_cast;
  // Keep Dropout, BatchNormalization and each weight as they are.
  bool train = false;
};

// The passes, in the groups and the order in which they run. Callers may add and remove passes.
std::vector<PassGroup> default_pipeline(const Options& options);

// Throws an `Error` if an option names nothing in the pipeline or the model, or if the model certainly cannot run.
Log optimize(Model& model, const Options& options, const std::vector<PassGroup>& pipeline);
inline Log optimize(Model& model, const Options& options = {}) {
  return optimize(model, options, default_pipeline(options));
}

// The pass that has this name, or a rule of this name. Else an `Error` that offers the nearest one.
const Pass& find_pass(const std::string& name, const std::vector<PassGroup>& pipeline);

}  // namespace lathe
