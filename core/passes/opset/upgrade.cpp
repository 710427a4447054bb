#include "passes/opset/upgrade.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/infer.h"
#include "ops/registry.h"
#include "passes/opset/experimental.h"
#include "passes/opset/lower.h"
#include "passes/opset/steps.h"

namespace lathe {
namespace {

// The IR version of the first release of ONNX that had this opset.
int64_t ir_version_of(int opset) {
  constexpr std::array kFirstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};  // Of IR version 4, 5 and so on.
  return 3 + std::ranges::count_if(kFirstOpsets, [opset](int first) { return first <= opset; });
}

void check_direction(const Opsets& opsets, int target, const std::string& owner) {
  const int64_t now = find_opset(opsets, "").value_or(target);
  if (now > target) {
    throw Error(lathe::format("cannot downgrade {} from opset {} to {}", owner, now, target), "opsets only go up",
                lathe::format("ask for opset {} or later, or export the model again", now));
  }
  if (now < kOldestOpset) {
    throw Error(lathe::format("cannot upgrade {} from opset {}", owner, now),
                lathe::format("ops before opset {} are unknown", kOldestOpset),
                lathe::format("bring it to opset {} with ONNX's version converter first", kOldestOpset));
  }
}

void set_version(Opsets& opsets, int target) {
  for (Opset& opset : opsets) {
    if (opset.domain.empty()) opset.version = target;
  }
}

// A node that refers to a function's attributes is not bound, but it is a standard op all the same.
bool is_standard(const Node& node) {
  const auto is_reference = [](const Attribute& attribute) { return !attribute.reference.empty(); };
  return node.def || (node.schema && std::ranges::any_of(node.attributes, is_reference));
}

// Whether an opset before `target` had the op, and `target` does not.
bool is_withdrawn(std::string_view op_type, int target) {
  // Experimental ops that Graphlathe has no schema for.
  constexpr auto kUnknownOps = std::to_array<std::string_view>({"ConstantFill", "GRUUnit", "GivenTensorFill"});
  if (std::ranges::contains(kUnknownOps, op_type)) return target >= kFirstOpsetWithoutExperimentalOps;
  const auto is_earlier_version = [&](const Schema& schema) {
    return schema.domain.empty() && schema.name == op_type && schema.since <= target;
  };
  return !find_schema("", op_type, target) && std::ranges::any_of(all_schemas(), is_earlier_version);
}

void upgrade_node(NodeUpgrade upgrade) {
  const Node& node = upgrade.node;
  if (!is_standard(node)) {
    if (is_withdrawn(node.op_type, upgrade.target))
      upgrade.refuse("the op was withdrawn, and this node has no equivalent");
    if (find_schema("", node.op_type, upgrade.target) == node.schema) return;
    upgrade.refuse(node.schema ? "it does not fit the op's schema"
                               : lathe::format("opset {} has no such op, and the later one may differ", node.opset));
  }
  if (convert_experimental_op(upgrade)) return;
  for (const UpgradeStep& step : upgrade_steps()) {
    if (step.op_type == node.op_type && node.opset < step.opset && step.opset <= upgrade.target) step.apply(upgrade);
  }
}

}  // namespace

void upgrade_opset(Model& model, uint64_t target) {
  if (target < kOldestOpset || std::cmp_greater(target, newest_opset())) {
    throw Error(lathe::format("cannot write opset {}", target), {},
                lathe::format("ask for one from {} to {}", kOldestOpset, newest_opset()));
  }
  const auto version = static_cast<int>(target);
  if (can_lower(model) && version < find_opset(model.opsets, "")) return lower_opset(model, version);
  check_direction(model.opsets, version, "the model");
  for (const auto& function : model.functions) {
    check_direction(function->opsets, version, "the function " + quote(function->name));
  }

  Analyzer before(model);
  before.infer_model();
  before.require_runnable();
  std::vector<Node*> nodes;
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](Node& node) {
      if (node.domain.empty() && !node.callee && node.opset != version) nodes.push_back(&node);
    });
  }
  Names names(model);
  for (Node* node : nodes) upgrade_node({*node, version, names});

  if (!find_opset(model.opsets, "")) model.opsets.push_back({});
  set_version(model.opsets, version);
  for (const auto& function : model.functions) set_version(function->opsets, version);
  model.ir_version = std::max(model.ir_version, ir_version_of(version));
  bind_ops(model);

  // A few ops have lost element types over time.
  Analyzer after(model);
  after.infer_model();
  for (const auto& [id, conflict] : after.conflicts()) {
    if (!before.conflicts().contains(id)) NodeUpgrade{*conflict.node, version, names}.refuse(conflict.error.message);
  }
}

}  // namespace lathe
