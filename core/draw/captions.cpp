#include "draw/captions.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "draw/text.h"
#include "support/format.h"
#include "tensor/convert.h"
#include "text/print_literal.h"

namespace lathe::draw {
namespace {

constexpr size_t kMaxRows = 6;
constexpr size_t kMaxRowText = 28;
constexpr size_t kMaxFloatsText = 16;
constexpr size_t kMaxRowLabel = 14;
constexpr size_t kMaxCaption = 44;

struct InputNames {
  std::string_view op;
  int since;
  std::string_view names;  // With spaces between them.
};

#include "draw/input_names.inc"

// An attribute that is worth a row, unless all of its numbers are `plain`.
struct Telling {
  std::string_view name;
  std::optional<int64_t> plain;
};

constexpr auto kTelling = std::to_array<Telling>({
    {"perm"},
    {"to"},
    {"axis"},
    {"axes"},
    {"equation"},
    {"kernel_shape"},
    {"strides", 1},
    {"dilations", 1},
    {"pads", 0},
    {"group", 1},
    {"transA", 0},
    {"transB", 0},
});

bool is_telling(const Node& node, const Attribute& attribute) {
  const auto found = std::ranges::find(kTelling, attribute.name, &Telling::name);
  if (found == kTelling.end()) return false;
  // The shape of a convolution's weight says the same.
  if (attribute.name == "kernel_shape" && family_of(node) == Family::Product) return false;
  if (const auto* number = std::get_if<int64_t>(&attribute.value)) {
    const AttributeSpec* spec = node.schema ? node.schema->attribute(attribute.name) : nullptr;
    return *number != found->plain && !(spec && spec->has_default && spec->number == static_cast<double>(*number));
  }
  const auto* numbers = std::get_if<Ints>(&attribute.value);
  return !numbers || std::ranges::any_of(*numbers, [&](int64_t number) { return number != found->plain; });
}

std::string list_text(size_t count, size_t most, const std::function<std::string(size_t)>& item) {
  std::string text = "[";
  for (size_t i = 0; i < std::min(count, most); ++i) text.append(i > 0 ? ", " : "").append(item(i));
  return text + (count > most ? ", …]" : "]");
}

std::string number_text(double number, int digits) { return lathe::format("{:.{}g}", number, digits); }

std::string integer_text(int64_t number, Detail detail) {
  const bool is_extreme = number == Bounds{}.high || number <= -Bounds{}.high;
  if (is_extreme && detail.names_extremes) return number > 0 ? "max" : "min";
  return std::to_string(number);
}

std::string dim_text(const Dim& dim) { return dim.is_resolved() ? to_string(dim) : "?"; }

std::string shape_text(const Dims& dims) {
  std::string text;
  for (const Dim& dim : dims) {
    std::string size = dim_text(dim);
    const bool is_expression = dim.is_resolved() && !dim.is_constant() && !dim.as_symbol();
    if (is_expression) std::erase(size, ' ');
    if (is_expression && dims.size() > 1) size = "(" + size + ")";
    text.append(text.empty() ? "" : "×").append(size);
  }
  return text;
}

std::string constant_text(const Value& value) {
  const Abstract& known = value.abstract;
  const auto contents =
      known.rank().value_or(2) <= 1 || known.count() == 1 ? contents_text(known, kBrief) : std::nullopt;
  if (contents && contents->size() <= (is_float(known.dtype) ? kMaxFloatsText : kMaxRowText)) return *contents;
  const std::string caption = edge_caption(broaden(known), known.dtype != DataType::Float);
  return caption.empty() ? value.name : "‹" + caption + "›";
}

std::string graph_text(const Graph& graph) {
  return lathe::format("a graph of {} {}", graph.size(), graph.size() == 1 ? "node" : "nodes");
}

}  // namespace

bool is_shown_inside(const Value& value) {
  const Node* producer = value.producer();
  if (producer) return producer->op_type == "Constant" && producer->domain.empty();
  return value.initializer || value.sparse_initializer;
}

std::vector<Row> rows_of(const Node& node) {
  std::vector<Row> rows;
  size_t left_out = 0;
  const auto add = [&](std::string_view label, const std::function<std::string()>& text) {
    if (rows.size() < kMaxRows) {
      rows.push_back({shorten(label, kMaxRowLabel), shorten(text(), kMaxRowText)});
    } else {
      ++left_out;
    }
  };
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input || !is_shown_inside(*input)) continue;
    const std::string role = input_role(node, i);
    add(role.empty() ? input->name : role, [&] { return constant_text(*input); });
  }
  // As a normalization's weights are.
  const auto is_like_first = [&](const Row& row) { return row.text == rows[0].text; };
  if (rows.size() > 2 && left_out == 0 && rows[0].text.starts_with("‹") && std::ranges::all_of(rows, is_like_first))
    rows = {{lathe::format("{} weights", rows.size()), rows[0].text}};
  for (const Attribute& attribute : node.attributes) {
    if (!is_telling(node, attribute)) continue;
    add(attribute.name == "kernel_shape" ? "kernel" : attribute.name,
        [&] { return attribute_text(node, attribute, kBrief); });
  }
  if (left_out > 0) rows.back() = {lathe::format("{} more", left_out + 1), ""};
  return rows;
}

