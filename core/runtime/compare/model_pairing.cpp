#include "runtime/compare/model_pairing.h"

#include <map>
#include <numeric>

#include "runtime/fit.h"
#include "support/error.h"

namespace lathe {
namespace {

Values list_default_inputs(const Graph& graph) {
  Values inputs = graph.inputs();
  std::erase_if(inputs, [](const Value* input) { return !input->initializer; });
  return inputs;
}

// An input that only one model has is not part of their common interface, so it keeps its default.
void pair_default_inputs(const Values& first, const Values& second, InputPairing& pairing) {
  const auto add_pair = [&](Value* a, Value* b) {
    if (a->initializer.dtype() != b->initializer.dtype() || a->initializer.dims() != b->initializer.dims()) return;
    pairing.first_defaults.push_back(a);
    pairing.second_defaults.push_back(b);
  };
  std::map<std::string_view, Value*> by_name;
  for (Value* input : second) by_name.emplace(input->name, input);
  for (Value* input : first) {
    if (const auto found = by_name.find(input->name); found != by_name.end()) add_pair(input, found->second);
  }
}

}  // namespace

std::vector<size_t> pair_values(const Values& first, const Values& second) {
  std::multimap<std::string_view, size_t> by_name;
  for (size_t i = 0; i < second.size(); ++i) by_name.emplace(second[i]->name, i);
  std::vector<size_t> indices(first.size());
  for (size_t i = 0; i < first.size(); ++i) {
    const auto found = by_name.lower_bound(first[i]->name);
    if (found == by_name.end() || found->first != first[i]->name) {
      std::iota(indices.begin(), indices.end(), 0);
      break;
    }
    indices[i] = found->second;
    by_name.erase(found);
  }
  return indices;
}

InputPairing pair_inputs(const Graph& first, const Graph& second) {
  const Values first_inputs = required_inputs(first), second_inputs = required_inputs(second);
  if (first_inputs.size() != second_inputs.size())
    fail("the models take {} and {} inputs", first_inputs.size(), second_inputs.size());
  InputPairing pairing{.indices = pair_values(first_inputs, second_inputs)};
  for (size_t i = 0; i < first_inputs.size(); ++i) {
    const Abstract first_type = declared_type(*first_inputs[i]);
    const Abstract& second_type = pairing.second_types.emplace_back(declared_type(*second_inputs[pairing.indices[i]]));
    if (first_type.kind != second_type.kind || first_type.dtype != second_type.dtype)
      fail("the models take {} as {} and as {}", quote(first_inputs[i]->name), first_type, second_type);
  }
  pair_default_inputs(list_default_inputs(first), list_default_inputs(second), pairing);
  return pairing;
}

}  // namespace lathe
