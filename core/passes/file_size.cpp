#include "passes/file_size.h"

#include <algorithm>

namespace lathe {
namespace {

constexpr int64_t kLeastGrowth = 2048;

// A file may hold a wide integer in one byte.
int64_t least_bytes(const Tensor& tensor) {
  const auto stored = static_cast<int64_t>(tensor.stored_size());
  return is_integer(tensor.dtype()) ? std::min(stored, tensor.count()) : stored;
}

}  // namespace

int64_t bytes_as_constant(const Value& value) {
  const int64_t overhead = std::ssize(value.name) + 2 * *value.abstract.rank() + 8;
  if (value.abstract.constant) return overhead + static_cast<int64_t>(value.abstract.constant.stored_size());
  const DataType type = value.dtype() == DataType::String ? DataType::Complex128 : value.dtype();
  return overhead + static_cast<int64_t>(stored_size(type, value.abstract.count().value()));
}

int64_t bytes_in_file(const Node& node) {
  int64_t bytes = 0;
  size_t size = node.name.size() + node.op_type.size() + node.extra.size() + 8 * node.attributes.size() + 4;
  for (const Values* values : {&node.inputs(), &node.outputs()}) {
    for (const Value* value : *values) size += 2 + (value ? value->name.size() : 0);
  }
  for (const Attribute& attribute : node.attributes) {
    if (const auto* tensor = std::get_if<Tensor>(&attribute.value)) bytes += least_bytes(*tensor);
  }
  return bytes + static_cast<int64_t>(size);
}

int64_t bytes_in_file(const Graph& graph) {
  int64_t bytes = 0;
  for (const Value* value : graph.initializers()) bytes += value->initializer ? least_bytes(value->initializer) : 0;
  for (const Node& node : graph) {
    bytes += bytes_in_file(node);
    for (const Graph* subgraph : node.subgraphs()) bytes += bytes_in_file(*subgraph);
  }
  return bytes;
}

AllowedGrowth allowed_growth(const Model& model) {
  int64_t bytes = 0;
  for (const Graph* root : model.roots()) bytes += bytes_in_file(*root);
  const int64_t share = std::max(bytes / 100, kLeastGrowth) / 16;
  return {.for_small_constants = share, .for_large_constants = 12 * share, .for_functions = 3 * share};
}

}  // namespace lathe
