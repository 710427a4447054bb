// What optimizing did to a model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "analysis/cost.h"
#include "api/failed_rule.h"
#include "api/json.h"
#include "ir/model.h"
#include "passes/layout/explain.h"
#include "passes/precision/options.h"
#include "passes/target/illegal.h"
#include "rewrite/log.h"
#include "runtime/compare.h"

namespace lathe {

// Nodes are counted through subgraphs and function bodies. Constant nodes are not: they are weights.
struct Summary {
  uint64_t nodes = 0;
  uint64_t bytes = 0;  // As binary ONNX, with the weights.
  std::map<std::string, uint64_t> ops;
};

Summary summarize(const Model& model);

// The rewrite before which a result is equal, and after which it differs.
struct Fault {
  uint64_t rewrite;  // From 1.
  LogEntry entry;
};

// The pass that is about to run.
struct Progress {
  std::string pass;
  std::string group;
  int round;
  size_t index;  // In its group,
  size_t count;  // which has so many.
  uint64_t rewrites;
};

struct Report {
  Summary before;
  Summary after;
  // Both at the input shapes that the options give.
  Flops flops_before;
  Flops flops_after;
  Log log;
  std::vector<HeldTranspose> transposes;
  // Only with mixed precision.
  std::optional<std::vector<WideNode>> float32;
  std::optional<std::vector<IllegalNode>> illegal;  // With a target.
  bool has_entries = false;
  std::vector<FailedRule> failed_rules;
  std::optional<Comparison> check;
  std::optional<Fault> fault;
};

std::string to_json(const Report& report);
std::string to_json(const Comparison& comparison, const std::optional<Fault>& fault = {});
std::string to_json(const Progress& progress);
// A number, an expression, or null.
Json json_of(const Dim& dim);
Json json_of(const Flops& flops);
// The ops whose counts changed, then the totals.
std::string to_table(const Report& report);

}  // namespace lathe