std::string edge_caption(const Abstract& value, bool with_type) {
  if (value.kind == ValueKind::Unknown) return "";
  if (!value.is_tensor()) return shorten(to_string(value), kMaxCaption);
  if (!is_float(value.dtype) && value.rank().value_or(2) <= 1) {
    const auto contents = contents_text(value, kBrief);
    if (contents && contents->find_first_not_of("[?, ]") != std::string::npos)
      return shorten("= " + *contents, kMaxCaption);
  }
  const std::string shape = value.shape ? shape_text(*value.shape) : "";
  if (value.dtype == DataType::Undefined || (!with_type && !shape.empty())) return shorten(shape, kMaxCaption);
  return shorten(std::string(to_string(value.dtype)) + (shape.empty() ? "" : " ") + shape, kMaxCaption);
}

std::string input_role(const Node& node, size_t index) {
  if (node.callee) {
    const Values& inputs = node.callee->body->inputs();
    return index < inputs.size() ? inputs[index]->name : "";
  }
  if (!node.def && !node.domain.empty()) return "";
  const std::string op = node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
  std::string_view names;
  for (const InputNames& version : std::ranges::equal_range(kInputNames, op, {}, &InputNames::op)) {
    if (names.empty() || version.since <= node.opset) names = version.names;
  }
  size_t position = 0;
  for (; position < index && names.contains(' '); ++position) names.remove_prefix(names.find(' ') + 1);
  const std::string name(names.substr(0, names.find(' ')));
  // A star marks the last parameter as one that takes any number.
  if (name.ends_with('*')) return lathe::format("{}[{}]", name.substr(0, name.size() - 1), index - position);
  return position == index ? name : "";
}

std::optional<std::string> contents_text(const Abstract& value, Detail detail) {
  const size_t most = detail.items;
  const auto spell = [&](size_t count, const std::function<std::string(size_t)>& item) {
    return value.rank() == 0 ? item(0) : list_text(count, most, item);
  };
  if (value.symbolic && value.symbolic->size() <= most)
    return spell(value.symbolic->size(), [&](size_t i) { return dim_text((*value.symbolic)[i]); });
  if (!value.constant || std::cmp_greater(value.constant.count(), most) || is_complex(value.dtype)) return std::nullopt;

  const Tensor tensor = value.constant.loaded();
  const auto count = static_cast<size_t>(tensor.count());
  if (value.dtype == DataType::String) return spell(count, [&](size_t i) { return quote(tensor.strings()[i]); });
  if (is_float(value.dtype)) {
    const std::vector<double> numbers = to_doubles(tensor);
    return spell(count, [&](size_t i) { return number_text(numbers[i], detail.digits); });
  }
  const Ints numbers = to_integers(tensor);
  return spell(count, [&](size_t i) -> std::string {
    if (value.dtype == DataType::Bool) return numbers[i] != 0 ? "true" : "false";
    if (value.dtype == DataType::Uint64) return std::to_string(static_cast<uint64_t>(numbers[i]));
    return integer_text(numbers[i], detail);
  });
}

std::string attribute_text(const Node& node, const Attribute& attribute, Detail detail) {
  const size_t most = detail.items;
  if (!attribute.reference.empty()) return "@" + attribute.reference;
  const AttributeValue& value = attribute.value;
  if (const auto* number = std::get_if<int64_t>(&value)) {
    const bool is_type = node.domain.empty() && (attribute.name == "to" || attribute.name.ends_with("dtype"));
    const auto type = is_type ? data_type_from_number(*number) : std::nullopt;
    return type ? std::string(to_string(*type)) : std::to_string(*number);
  }
  if (const auto* number = std::get_if<float>(&value)) return number_text(*number, detail.digits);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* graph = std::get_if<Graph*>(&value)) return graph_text(**graph);
  if (const auto* type = std::get_if<Type>(&value)) return print_type(*type).value_or("a type");
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    const auto contents = contents_text(Abstract::of(*tensor), detail);
    return to_string(*tensor) + (contents ? " " + *contents : "");
  }
  if (const auto* list = std::get_if<Ints>(&value))
    return list_text(list->size(), most, [&](size_t i) { return integer_text((*list)[i], detail); });
  if (const auto* list = std::get_if<std::vector<float>>(&value))
    return list_text(list->size(), most, [&](size_t i) { return number_text((*list)[i], detail.digits); });
  if (const auto* list = std::get_if<std::vector<std::string>>(&value))
    return list_text(list->size(), most, [&](size_t i) { return quote((*list)[i]); });
  if (const auto* list = std::get_if<std::vector<Tensor>>(&value))
    return list_text(list->size(), most, [&](size_t i) { return to_string((*list)[i]); });
  if (const auto* list = std::get_if<std::vector<Graph*>>(&value))
    return list_text(list->size(), most, [&](size_t i) { return graph_text(*(*list)[i]); });
  if (const auto* sparse = std::get_if<SparseTensor>(&value))
    return lathe::format("sparse_tensor({}{})", sparse->values.dtype(), sparse->dims);
  if (attribute.kind() == AttributeKind::SparseTensors) return "sparse tensors";
  return attribute.kind() == AttributeKind::Types ? "types" : "";
}

}  // namespace lathe::draw
