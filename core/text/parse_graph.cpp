#include "text/parse_graph.h"

#include <algorithm>
#include <type_traits>
#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "text/parse_literal.h"
#include "text/syntax.h"

namespace lathe {
namespace {

struct Declaration {
  Annotation annotation;
  std::string name;
};

AttributeKind list_kind(AttributeKind item) {
  if (item == AttributeKind::Type) return AttributeKind::Types;
  // The other lists are numbered like their items, from `Floats` on.
  return static_cast<AttributeKind>(static_cast<int>(item) + static_cast<int>(AttributeKind::Floats) - 1);
}

class GraphParser {
 public:
  GraphParser(Scanner& in, GraphBuilder& builder, int depth = 0) : in_(in), builder_(builder), depth_(depth) {}

  void graph() {
    builder_.graph().name = in_.name("the name of a graph");
    if (in_.accept('(')) in_.items_until(')', [this] { input(); });
    outputs([this](Declaration output) { builder_.add_output(std::move(output.name), std::move(output.annotation)); });
    body();
  }

  void function(Function& function) {
    function.name = in_.name("the name of a function");
    function.attributes = attributes(/*allows_bare_names=*/true);
    in_.expect("(");
    in_.items_until(')', [this] {
      Declaration input = declaration();
      builder_.add_input(std::move(input.name), std::move(input.annotation));
    });
    // In a file, the types of a function's outputs are value_info.
    outputs([this](Declaration output) {
      builder_.add_output(output.name);
      if (output.annotation.type) builder_.add_value_info(std::move(output.name), std::move(output.annotation));
    });
    body();
  }

 private:
  Declaration declaration() {
    Declaration result;
    const size_t start = in_.position();
    if (at_type(in_)) result.annotation.type = parse_type(in_);
    result.name = in_.name("the name of a value");
    if (!result.annotation.type && (in_.peek() == '[' || in_.at_name())) {
      in_.rewind(start);
      parse_type(in_);  // Throws: a shape or a second name shows that the first word was meant as a type.
    }
    return result;
  }

  bool accept_initializer(const Declaration& declared) {
    if (!in_.accept('=')) return false;
    builder_.add_initializer(declared.name, parse_elements(in_, declared.annotation.type.value_or(Type{})));
    return true;
  }

  void input() {
    Declaration declared = declaration();
    accept_initializer(declared);
    builder_.add_input(std::move(declared.name), std::move(declared.annotation));
  }

  template <class Add>
  void outputs(const Add& add) {
    in_.expect("=>");
    in_.expect("(");
    in_.items_until(')', [&] { add(declaration()); });
  }

  void body() {
    if (in_.accept('<')) {
      in_.items_until('>', [this] {
        Declaration declared = declaration();
        if (!accept_initializer(declared))
          builder_.add_value_info(std::move(declared.name), std::move(declared.annotation));
      });
    }
    in_.expect("{");
    while (!in_.accept('}')) node();
  }

  // A place before a comma may be empty, for an omitted value.
  std::vector<std::string> names() {
    std::vector<std::string> result;
    while (in_.at_name() || in_.peek() == ',') {
      result.push_back(in_.at_name() ? in_.name("a name") : "");
      if (!in_.accept(',')) break;
    }
    return result;
  }

  void node() {
    std::string name;
    if (in_.accept('[')) {
      if (in_.at_name()) name = in_.name("the name of a node");
      in_.expect("]");
    }
    std::vector<std::string> results = names();
    if (results.empty() && in_.peek() != '=') in_.unexpected(R"(a node or "}")");
    in_.expect("=");
    Operation operation = op_name();
    operation.attributes = attributes();
    in_.expect("(");
    std::vector<std::string> operands = names();
    if (in_.at_number())
      in_.unexpected("the name of a value", "make the number an initializer or a Constant, and name that");
    in_.expect(")");
    if (operation.attributes.empty()) operation.attributes = attributes();
    builder_.add_node(std::move(operation), operands, std::move(results)).name = std::move(name);
  }

  Operation op_name() {
    Operation operation{.op_type = std::string(in_.identifier("the name of an op"))};
    while (in_.accept('.')) {
      operation.domain += (operation.domain.empty() ? "" : ".") + operation.op_type;
      operation.op_type = in_.identifier("the name of an op");
    }
    operation.domain = standard_domain_as_empty(operation.domain);
    if (in_.accept(':')) operation.overload = in_.identifier("the name of an overload");
    return operation;
  }

