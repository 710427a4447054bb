#include "text/printer.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <set>
#include <type_traits>
#include <utility>

#include "ir/builder.h"
#include "support/error.h"
#include "text/print_literal.h"
#include "text/scanner.h"
#include "text/syntax.h"

namespace lathe {
namespace {

using Texts = std::vector<std::string>;

// A log shows tensors and lists up to this many elements.
constexpr int64_t kLongestInLog = 8;
// The same for a node's inputs and outputs. A node is logged each time that one of them changes, so the size of its
// text must be bounded.
constexpr size_t kMaxNamesInLog = 16;

[[noreturn]] void refuse(const std::string& what, std::string cause) {
  throw Error("cannot write " + what + " as text", std::move(cause), "write a binary .onnx file instead");
}

std::string in_angles(const Texts& items) { return items.empty() ? "" : " <" + join(items, ", ") + ">"; }

std::string with_underscores(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !is_identifier(std::string{'_', c}); }, '_');
  return name;
}

void collect_dim_names(const Type& type, std::set<std::string>& names) {
  for (const Type& inner : type.inner) collect_dim_names(inner, names);
  if (!type.shape) return;
  for (const DeclaredDim& dim : *type.shape) {
    if (const auto* name = std::get_if<std::string>(&dim.size)) names.insert(*name);
  }
}

// A user may declare equal names to mean equal sizes, so different names get different spellings.
DimSpellings spell_input_dims(const Graph& graph) {
  std::set<std::string> names;
  for (const Value* input : graph.inputs()) {
    if (input->annotation.type) collect_dim_names(*input->annotation.type, names);
  }
  std::set<std::string> taken = names;
  DimSpellings spellings;
  for (const std::string& name : names) {
    if (is_identifier(name)) continue;
    std::string spelling = with_underscores(name);
    if (!is_identifier(spelling)) spelling.insert(0, "_");
    while (!taken.insert(spelling).second) spelling += "_" + std::to_string(spellings.size());
    spellings[name] = spelling;
  }
  return spellings;
}

// ONNX's parser knows an attribute for a graph by its first word: not quoted, no type, and not starting as a number.
std::string subgraph_name(std::string name) {
  name = with_underscores(std::move(name));
  if (name.empty()) return "graph";
  const bool is_misread = print_name(name) != name || is_float_word(name.substr(0, name.find('_')));
  return is_misread ? "graph_" + name : name;
}

bool is_dotted_identifier(std::string_view text) {
  for (size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
    if (!is_identifier(text.substr(0, dot))) return false;
    text.remove_prefix(dot + 1);
  }
  return is_identifier(text);
}

class Printer {
 public:
  enum class Purpose : uint8_t { File, Log };

  explicit Printer(Purpose purpose, const DimSpellings* spellings = nullptr)
      : is_log_(purpose == Purpose::Log), spellings_(spellings) {}

  std::string node(const Node& node) {
    const std::string op = node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
    require(is_identifier(node.op_type) && is_dotted_identifier(op), "op", op);
    require(node.overload.empty() || is_identifier(node.overload), "overload", node.overload);
    std::string text = node.name.empty() ? "" : "[" + print_name(node.name) + "] ";
    text += print_names(node.outputs()) + (node.outputs().empty() ? "= " : " = ") + op;
    if (!node.overload.empty()) text += ":" + node.overload;
    Texts attributes;
    for (const Attribute& item : node.attributes) {
      require(is_identifier(item.name), "attribute", item.name);
      attributes.push_back(attribute(item));
    }
    return text + in_angles(attributes) + " (" + print_names(node.inputs()) + ")";
  }

  std::string graph(const Graph& graph, const std::string& name, bool lists_constants = false) {
    Texts inputs, declarations;
    for (const Value* input : graph.inputs()) {
      if (!graph.owner() && input->annotation.type && !declared_type(input->annotation)) {
        refuse("the input " + quote(input->name), "the syntax has no word for its type");
      }
      inputs.push_back(has_inline_default(*input) ? print_initializer(*input)
                                                  : print_declaration(input->annotation, input->name));
    }
    for (const Value* value : graph.initializers()) {
      if (has_inline_default(*value)) continue;
      (lists_constants && !value->is_input() ? inputs : declarations).push_back(print_initializer(*value));
    }
    return name + signature(graph, inputs) + body(graph, std::move(declarations), {});
  }

