#include "ir/model.h"

#include <algorithm>

#include "support/format.h"

namespace lathe {

std::optional<int64_t> find_opset(const Opsets& opsets, std::string_view domain) {
  // Where a domain is imported twice, runtimes take the later entry.
  const auto found = std::ranges::find(opsets.rbegin(), opsets.rend(), domain, &Opset::domain);
  return found == opsets.rend() ? std::nullopt : std::optional(found->version);
}

const Opsets& Model::opsets_of(const Graph& within) const {
  const Graph* root = &within.root();
  if (root == graph) return opsets;
  const auto found = std::ranges::find(functions, root, [](const auto& function) { return function->body; });
  return found == functions.end() ? opsets : (*found)->opsets;
}

std::vector<Graph*> Model::roots() const {
  std::vector<Graph*> all{graph};
  for (const auto& function : functions) all.push_back(function->body);
  return all;
}

std::vector<Abstract> get_input_types(const Model& model) {
  std::set<std::string> used_names;
  std::vector<Abstract> types;
  types.reserve(model.graph->inputs().size());
  for (const Value* input : model.graph->inputs()) {
    const Abstract declared = input->annotation.type ? believe(*input->annotation.type, input->name) : Abstract();
    size_t axis_count = 0;
    types.push_back(map_dims(declared, [&](const Dim& dim) {
      const size_t axis = axis_count++;
      if (!dim.as_symbol() || model.equal_dim_names.contains(dim.as_symbol()->name)) return dim;
      Symbol symbol = *dim.as_symbol();
      if (used_names.contains(symbol.name)) symbol.name = lathe::format("{}[{}]", input->name, axis);
      while (model.equal_dim_names.contains(symbol.name) || !used_names.insert(symbol.name).second) symbol.name += "'";
      return Dim(std::move(symbol));
    }));
  }
  return types;
}

}  // namespace lathe
