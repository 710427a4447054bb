// Builds a graph from names, as files give it: in any order, and with nodes that may be unsorted.
//
//   GraphBuilder builder(*model.graph);
//   builder.add_input("x");
//   GraphBuilder& branch = builder.add_subgraph();  // Fill it likewise; `&branch.graph()` is the attribute's value.
//   builder.add_node({.op_type = "Relu"}, {"x"}, {"y"}).name = "relu";
//   builder.add_output("y");
//   builder.finish(model.ir_version);
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// Before this IR version, a file does not say which opset it uses.
inline constexpr int64_t kOldestIrVersion = 3;
// From this IR version on, an initializer need not be an input, and one that is an input is only its default.
inline constexpr int64_t kIrWithConstants = 4;

class GraphBuilder {
 public:
  // For an empty main graph or function body.
  explicit GraphBuilder(Graph& graph) : graph_(graph) {}
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;

  Graph& graph() const { return graph_; }
  // A new graph that sees this one's names, for an attribute of a node of this graph. Throws past `kMaxNesting`.
  GraphBuilder& add_subgraph();

  void add_input(std::string name, Annotation annotation = {});
  void add_initializer(std::string name, Tensor tensor, Extra extra = {});
  void add_sparse_initializer(std::string name, SparseTensor tensor, Extra extra = {});
  // An empty name is an omitted input or output. The node gets its inputs from `finish`.
  Node& add_node(Operation operation, const std::vector<std::string>& inputs, std::vector<std::string> outputs);
  void add_output(std::string name, Annotation annotation = {});
  // Ignored for an input that has a type, and for a name that no graph in scope defines.
  void add_value_info(std::string name, Annotation annotation);
  // Marks the value that this graph knows by `name` as kept, if there is one.
  void keep(std::string name);

  // Call it once, on the outermost builder. Resolves names and sorts nodes, leaving sorted ones as they are.
  // Throws an `Error` for a cycle, an undefined name or a name that is assigned twice.
  void finish(int64_t ir_version);

 private:
  struct Declaration {
    std::string name;
    Annotation annotation;
  };
  struct Initializer {
    std::string name;
    Tensor dense;
    std::shared_ptr<const SparseTensor> sparse;
    Extra extra;
  };

  struct Slot {
    Value* value = nullptr;
    size_t hash = 0;
  };

  size_t slot_of(std::string_view name, size_t hash) const;
  void define_inputs(int64_t ir_version);
  void define_initializers();
  void define(Value& value);
  Value* find(std::string_view name) const;
  Value* find_in_scope(std::string_view name) const;
  Value& resolve(std::string_view name, const Node& reader);
  void connect();
  void annotate();

  Graph& graph_;
  GraphBuilder* outer_ = nullptr;
  int depth_ = 0;
  std::vector<std::unique_ptr<GraphBuilder>> subgraphs_;
  std::vector<Declaration> inputs_;
  std::vector<Declaration> outputs_;
  std::vector<Declaration> value_infos_;
  std::vector<Initializer> initializers_;
  // The names of all nodes' inputs, end to end; the length of each; and how many each node has.
  std::string input_names_;
  std::vector<size_t> input_lengths_;
  std::vector<size_t> input_counts_;
  std::vector<std::string> kept_;
  // Values by name, with open addressing: on a large graph, std::unordered_map took a third of the time of reading.
  std::vector<Slot> slots_;
  size_t output_count_ = 0;
  bool is_sorted_ = true;
};

}  // namespace lathe
