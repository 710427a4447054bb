#include "rule_call.h"

#include "data.h"
#include "outcome.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using emscripten::val;

RuleCall* current = nullptr;

val sizes_of(const std::optional<Dims>& dims) {
  if (!dims) return val::undefined();
  return array_of(*dims, [](const Dim& dim) {
    if (dim.is_constant()) return val(static_cast<double>(dim.value()));
    return dim.is_resolved() ? val(to_string(dim)) : val::null();
  });
}

val contents_of(const Value& value, bool as_doubles) {
  const Tensor& tensor = value.abstract.constant;
  if (!tensor) return val::undefined();
  return to_value(as_doubles ? cast(tensor.loaded(), DataType::Double) : tensor);
}

Attributes with_defaults(const Node& node) {
  Attributes attributes = node.attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return !attribute.reference.empty(); });
  if (!node.def) return attributes;
  for (const AttributeSpec& spec : node.schema->attributes) {
    if (!spec.has_default || node.has(spec.name)) continue;
    Attribute& attribute = attributes.emplace_back(std::string(spec.name));
    if (spec.kind == AttributeKind::Int) attribute.value = node.integer(spec.name);
    if (spec.kind == AttributeKind::Float) attribute.value = node.number(spec.name);
    if (spec.kind == AttributeKind::String) attribute.value = std::string(spec.text);
  }
  return attributes;
}

std::string text(const val& given) { return given.as<std::string>(); }

std::string name_hint(const val& given) { return text(given).empty() ? "const" : text(given); }

}  // namespace

RuleCall::RuleCall(const Match& match, PatternReader& patterns, Rewriter* rw)
    : match_(match), patterns_(patterns), rw_(rw) {
  if (rw) edit_.emplace(match, *rw);
  current = this;
}

RuleCall::~RuleCall() { current = nullptr; }

val RuleCall::id_of(Value* value) {
  if (!value) return val::null();
  values_.emplace(value->id(), value);
  return val(value->id());
}

val RuleCall::id_of(Node* node) {
  if (!node) return val::null();
  nodes_.emplace(node->id(), node);
  return val(node->id());
}

val RuleCall::ids_of(const Values& values) {
  return array_of(values, [this](Value* value) { return id_of(value); });
}

val RuleCall::bindings() {
  return array_of(match_.bindings, [this](const Match::Binding& binding) {
    const val bound = binding.value ? id_of(binding.value) : ids_of(binding.list);
    return val::array(std::vector{val(std::string(binding.name)), bound});
  });
}

Value& RuleCall::value(const val& id) const { return *values_.at(id.as<uint32_t>()); }

Node& RuleCall::node(const val& id) const { return *nodes_.at(id.as<uint32_t>()); }

Values RuleCall::values(const val& ids) const {
  Values found;
  for (const val& id : emscripten::vecFromJSArray<val>(ids)) found.push_back(id.isNull() ? nullptr : &value(id));
  return found;
}

val RuleCall::describe(Value& value) {
  const Abstract& known = value.abstract;
  const bool is_typed = known.is_tensor() && known.dtype != DataType::Undefined;
  const bool has_elements = is_typed && is_integer(known.dtype) && (known.constant || known.symbolic);
  val facts = val::object();
  facts.set("name", value.name);
  facts.set("type", to_string(known));
  facts.set("dtype", is_typed ? val(std::string(to_string(known.dtype))) : val::undefined());
  facts.set("shape", sizes_of(known.shape));
  facts.set("elements", sizes_of(has_elements ? known.elements() : std::nullopt));
  facts.set("isConstant", static_cast<bool>(known.constant));
  facts.set("isInput", value.is_input());
  facts.set("isOutput", value.is_output());
  facts.set("hasSoleUse", has_sole_use(value));
  facts.set("producer", id_of(value.producer()));
  return facts;
}

val RuleCall::describe(Node& node) {
  val facts = val::object();
  facts.set("name", node.name);
  facts.set("op", qualified_op(node));
  facts.set("inputs", ids_of(node.inputs()));
  facts.set("outputs", ids_of(node.outputs()));
  return facts;
}

val RuleCall::query(const std::string& name, const val& request) {
  if (name == "value") return describe(value(request[1]));
  if (name == "node") return describe(node(request[1]));
  if (name == "attributes") return to_entries(with_defaults(node(request[1])));
  if (name == "tensor") return contents_of(value(request[1]), request[2].isTrue());
  if (name == "sameShape") return val(same_shape(value(request[1]).shape(), value(request[2]).shape()));
  if (name == "survives") return val(holds_every_value(type_from(request[2]), type_from(request[1])));
  if (name != "readers") return edit(name, request);
  std::vector<Node*> readers;
  for (const Use use : value(request[1]).uses()) {
    if (!use.node->is_return()) readers.push_back(use.node);
  }
  return array_of(readers, [this](Node* reader) { return id_of(reader); });
}

val RuleCall::edit(const std::string& name, const val& request) {
  LATHE_ASSERT(edit_);
  if (name == "opset") return val(rw_->opset());
  if (name == "supports") return val(rw_->supports(text(request[1]), type_from(request[2])));
  if (name == "constant") return id_of(&rw_->constant(constant_from(request[1]), name_hint(request[2])));
  if (name == "weight") return id_of(&rw_->weight(constant_from(request[1]), name_hint(request[2])));
  if (name == "list") return id_of(&rw_->constant(Tensor::list(integers_from(request[1]))));
  if (name == "build") return id_of(&edit_->build(patterns_.read(request[1])));
  if (name == "make" || name == "makeWithList") {
    const std::string op = text(request[1]);
    const Values inputs = values(request[2]);
    const Attributes attributes = attributes_from(request[3], op);
    if (name == "make") return id_of(&edit_->make(op, inputs, attributes, request[4].as<uint32_t>()));
    return id_of(&edit_->make_with_list(op, inputs, text(request[4]), integers_from(request[5]), attributes));
  }
  if (name == "remake") {
    const Node& like = node(request[1]);
    return id_of(&edit_->remake(like, values(request[2]), attributes_from(request[3], qualified_op(like))));
  }
  if (name == "replace") {
    edit_->replace(value(request[1]), value(request[2]));
  } else {
    LATHE_ASSERT(name == "erase");
    edit_->erase(node(request[1]));
  }
  return val::undefined();
}

val RuleCall::answer(const val& request) {
  return guarded([&] {
    LATHE_ASSERT(current);
    const std::string name = text(request[0]);
    try {
      return current->query(name, request);
    } catch (const std::exception& thrown) {
      const auto* error = dynamic_cast<const Error*>(&thrown);
      // Reading contents leaves no trace, and is not played back.
      if (!current->first_error_ && name != "tensor") current->first_error_ = error ? *error : Error(thrown.what());
      throw;
    }
  });
}

Outcome RuleCall::apply() {
  if (first_error_) throw Error(*first_error_);
  return edit_.value().apply();
}

}  // namespace lathe
