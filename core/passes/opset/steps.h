// What each opset changed in the ops that it did not merely extend.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/model.h"
#include "rewrite/names.h"

namespace lathe {

// One node on its way to opset `target`. The values around it have been inferred at the old opset.
struct NodeUpgrade {
  [[noreturn]] void refuse(std::string cause) const;

  // The node, once it is certain that this attribute does not stand for one of a function's, which each call may set.
  const Operation& with_fixed(std::string_view attribute) const;
  Value& constant(Tensor tensor, std::string_view role) const;
  // A node before this one, in the form that `target` gives the op.
  Value& make(std::string op_type, Values inputs, Attributes attributes = {}) const;
  // Turns the node into another op, without attributes.
  void replace_op(std::string op_type, Values inputs) const;

  Node& node;
  int target;
  Names& names;
};

struct UpgradeStep {
  int opset;
  std::string_view op_type;
  // Edits the node, which is as the opset before has it, so that it computes the same at this one.
  void (*apply)(const NodeUpgrade&);
};

// By opset.
std::span<const UpgradeStep> upgrade_steps();

}  // namespace lathe
