#include "passes/interface.h"

#include <algorithm>
#include <charconv>

#include "analysis/dim_names.h"
#include "kernels/strided.h"
#include "ops/axis_parts.h"
#include "ops/registry.h"
#include "passes/cut.h"
#include "passes/given_shapes.h"
#include "rewrite/names.h"

namespace lathe {
namespace {

using DeclaredDims = std::vector<DeclaredDim>;

Value& find_value(const Values& values, const std::string& name, std::string_view role) {
  std::vector<std::string> names;
  for (Value* value : values) {
    if (value->name == name) return *value;
    names.push_back(value->name);
  }
  const std::string all = escape_controls(join(names, ", "));
  if (name.empty()) {
    Values choices = values;
    std::erase_if(choices, [](const Value* value) { return value->is_input() && value->initializer; });
    if (choices.size() == 1) return *choices[0];
    throw Error(lathe::format("the model has {} {}s, so one must be named", choices.size(), role), {},
                "put one of these and a colon in front: " + all);
  }
  throw Error(lathe::format("the model has no {} {}", role, quote(name)), {},
              suggest(name, names, lathe::format("its {}s are {}", role, all)));
}

DeclaredDim parse_dim(std::string_view word, const std::string& whole) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  word.remove_suffix(word.size() - (word.find_last_not_of(' ') + 1));
  int64_t number = 0;
  const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (word == "?" || word == "-1") return {};
  // Other tools write `x=1,3`, which must not pass for a size named `x=1`.
  if (word.contains('=')) {
    throw Error(lathe::format("{} is not a shape", quote(whole)), "it has an equals sign",
                "put a colon between the input's name and its shape, as in x:1,3,224,224");
  }
  if (fault == std::errc::invalid_argument && !word.empty()) return {std::string(word)};
  if (fault != std::errc() || end != word.data() + word.size() || number < 0 || number > kInputSizeBounds.high) {
    throw Error(lathe::format("{} is not a shape", quote(whole)),
                lathe::format("{} is neither a size nor a name", quote(word)),
                "write it as 1,3,224,224 or batch,3,height,width");
  }
  return {number};
}

DeclaredDims parse_shape(const std::string& text) {
  std::string_view rest = text;
  if (rest.starts_with('[') || rest.starts_with('(')) {
    if (!rest.ends_with(rest.front() == '[' ? ']' : ')'))
      fail("{} is not a shape: its bracket is not closed", quote(text));
    rest = rest.substr(1, rest.size() - 2);
  }
  const bool is_crossed = rest.find_first_not_of("0123456789x?- ") == std::string_view::npos && rest != "x";
  DeclaredDims dims;
  for (size_t start = 0; !rest.empty() && start <= rest.size();) {
    const std::string_view word = rest.substr(start, rest.find(is_crossed ? 'x' : ',', start) - start);
    dims.push_back(parse_dim(word, text));
    start += word.size() + 1;
  }
  if (std::ssize(dims) > kMaxRank) fail("a shape cannot have more than {} axes", kMaxRank);
  return dims;
}

Type& tensor_type(Annotation& annotation, const Value& value) {
  if (!annotation.type || annotation.type->kind != ValueKind::Tensor)
    fail("{} is not declared as a tensor", quote(value.name));
  return *annotation.type;
}

GivenShape set_shape(Value& input, const std::string& text) {
  Type& type = tensor_type(input.annotation, input);
  DeclaredDims dims = parse_shape(text);
  if (type.shape && type.shape->size() != dims.size()) {
    throw Error(lathe::format("the shape {} does not fit the input {}", quote(text), quote(input.name)),
                lathe::format("the input is {}", believe(type, input.name)),
                lathe::format("give {} sizes", type.shape->size()));
  }
  GivenShape given{&input, type};
  type.shape = std::move(dims);
  return given;
}

// What the file says of other values was true of the old input shapes.
void forget_declared_sizes(Graph& graph) {
  const auto forget = [](Annotation& annotation) {
    if (!annotation.type || !annotation.type->shape) return;
    for (DeclaredDim& dim : *annotation.type->shape) dim.size = {};
  };
  std::ranges::for_each(graph.output_annotations, forget);
  for (Value* value : values_of(graph)) {
    if (!value->is_input() || graph.owner()) forget(value->annotation);
  }
  for (const Node& node : graph) {
    for (Graph* subgraph : node.def ? node.subgraphs() : std::vector<Graph*>()) forget_declared_sizes(*subgraph);
  }
}

// From the layout that the value has to the one that is asked for. Permutes the declared shape.
Ints change_layout(Type& type, const Value& value, std::string layout) {
  std::ranges::transform(layout, layout.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool is_first = layout.starts_with("nc");
  if (layout.size() < 3 || layout[0] != 'n' || is_first == (layout.back() == 'c')) {
    throw Error(lathe::format("{} is not a layout", quote(layout)), {},
                "use nchw or nhwc, or ncw, nwc, ncdhw or ndhwc for other ranks");
  }
  if (type.shape && type.shape->size() != layout.size()) {
    fail("the layout {} does not fit {}, which is {}", layout, quote(value.name), believe(type, value.name));
  }
  Ints perm = axes::labels_up_to(std::ssize(layout));
  std::rotate(perm.begin() + 1, is_first ? perm.end() - 1 : perm.begin() + 2, perm.end());
  if (type.shape) type.shape = permuted(*type.shape, perm);
  return perm;
}

Value& add_transpose(Model& model, const Ints& perm, Node& before, std::string name) {
  Node& node = model.graph->add_node({.op_type = "Transpose", .attributes = {{"perm", perm}}}, {}, &before);
  return node.add_output(std::move(name));
}

void connect(Model& model, Value& transposed, Value& source) {
  transposed.producer()->set_input(0, &source);
  bind_ops(*transposed.producer(), model.opsets);
  if (!transposed.producer()->def) fail("cannot change a layout in a model of opset {}", transposed.producer()->opset);
}

}  // namespace

void change_interface(Model& model, const InterfaceChanges& changes) {
  cut_model(model, changes.inputs, changes.outputs);
  Graph& graph = *model.graph;
  Names names(model);
  std::vector<GivenShape> given;
  given.reserve(changes.input_shapes.size());
  for (const auto& [name, shape] : changes.input_shapes) {
    given.push_back(set_shape(find_value(graph.inputs(), name, "input"), shape));
    assume_equal_dims(model, *given.back().input->annotation.type);
  }
  if (changes.assume_equal_dims) assume_equal_dims(model);
  if (!given.empty()) {
    forget_declared_sizes(graph);
    check_given_shapes(model, given);
  }

  for (const auto& [name, layout] : changes.input_layouts) {
    Value& input = find_value(graph.inputs(), name, "input");
    if (input.is_output() || input.initializer)
      fail("cannot change the layout of {}, which is an output too or has a default", quote(input.name));
    const Ints perm = change_layout(tensor_type(input.annotation, input), input, layout);
    Value& as_before = add_transpose(model, inverse(perm), graph.returns().next(), names.fresh(input.name));
    input.replace_uses_with(as_before);
    connect(model, as_before, input);
  }
  for (const auto& [name, layout] : changes.output_layouts) {
    Value& output = find_value(graph.outputs(), name, "output");
    if (output.is_input() || output.kept || std::ranges::count(graph.outputs(), &output) > 1) {
      fail("cannot change the layout of {}, which is an input too, is listed twice or is to be kept",
           quote(output.name));
    }
    const auto index = static_cast<size_t>(std::ranges::find(graph.outputs(), &output) - graph.outputs().begin());
    const Ints perm = change_layout(tensor_type(graph.output_annotations[index], output), output, layout);
    Value& moved = add_transpose(model, perm, graph.returns(), std::exchange(output.name, names.fresh(output.name)));
    graph.returns().set_input(index, &moved);
    connect(model, moved, output);
  }
}

}  // namespace lathe
