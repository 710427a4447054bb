#include "analysis/dim_names.h"

#include <algorithm>
#include <map>

namespace lathe {

void assume_equal_dims(Model& model, const Type& type) {
  for (const Type& inner : type.inner) assume_equal_dims(model, inner);
  if (!type.shape) return;
  for (const DeclaredDim& dim : *type.shape) {
    if (const auto* name = std::get_if<std::string>(&dim.size)) model.equal_dim_names.insert(*name);
  }
}

void assume_equal_dims(Model& model) {
  for (const Value* input : model.graph->inputs()) {
    if (input->annotation.type) assume_equal_dims(model, *input->annotation.type);
  }
}

bool has_shared_dim_names(const Model& model) {
  const Values& inputs = model.graph->inputs();
  return !std::ranges::equal(inputs, get_input_types(model), [](const Value* input, const Abstract& type) {
    return !input->annotation.type || same_facts(believe(*input->annotation.type, input->name), type);
  });
}

bool has_ambiguous_dim_names(const Graph& graph) {
  std::map<std::string_view, Dim> dims_by_name;
  for (const Value* input : graph.inputs()) {
    const std::optional<Type>& type = input->annotation.type;
    if (!type || !type->shape || input->abstract.rank() != std::ssize(*type->shape)) continue;
    for (size_t axis = 0; axis < type->shape->size(); ++axis) {
      const auto* name = std::get_if<std::string>(&(*type->shape)[axis].size);
      const Dim& dim = (*input->shape())[axis];
      if (name && dims_by_name.try_emplace(*name, dim).first->second != dim) return true;
    }
  }
  return false;
}

void infer_for_display(Model& model, Analyzer& analyzer) {
  std::set<std::string> user_names = model.equal_dim_names;
  assume_equal_dims(model);
  analyzer.infer_model();
  model.equal_dim_names = std::move(user_names);
  if (std::ranges::any_of(analyzer.conflicts(), [](const auto& entry) { return entry.second.is_certain; })) {
    analyzer.infer_model();
  }
}

}  // namespace lathe
