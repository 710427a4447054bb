#include "ops/registry.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "ops/host_op.h"

namespace lathe {

#define LATHE_FAMILY(name) OpFamily name();
#include "ops/families.inc"
#undef LATHE_FAMILY

namespace {

std::vector<OpFamily> families() {
  return {
#define LATHE_FAMILY(name) name(),
#include "ops/families.inc"
#undef LATHE_FAMILY
  };
}

struct Versions {
  std::vector<const Schema*> schemas;
  std::vector<const OpDef*> records;
};

// By name alone: few names are in more than one domain.
const Versions* versions_of(std::string_view name) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Versions> by_name;
    for (const Schema& schema : all_schemas()) by_name[schema.name].schemas.push_back(&schema);
    for (const OpFamily family : families()) {
      for (const OpDef& def : family) by_name[def.name].records.push_back(&def);
    }
    return by_name;
  }();
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

template <class T>
const T* newest_until(const std::vector<const T*>& versions, std::string_view domain, int64_t opset) {
  const T* best = nullptr;
  for (const T* version : versions) {
    if (version->domain == domain && version->since <= opset && (!best || version->since > best->since)) best = version;
  }
  return best;
}

bool fits(std::span<const Parameter> parameters, const Values& values) {
  const bool is_variadic = !parameters.empty() && parameters.back().presence == Presence::Variadic;
  if (values.size() > parameters.size() && !is_variadic) return false;
  for (size_t i = 0; i < std::max(values.size(), parameters.size()); ++i) {
    const Presence presence = parameters[std::min(i, parameters.size() - 1)].presence;
    const bool is_given = i < values.size() && values[i];
    // An empty variadic list is left to the op's inference rule, but it may have no holes.
    if (!is_given && (presence == Presence::Required || (presence == Presence::Variadic && i < values.size()))) {
      return false;
    }
  }
  return true;
}

bool fits(const Schema& schema, const Node& node) {
  const auto is_declared = [&](const Attribute& attribute) {
    const AttributeSpec* spec = schema.attribute(attribute.name);
    return spec && spec->kind == attribute.kind() && attribute.reference.empty();
  };
  const auto is_satisfied = [&](const AttributeSpec& spec) { return !spec.required || node.has(spec.name); };
  const bool lacks_inputs =
      node.inputs().empty() && !schema.inputs.empty() && schema.inputs[0].presence == Presence::Variadic;
  return !lacks_inputs && !node.outputs().empty() && fits(schema.inputs, node.inputs()) &&
         fits(schema.outputs, node.outputs()) && std::ranges::all_of(node.attributes, is_declared) &&
         std::ranges::all_of(schema.attributes, is_satisfied);
}

// How deep the calls from `function` go. `depths` holds 0 for the functions that are being visited.
int call_depth(const Function& function, std::map<const Function*, int>& depths, int level) {
  const auto [entry, is_new] = depths.try_emplace(&function, 0);
  if (!is_new && entry->second == 0) {
    throw Error(lathe::format("the function {} calls itself", quote(function.name)), "ONNX forbids recursion",
                "write the repetition as a Loop");
  }
  if (is_new && level <= kMaxNesting) {
    int deepest = 0;
    for_each_node(*function.body, [&](const Node& node) {
      if (node.callee) deepest = std::max(deepest, call_depth(*node.callee, depths, level + 1));
    });
    entry->second = deepest + 1;
  }
  if (level + entry->second > kMaxNesting) fail("function calls are nested more than {} deep", kMaxNesting);
  return entry->second;
}

}  // namespace

const Schema* find_schema(std::string_view domain, std::string_view name, int64_t opset) {
  const Versions* versions = versions_of(name);
  if (!versions || opset > newest_opset(domain) || (domain.empty() && opset < kOldestOpset)) return nullptr;
  const Schema* schema = newest_until(versions->schemas, domain, opset);
  // A version without outputs marks where the op was withdrawn.
  return schema && !schema->outputs.empty() ? schema : nullptr;
}

const OpDef* find_op(std::string_view domain, std::string_view name, int64_t opset) {
  return find_schema(domain, name, opset) ? newest_until(versions_of(name)->records, domain, opset) : nullptr;
}

std::string suggest_op(std::string_view typed) {
  std::vector<std::string> known;
  for (const Schema& schema : all_schemas()) {
    if (schema.domain.empty()) known.emplace_back(schema.name);
  }
  return suggest(typed, known, "write an op of another domain as domain.Name");
}

void bind_ops(Node& node, const Opsets& opsets) {
  // ONNX Runtime gives a domain that opset_import omits its newest version.
  const int64_t opset = find_opset(opsets, node.domain).value_or(node.domain.empty() ? 0 : newest_opset(node.domain));
  node.opset = static_cast<int>(std::clamp<int64_t>(opset, 0, 1 << 20));
  if (is_host_op(node)) return;  // A copy of such a node, as from a function's body, brings its record along.
  node.schema = node.callee ? nullptr : find_schema(node.domain, node.op_type, opset);
  node.def = node.schema && fits(*node.schema, node) ? find_op(node.domain, node.op_type, opset) : nullptr;
}

void bind_ops(Model& model) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions;
  for (const auto& function : model.functions) {
    if (!functions.try_emplace({function->domain, function->name, function->overload}, function.get()).second) {
      fail("the function {} is defined twice", quote(function->name));
    }
  }
  const auto bind_graph = [&](const Graph& root, const Opsets& opsets) {
    for_each_node(root, [&](Node& node) {
      const auto found = functions.find({node.domain, node.op_type, node.overload});
      node.callee = found == functions.end() ? nullptr : found->second;
      bind_ops(node, opsets);
    });
  };
  bind_graph(*model.graph, model.opsets);
  for (const auto& function : model.functions) bind_graph(*function->body, function->opsets);
  std::map<const Function*, int> depths;
  for (const auto& function : model.functions) call_depth(*function, depths, 0);
}

Operation make_operation(std::string_view op_type, Attributes attributes, int opset) {
  Operation op{.op_type = std::string(op_type),
               .attributes = std::move(attributes),
               .opset = opset,
               .schema = find_schema("", op_type, opset),
               .def = find_op("", op_type, opset)};
  LATHE_ASSERT(op.def);
  return op;
}

}  // namespace lathe
