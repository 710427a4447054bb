#include "passes/target/illegal.h"

#include <algorithm>

#include "passes/target/remedy.h"
#include "rewrite/pattern.h"

namespace lathe {
namespace {

std::string signature(const Node& node) {
  const auto types_of = [](const Values& values) {
    std::vector<DataType> types;
    for (const Value* value : values) {
      if (value && !std::ranges::contains(types, value->dtype())) types.push_back(value->dtype());
    }
    return types.empty() ? "nothing" : join(types, ", ");
  };
  const std::string inputs = types_of(node.inputs());
  const std::string outputs = types_of(node.outputs());
  return inputs == outputs ? inputs : inputs + " to " + outputs;
}

std::string explain(Node& node, const Target& target, const Remedies& allowed, const Remedies& narrowing) {
  if (target.kernels_for(qualified_op(node), node.opset).empty())
    return lathe::format("the target has no kernel for this op at opset {}", node.opset);
  const std::string lack = lathe::format("the target has no kernel for {}", signature(node));
  if (is_kept(node)) return lack + ", and the node is to be kept";
  if (!allowed.mend(node).empty()) return lack + ", and legalize-types did not get to it";
  if (!narrowing.mend(node).empty()) return lack + R"(; the option "narrow" mends that if the values fit 32 bits)";
  return lack + ", and no Cast that it has would be exact";
}

}  // namespace

std::vector<IllegalNode> find_illegal(const Model& model, const Target& target, bool narrow) {
  std::vector<IllegalNode> illegal;
  for (const Graph* root : model.roots()) {
    std::vector<Node*> nodes = judged_nodes(*root, target);
    std::erase_if(nodes, [&](const Node* node) { return target.accepts(*node); });
    if (nodes.empty()) continue;
    const Remedies allowed(model, *root, target, narrow);
    const Remedies narrowing(model, *root, target, true);
    for (Node* node : nodes)
      illegal.push_back({to_string(*node), qualified_op(*node), explain(*node, target, allowed, narrowing)});
  }
  return illegal;
}

}  // namespace lathe