  Attributes attributes(bool allows_bare_names = false) {
    Attributes result;
    if (!in_.accept('<')) return result;
    std::unordered_set<std::string> seen;
    in_.items_until('>', [&] {
      const size_t start = in_.position();
      Attribute& attribute = result.emplace_back(in_.name("the name of an attribute"));
      if (!seen.insert(attribute.name).second) {
        in_.raise(start, Error("the attribute " + quote(attribute.name) + " is given twice",
                               "an attribute has one value", "remove one of them"));
      }
      if (!allows_bare_names || in_.peek() == ':' || in_.peek() == '=') define(attribute);
    });
    return result;
  }

  void define(Attribute& attribute) {
    AttributeKind kind = in_.accept(':') ? declared_kind() : AttributeKind::Undefined;
    in_.expect("=");
    if (in_.accept('@')) {
      attribute.reference = in_.name("the name of a function's attribute");
      attribute.value = blank_value(kind);
      return;
    }
    attribute.value = blank_value(kind == AttributeKind::Undefined ? apparent_kind() : kind);
    std::visit([this](auto& value) { this->read(value); }, attribute.value);
  }

  AttributeKind declared_kind() {
    const auto index = std::ranges::find(kAttributeKindNames, in_.peek_identifier()) - kAttributeKindNames.begin();
    if (index == std::ssize(kAttributeKindNames)) {
      in_.unexpected("the kind of an attribute", "write int, float, string, tensor, graph, ints, floats or strings");
    }
    in_.identifier("the kind of an attribute");
    return static_cast<AttributeKind>(index);
  }

  // The kind of the value that comes next. A list has that of its first item.
  AttributeKind apparent_kind() {
    const size_t start = in_.position();
    const bool is_list = in_.accept('[');
    if (is_list && in_.peek() == ']') in_.unexpected("an item", "give an empty list its kind, as in axes: ints = []");
    const AttributeKind kind = item_kind();
    in_.rewind(start);
    return is_list ? list_kind(kind) : kind;
  }

  AttributeKind item_kind() {
    if (in_.at_number()) return in_.at_float() ? AttributeKind::Float : AttributeKind::Int;
    if (at_type(in_)) {
      parse_type(in_);
      return in_.peek() == '{' || in_.peek() == '=' || in_.at_name() ? AttributeKind::Tensor : AttributeKind::Type;
    }
    const size_t start = in_.position();
    const bool is_quoted = in_.peek() == '"';
    if (in_.at_name()) {
      in_.name("a name");
      if (in_.peek() == '(' || in_.peek() == '=') return AttributeKind::Graph;
      if (is_quoted) return AttributeKind::String;
    }
    in_.rewind(start);
    in_.unexpected("the value of an attribute", R"(write a value such as 1, 0.5, "text", [1, 2] or float[2] {1, 2})");
  }

  static void read(std::monostate& /*nothing*/) {}
  void read(float& number) { number = in_.number<float>(); }
  void read(int64_t& number) { number = in_.number<int64_t>(); }
  void read(std::string& text) { text = in_.string(); }
  void read(Type& type) { type = parse_type(in_); }

  void read(SparseTensor& /*tensor*/) {
    in_.raise(in_.position(),
              Error("cannot read a sparse tensor", "the syntax has no form for it", "write it as a dense tensor"));
  }

  void read(Tensor& tensor) {
    const Type type = parse_type(in_);
    if (in_.at_name()) in_.name("the name of a tensor");
    in_.accept('=');
    tensor = parse_elements(in_, type);
  }

  void read(Graph*& subgraph) {
    check_nesting(in_, depth_ + 1, "subgraphs");
    GraphBuilder& inner = builder_.add_subgraph();
    GraphParser(in_, inner, depth_ + 1).graph();
    subgraph = &inner.graph();
  }

  template <class T>
  void read(std::vector<T>& items) {
    in_.expect("[");
    in_.items_until(']', [&] {
      if (std::is_integral_v<T> && in_.at_float())
        in_.unexpected("an integer", "start a list of floats with a float, as in [1.0, 2.5]");
      read(items.emplace_back());
    });
  }

  Scanner& in_;
  GraphBuilder& builder_;
  int depth_;
};

}  // namespace

void parse_main_graph(Scanner& in, Graph& graph, int64_t ir_version) {
  GraphBuilder builder(graph);
  GraphParser(in, builder).graph();
  builder.finish(ir_version);
}

void parse_function(Scanner& in, Function& function, int64_t ir_version) {
  GraphBuilder builder(*function.body);
  GraphParser(in, builder).function(function);
  builder.finish(ir_version);
}

}  // namespace lathe
