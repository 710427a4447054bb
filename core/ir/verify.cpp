#include "ir/verify.h"

#include <unordered_set>

#include "support/error.h"

namespace lathe {
namespace {

class Verifier {
 public:
  explicit Verifier(const Arena& arena) : is_visible_(arena.value_count()), reads_(arena.value_count()) {}

  void check(const Graph& graph) {
    Values defined;
    std::unordered_set<std::string_view> names(graph.size());
    const auto define = [&](Value& value) {
      require(&value.graph() == &graph, value, "belongs to another graph");
      require(!value.name.empty() && names.insert(value.name).second, value, "lacks a name of its own");
      is_visible_[value.id()] = true;
      defined.push_back(&value);
    };
    for (Value* input : graph.inputs()) define(*input);
    for (Value* value : graph.initializers()) {
      if (!value->is_input()) define(*value);
    }
    for (const Node& node : graph) {
      check_reads(node);
      for (const Graph* subgraph : node.subgraphs()) {
        LATHE_ASSERT(subgraph->owner() == &node);
        check(*subgraph);
      }
      for (Value* output : node.outputs()) {
        if (!output) continue;
        require(output->producer() == &node && node.output(output->output_index()) == output, *output,
                "has lost its node");
        define(*output);
      }
    }
    check_reads(graph.returns());
    LATHE_ASSERT(graph.outputs().size() == graph.output_annotations.size());
    for (const Value* value : defined) {
      require(reads_[value->id()] == value->uses().size(), *value, "lists a use that is gone");
      for (const Use& use : value->uses()) require(use.node->input(use.index) == value, *value, "lists a wrong use");
      is_visible_[value->id()] = false;
    }
  }

 private:
  static void require(bool holds, const Value& value, std::string_view fault) {
    if (!holds) throw InternalError(lathe::format("the value {} {}", quote(value.name), fault));
  }

  void check_reads(const Node& node) {
    for (const Value* input : node.inputs()) {
      if (!input) continue;
      require(is_visible_[input->id()], *input, "is read where it does not exist");
      ++reads_[input->id()];
    }
  }

  std::vector<bool> is_visible_;
  std::vector<size_t> reads_;
};

}  // namespace

void verify(const Model& model) {
  Verifier verifier(*model.arena);
  for (const Graph* root : model.roots()) verifier.check(*root);
}

}  // namespace lathe
