// Shape inference over graphs. It sets `Value::abstract` and changes nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "abstract/dim_equalities.h"
#include "ir/model.h"
#include "ops/op.h"

namespace lathe {

// A node that cannot run with the inputs that it would get. Its outputs are unknown.
struct Conflict {
  Node* node;
  Error error;
  bool is_certain;  // The model cannot run at all: the node is on a path that always runs.
};

class Analyzer final : private InferenceHost {
 public:
  explicit Analyzer(Model& model) : model_(model) {}

  // Infers every value anew from the declared inputs. A function's body is left as it is for any call.
  void infer_model();
  // Infers the outputs of one node from what is known of its inputs.
  void infer_node(Node& node);

  // Those of the last `infer_model` and since, by node id.
  const std::map<uint32_t, Conflict>& conflicts() const { return conflicts_; }
  // Throws the first certain conflict.
  void require_runnable() const;

 private:
  // Where the node being inferred stands.
  struct Place {
    uint64_t salt = 0;  // Tells apart the symbols of different calls of one function.
    uint64_t next_symbol = 0;
    bool always_runs = false;
    bool may_learn = false;  // What is required here holds for the whole model.
    bool in_call = false;
  };

  Dim fresh_size(Bounds bounds) override;
  void learn_equal(const Dim& a, const Dim& b) override;
  std::vector<Abstract> infer_graph(Graph& graph, std::span<const Abstract> inputs, bool runs) override;

  std::vector<Abstract> infer_body(Graph& graph, std::span<const Abstract> inputs);
  std::vector<Abstract> infer_outputs(Node& node);
  std::vector<Abstract> infer_call(const Node& call);
  void settle(Value& value, Abstract found);

  Model& model_;
  Place place_;
  DimEqualities learned_;
  std::map<uint32_t, Conflict> conflicts_;
  uint64_t expanded_nodes_ = 0;
};

// Infers the whole model, and throws if it certainly cannot run.
void infer_shapes(Model& model);

}  // namespace lathe
