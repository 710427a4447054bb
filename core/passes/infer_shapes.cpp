// Writes the inferred types and shapes into the model, as value_info.
#include <algorithm>
#include <map>

#include "analysis/dim_names.h"
#include "ir/declarable.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// ONNX Runtime fills a blank dimension with the `dim_param` of an input, and shares one buffer between tensors whose
// names agree. So where those names are ambiguous, every dimension gets a name that is true.
class TypeDeclarer {
 public:
  explicit TypeDeclarer(const Graph& main_graph)
      : main_graph_(main_graph), names_all_dims_(has_ambiguous_dim_names(main_graph)) {}

  Type declare_value(const Abstract& value) {
    Type type = declare(value);
    for (size_t axis = 0; names_all_dims_ && type.shape && axis < type.shape->size(); ++axis) {
      auto& size = (*type.shape)[axis].size;
      const Dim& dim = (*value.shape)[axis];
      if (std::holds_alternative<std::monostate>(size) && dim.is_known()) size = get_generated_name(dim);
    }
    return type;
  }

 private:
  bool is_input_dim_name(const std::string& name) const {
    const auto has_name = [&](const Dim& dim) { return dim.as_symbol() && dim.as_symbol()->name == name; };
    return std::ranges::any_of(main_graph_.inputs(), [&](const Value* input) {
      return input->shape() && std::ranges::any_of(*input->shape(), has_name);
    });
  }

  const std::string& get_generated_name(const Dim& dim) {
    std::string& name = generated_names_[to_string(dim)];
    if (!name.empty()) return name;
    do {
      name = lathe::format("dim#{}", generated_name_count_++);
    } while (is_input_dim_name(name));
    return name;
  }

  const Graph& main_graph_;
  bool names_all_dims_;
  std::map<std::string, std::string> generated_names_;  // By expression.
  size_t generated_name_count_ = 0;
};

// The declaration of an output is part of the interface: it only gains what it lacks, and loses what is wrong.
void complete(Type& declared, const Type& inferred) {
  if (declared.kind != inferred.kind || !inferred.shape) return;
  if (!declared.shape || declared.shape->size() != inferred.shape->size()) {
    declared.shape = inferred.shape;
    return;
  }
  for (size_t axis = 0; axis < inferred.shape->size(); ++axis) {
    auto& size = (*declared.shape)[axis].size;
    const auto& found = (*inferred.shape)[axis].size;
    const bool is_blank = std::holds_alternative<std::monostate>(size);
    const bool is_stale = std::holds_alternative<int64_t>(size) && std::holds_alternative<int64_t>(found);
    if (is_blank || is_stale) size = found;
  }
}

void annotate(Graph& graph, TypeDeclarer& declarer) {
  for (const Node& node : graph) {
    for (Value* output : node.outputs()) {
      // Where nothing is known, as after an unknown op, a runtime may need what the file said.
      if (!output || !is_fully_typed(output->abstract)) continue;
      output->annotation.type =
          output->is_output() ? std::nullopt : std::optional(declarer.declare_value(output->abstract));
    }
  }
  for (Value* value : graph.initializers()) {
    if (!value->is_input()) value->annotation.type.reset();
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Abstract& found = graph.outputs()[i]->abstract;
    if (auto& declared = graph.output_annotations[i].type; declared && !graph.owner())
      complete(*declared, declare(found));
  }
}

}  // namespace

Pass infer_shapes_pass() {
  return {.name = "infer-shapes",
          .summary = "Records the type and the symbolic shape of every value",
          .run = [](Rewriter& rw) {
            TypeDeclarer declarer(*rw.model().graph);
            // A function's body has other shapes in each call.
            for (Graph* graph : rw.graphs()) {
              if (&graph->root() == rw.model().graph) annotate(*graph, declarer);
            }
          }};
}

}  // namespace lathe