  std::string function(const Function& function) {
    Texts attributes, inputs, constants;
    for (const Attribute& item : function.attributes) {
      attributes.push_back(item.kind() == AttributeKind::Undefined ? print_name(item.name) : attribute(item, true));
    }
    for (const Value* input : function.body->inputs())
      inputs.push_back(print_declaration(input->annotation, input->name));
    for (const Value* constant : function.body->initializers()) {
      const std::string tensor =
          constant->initializer ? value(constant->initializer) : value(*constant->sparse_initializer);
      constants.push_back(print_name(constant->name) + " = Constant <value = " + tensor + "> ()");
    }
    return print_name(function.name) + in_angles(attributes) + signature(*function.body, inputs) +
           body(*function.body, {}, constants);
  }

 private:
  std::string print_names(const Values& values) const {
    Texts names;
    for (const Value* value : values) {
      if (is_log_ && names.size() == kMaxNamesInLog) return join(names, ", ") + ", ...";
      names.push_back(print_name(value ? value->name : ""));
    }
    return join(names, ", ");
  }

  std::optional<std::string> declared_type(const Annotation& annotation) const {
    return annotation.type ? print_type(*annotation.type, spellings_) : std::nullopt;
  }

  std::string print_declaration(const Annotation& annotation, const std::string& name) const {
    const auto type = declared_type(annotation);
    return type ? *type + " " + print_name(name) : print_name(name);
  }

  std::string print_initializer(const Value& value) const {
    if (!value.initializer) refuse("the initializer " + quote(value.name), "the syntax has no sparse tensors");
    return print_declaration({type_of(value.initializer)}, value.name) + " = " + print_elements(value.initializer);
  }

  // A default stands beside its input only if the input is declared with the default's very shape.
  bool has_inline_default(const Value& value) const {
    return value.is_input() && value.initializer &&
           declared_type(value.annotation) == print_type(type_of(value.initializer));
  }

  void require(bool is_writable, std::string_view what, std::string_view name) const {
    if (is_writable || is_log_) return;
    refuse(lathe::format("the {} {}", what, quote(name)), "the syntax allows only letters, digits and _ in this name");
  }

  std::string newline(int extra_depth = 0) const { return "\n" + std::string(2 * (depth_ + extra_depth), ' '); }

  std::string signature(const Graph& graph, const Texts& inputs) const {
    Texts outputs;
    for (const Value* output : graph.outputs()) {
      outputs.push_back(print_declaration(graph.output_annotations[outputs.size()], output ? output->name : ""));
    }
    return " (" + join(inputs, ", ") + ") => (" + join(outputs, ", ") + ")";
  }

  std::string body(const Graph& graph, Texts declarations, const Texts& first_lines) {
    for (const Node& item : graph) {
      for (const Value* output : item.outputs()) {
        if (output && declared_type(output->annotation))
          declarations.push_back(print_declaration(output->annotation, output->name));
      }
    }
    for (const auto& [outer_value, annotation] : get_preserved_outer_annotations(graph)) {
      if (declared_type(annotation)) declarations.push_back(print_declaration(annotation, outer_value->name));
    }
    std::string text;
    if (declarations.size() == 1) text = newline() + "<" + declarations[0] + ">";
    if (declarations.size() > 1)
      text = newline() + "<" + newline(1) + join(declarations, "," + newline(1)) + newline() + ">";
    text += declarations.empty() ? " {" : newline() + "{";
    ++depth_;
    for (const std::string& line : first_lines) text += newline() + line;
    for (const Node& item : graph) text += newline() + located_node(item);
    --depth_;
    text += newline() + "}";
    return text;
  }

  std::string located_node(const Node& item) {
    try {
      return node(item);
    } catch (Error& error) {
      if (error.node.empty()) error.node = to_string(item);
      throw;
    }
  }

  std::string attribute(const Attribute& attribute, bool shows_kind = false) {
    const std::string text = attribute.reference.empty()
                                 ? std::visit([this](const auto& held) { return this->value(held); }, attribute.value)
                                 : "@" + print_name(attribute.reference);
    const std::string name = is_identifier(attribute.name) ? attribute.name : print_string(attribute.name);
    const std::string_view kind = kAttributeKindNames[static_cast<size_t>(attribute.kind())];
    shows_kind = !kind.empty() && (shows_kind || !attribute.reference.empty() || text == "[]");
    return shows_kind ? lathe::format("{}: {} = {}", name, kind, text) : name + " = " + text;
  }

