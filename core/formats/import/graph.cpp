#include "formats/import/graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/registry.h"
#include "passes/opset/lower.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr int64_t kImportIrVersion = 8;
// Every value of an op repeats its scope, so a longer one is cut to its end, which tells more than its start.
constexpr size_t kLongestScope = 48;

bool is_within_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

void remove_unread(Graph& graph) {
  const auto is_unread = [](const Value* value) { return !value || value->uses().empty(); };
  const std::vector<Node*> nodes = graph.nodes();
  for (size_t i = nodes.size(); i-- > 0;) {
    if (std::ranges::all_of(nodes[i]->outputs(), is_unread)) {
      graph.erase(*nodes[i]);
    } else {
      for (Graph* subgraph : nodes[i]->subgraphs()) remove_unread(*subgraph);
    }
  }
  for (Value* value : graph.initializers()) {
    if (is_unread(value) && !value->is_input()) graph.remove_initializer(*value);
  }
}

}  // namespace

ImportGraph& ImportGraph::subgraph(std::string name) {
  if (depth_ >= kMaxNesting) {
    throw Error(lathe::format("subgraphs are nested more than {} deep", kMaxNesting),
                "a graph may be calling itself, which ONNX cannot express", "write the repetition as a loop");
  }
  return import_.graphs_.emplace_back(import_, graph_.arena().add_graph(std::move(name)), this);
}

Value* ImportGraph::input(std::string name, DataType type, const std::optional<Ints>& sizes) {
  Value& value = graph_.add_input(std::move(name), {.type = tensor_type(type, sizes)});
  value.abstract = believe(*value.annotation.type, value.name);
  return &value;
}

void ImportGraph::output(Value* value, std::string name, std::optional<Type> declared) {
  if (value->name != name) {
    if (!value->producer() || value->is_output() || &value->graph() != &graph_) value = op("Identity", {value});
    value->name = std::move(name);
  }
  if (!declared) {
    // The symbols of a subgraph's inputs mean nothing outside it, and ONNX asks for no shapes there.
    declared = declare(depth_ == 0 ? value->abstract : Abstract::tensor(value->dtype()));
  }
  graph_.add_output(*value, {.type = std::move(declared)});
}

Value* ImportGraph::op(std::string_view op_type, Values inputs, Attributes attributes) {
  return op_with_outputs(1, op_type, std::move(inputs), std::move(attributes))[0];
}

Values ImportGraph::op_with_outputs(size_t count, std::string_view op_type, Values inputs, Attributes attributes) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  Node& node =
      graph_.add_node({.op_type = std::string(op_type), .attributes = std::move(attributes)}, std::move(inputs));
  for (size_t i = 0; i < count; ++i) node.add_output(import_.reserve(import_.scope_ + node.op_type));
  bind_ops(node, import_.model_.opsets);
  if (!node.def) fail("it has too few or too many inputs or outputs for ONNX's {}", op_type);
  import_.analyzer_.infer_node(node);
  const auto& conflicts = import_.analyzer_.conflicts();
  if (const auto found = conflicts.find(node.id()); found != conflicts.end()) throw found->second.error;
  return node.outputs();
}

Value* ImportGraph::constant(Tensor tensor, std::string_view name) {
  return &graph_.add_initializer(import_.reserve(name.empty() ? "constant" : name), std::move(tensor));
}

Value* ImportGraph::scalar(DataType type, double number) { return constant(scalar_of(type, number)); }

Value* ImportGraph::cast(Value* x, DataType type) {
  return x->dtype() == type ? x : op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
}

Value* ImportGraph::transpose(Value* x, Ints perm) {
  const bool moves_nothing = x->abstract.rank() == std::ssize(perm) &&
                             std::ranges::equal(perm, std::views::iota(int64_t{0}, std::ssize(perm)));
  return moves_nothing ? x : op("Transpose", {x}, {{"perm", std::move(perm)}});
}

Value* ImportGraph::squeeze(Value* x, const Ints& axes) { return axes.empty() ? x : op("Squeeze", {x, list(axes)}); }

Value* ImportGraph::unsqueeze(Value* x, const Ints& axes) {
  return axes.empty() ? x : op("Unsqueeze", {x, list(axes)});
}

Value* ImportGraph::reshape(Value* x, Value* sizes) {
  // Without the attribute, which opset 13 lacks, a 0 would copy a size of `x`.
  const auto elements = sizes->abstract.elements();
  const bool has_no_zero = elements && std::ranges::all_of(*elements, [](const Dim& d) { return never_equal(d, 0); });
  return op("Reshape", {x, sizes}, has_no_zero ? Attributes() : Attributes{{"allowzero", int64_t{1}}});
}

Value* ImportGraph::slice(Value* x, int64_t axis, int64_t start, int64_t end) {
  return op("Slice", {x, list({start}), list({end}), list({axis})});
}

Value* ImportGraph::sizes(Value* x, int64_t first, int64_t last) { return slice(op("Shape", {x}), 0, first, last); }

Import::Import() {
  model_.ir_version = kImportIrVersion;
  model_.opsets = {{"", kImportOpset}};
  model_.producer_name = "graphlathe";
  model_.graph->name = "main";
  graphs_.emplace_back(*this, *model_.graph);
}

void Import::set_scope(std::string_view scope) {
  scope.remove_prefix(scope.size() - std::min(scope.size(), kLongestScope));
  while (!scope.empty() && is_within_character(scope[0])) scope.remove_prefix(1);
  scope_ = scope.empty() ? "" : std::string(scope) + "/";
}

void Import::rename(Value& value, std::string_view name) {
  if (value.producer() && !value.is_output() && !name.empty()) value.name = reserve(name);
}

Model Import::finish(std::string_view format) {
  model_.metadata.emplace_back(kConvertedFrom, format);
  remove_unread(*model_.graph);
  bind_ops(model_);
  return std::move(model_);
}

Type tensor_type(DataType type, const std::optional<Ints>& sizes) {
  Type result{.kind = ValueKind::Tensor, .dtype = type};
  if (!sizes) return result;
  if (std::ssize(*sizes) > kMaxRank) fail("a tensor has more than {} axes", kMaxRank);
  result.shape.emplace();
  for (const int64_t size : *sizes) result.shape->push_back(size < 0 ? DeclaredDim() : DeclaredDim{size});
  return result;
}

int64_t rank_of(const Value& value) {
  const auto rank = value.abstract.rank();
  if (!rank) fail("the rank of {} is not known before the model runs", quote(value.name));
  return *rank;
}

int64_t axis_of(const Value& value, int64_t axis) {
  const int64_t rank = rank_of(value);
  if (axis < -rank || axis >= rank) fail("{} has no axis {}", value.abstract, axis);
  return axis < 0 ? axis + rank : axis;
}

}  // namespace lathe
