#include "passes/retype.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "tensor/lazy_cast.h"

namespace lathe {
namespace {

// The standard's names for the type of an output. `value` is a tensor of that type.
std::string_view type_attribute(const Node& node) {
  for (const std::string_view name : std::array{"to", "dtype", "output_dtype", "output_datatype"}) {
    if (const AttributeSpec* spec = node.schema->attribute(name); spec && spec->kind == AttributeKind::Int) return name;
  }
  const AttributeSpec* value = node.schema->attribute("value");
  const bool has_tensor = node.get<Tensor>("value") || node.attributes.empty();
  return value && value->kind == AttributeKind::Tensor && has_tensor ? value->name : "";
}

Attribute typed_attribute(const Node& node, std::string_view name, DataType type) {
  if (name != "value") return {std::string(name), static_cast<int64_t>(type)};
  const auto* value = node.get<Tensor>(name);
  return {"value", value ? lazy_cast(*value, type) : Tensor::zeros(type, {1})};
}

class Rebuild {
 public:
  explicit Rebuild(Rewriter& rw) : rw_(rw) {}

  // `changes` are those of one node.
  void add(std::span<const Retyping> changes) {
    Node& node = *changes[0].node;
    Values inputs = node.inputs();
    Attributes attributes;
    for (const TypeGroup& group : type_groups(node)) {
      const auto change = std::ranges::find_if(changes, [&](const Retyping& c) {
        return c.group.inputs == group.inputs && c.group.outputs == group.outputs;
      });
      const DataType type = change == changes.end() ? group.type : change->type;
      if (change != changes.end()) {
        for (const uint32_t i : change->via_old_type) inputs[i] = &as(*inputs[i], group.type);
      }
      for (const uint32_t i : group.inputs) inputs[i] = &as(*inputs[i], type);
      // Also if the type stays, since without the attribute it may follow that of an input.
      if (!group.attribute.empty()) attributes.push_back(typed_attribute(node, group.attribute, type));
    }
    rw_.insert_before(node);
    Node& successor = rw_.remake(node, std::move(inputs), std::move(attributes));
    rw_.succeed(node, successor);
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (node.output(i)) successors_[node.output(i)] = successor.output(i);
    }
    nodes_.push_back(&node);
  }

  Outcome finish() {
    const std::unordered_set<const Node*> going(nodes_.begin(), nodes_.end());
    const auto stays = [&](Use use) { return !going.contains(use.node); };
    // Every Cast is made before the first edit, since making one may fail.
    std::vector<std::pair<Value*, Value*>> border;
    Values inner;
    for (const Node* node : nodes_) {
      for (Value* output : node->outputs()) {
        if (!output) continue;
        if (std::ranges::any_of(output->uses(), stays)) {
          border.emplace_back(output, &as(*output, output->dtype()));
        } else {
          inner.push_back(output);
        }
      }
    }
    for (const auto& [old, equal] : border) LATHE_ASSERT(rw_.replace(*old, *equal) == Outcome::Rewritten);
    std::for_each(nodes_.rbegin(), nodes_.rend(), [&](Node* node) { (void)rw_.erase(*node); });
    for (Value* old : inner) successors_[old]->name = std::exchange(old->name, {});
    return Outcome::Rewritten;
  }

 private:
  Value& as(Value& old, DataType type) {
    const auto successor = successors_.find(&old);
    Value& value = successor == successors_.end() ? old : *successor->second;
    if (value.dtype() == type) return value;
    Value*& converted = converted_[{value.id(), type}];
    if (converted) return *converted;
    // Right where the value arises, so that readers in any subgraph see it.
    rw_.insert_before(value.producer() ? value.producer()->next() : *value.graph().begin());
    converted = converts_in_place(value)
                    ? &rw_.constant(lazy_cast(value.abstract.constant, type), lathe::format("{}_{}", old.name, type))
                    : &make_cast(value, type, rw_);
    return *converted;
  }

  Rewriter& rw_;
  std::vector<Node*> nodes_;
  std::unordered_map<const Value*, Value*> successors_;
  std::map<std::pair<uint32_t, DataType>, Value*> converted_;
};

}  // namespace

std::vector<TypeGroup> type_groups(const Node& node) {
  const auto is_typed = [](const Value* value) {
    return !value || (value->abstract.is_tensor() && value->dtype() != DataType::Undefined);
  };
  if (!node.def || is_kept(node) || !node.subgraphs().empty() || !std::ranges::all_of(node.inputs(), is_typed) ||
      !std::ranges::all_of(node.outputs(), is_typed)) {
    return {};
  }
  std::vector<TypeGroup> groups;
  std::vector<int8_t> variables;
  const auto group_of = [&](const Parameter& parameter, const Value& value) -> TypeGroup& {
    const auto found = std::ranges::find(variables, parameter.variable);
    if (parameter.variable >= 0 && found != variables.end()) return groups[found - variables.begin()];
    variables.push_back(parameter.variable);
    return groups.emplace_back(TypeGroup{.type = value.dtype(), .types = parameter.types});
  };
  for (uint32_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i)) group_of(node.schema->input(i), *node.input(i)).inputs.push_back(i);
  }
  for (uint32_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) group_of(node.schema->output(i), *node.output(i)).outputs.push_back(i);
  }
  for (TypeGroup& group : groups) {
    if (!group.inputs.empty()) continue;
    if (group.outputs[0] == 0) group.attribute = type_attribute(node);
    if (group.attribute.empty()) group.types = 1U << static_cast<unsigned>(group.type);
  }
  return groups;
}

Value& make_cast(Value& value, DataType type, Rewriter& rw) {
  return rw.make("Cast", {&value}, {{"to", static_cast<int64_t>(type)}});
}

bool converts_in_place(const Value& value) {
  return value.abstract.constant && (value.is_constant() || value.produced_by("Constant"));
}

Outcome retype(std::span<const Retyping> changes, Rewriter& rw) {
  if (changes.empty()) return rw.decline("no node changes its type");
  Rebuild rebuild(rw);
  for (auto first = changes.begin(); first != changes.end();) {
    const auto last = std::find_if(first, changes.end(), [&](const Retyping& c) { return c.node != first->node; });
    rebuild.add({first, last});
    first = last;
  }
  return rebuild.finish();
}

}  // namespace lathe