  std::string unsayable(const std::string& what) const {
    if (!is_log_) refuse(what, "the syntax has no form for it");
    return "...";
  }

  std::string value(std::monostate /*nothing*/) const { return unsayable("an attribute without a value"); }
  std::string value(const SparseTensor& /*tensor*/) const { return unsayable("a sparse tensor"); }
  static std::string value(float number) { return print_float(number); }
  static std::string value(int64_t number) { return std::to_string(number); }
  static std::string value(const std::string& text) { return print_string(text); }

  std::string value(const Type& type) const {
    const auto text = print_type(type, spellings_);
    return text ? *text : unsayable("an incomplete type");
  }

  std::string value(const Tensor& tensor) const {
    return value(type_of(tensor)) + " " +
           (is_log_ && tensor.count() > kLongestInLog ? "{...}" : print_elements(tensor));
  }

  std::string value(const Graph* subgraph) {
    const std::string name = subgraph_name(subgraph->name);
    return is_log_ ? name + " {...}" : graph(*subgraph, name);
  }

  template <class T>
  std::string value(const std::vector<T>& items) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      Texts texts;
      for (const T& item : items) {
        if (is_log_ && std::ssize(texts) == kLongestInLog) return "[" + join(texts, ", ") + ", ...]";
        texts.push_back(value(item));
      }
      return "[" + join(texts, ", ") + "]";
    } else {
      // ONNX's parser reads such a list and drops its items.
      return items.empty() ? "[]" : unsayable("a list of tensors, graphs or types");
    }
  }

  bool is_log_;
  const DimSpellings* spellings_;
  int depth_ = 0;
};

std::string opset_entry(const Opsets& opsets) {
  Texts items;
  for (const Opset& opset : opsets) items.push_back(print_string(opset.domain) + " : " + std::to_string(opset.version));
  return "opset_import: [" + join(items, ", ") + "]";
}

void add_entry(Texts& header, const std::string& key, std::string_view text) {
  if (!text.empty()) header.push_back(key + ": " + print_string(text));
}

std::string model_header(const Model& model) {
  Texts header{"ir_version: " + std::to_string(model.ir_version), opset_entry(model.opsets)};
  add_entry(header, "producer_name", model.producer_name);
  add_entry(header, "producer_version", model.producer_version);
  add_entry(header, "domain", model.domain);
  if (model.model_version != 0) header.push_back("model_version: " + std::to_string(model.model_version));
  add_entry(header, "doc_string", model.doc_string);
  Texts metadata;
  for (const auto& [key, text] : model.metadata) metadata.push_back(print_string(key) + " : " + print_string(text));
  if (!metadata.empty()) header.push_back("metadata_props: [" + join(metadata, ", ") + "]");
  return header.size() > 3 ? "<\n  " + join(header, ",\n  ") + "\n>\n" : "<" + join(header, ", ") + ">\n";
}

std::string function_header(const Function& function) {
  Texts header{"domain: " + print_string(function.domain)};
  add_entry(header, "overload", function.overload);
  header.push_back(opset_entry(function.opsets));
  protozero::pbf_reader extra(function.extra);
  while (extra.next(kFunctionDocField, protozero::pbf_wire_type::length_delimited))
    add_entry(header, "doc_string", extra.get_string());
  return "<" + join(header, ", ") + ">\n";
}

}  // namespace

std::string print_model(const Model& model) {
  const DimSpellings spellings = spell_input_dims(*model.graph);
  Printer printer(Printer::Purpose::File, &spellings);
  std::string text;
  for (const auto& [name, spelling] : spellings)
    text += lathe::format("# The dimension {} is written {}.\n", quote(name), spelling);
  text += model_header(model);
  text += printer.graph(*model.graph, print_name(model.graph->name), model.ir_version < kIrWithConstants);
  for (const auto& function : model.functions)
    text += "\n\n" + function_header(*function) + printer.function(*function);
  if (text.contains('\0')) refuse("a string that holds a zero byte", "ONNX's parser stops there");
  text += '\n';
  return text;
}

std::string print_graph(const Graph& graph) {
  return Printer(Printer::Purpose::File).graph(graph, print_name(graph.name)) + "\n";
}

std::string print_node(const Node& node) { return escape_controls(Printer(Printer::Purpose::Log).node(node)); }

}  // namespace lathe
