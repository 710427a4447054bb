#include "api/target_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ops/registry.h"
#include "passes/target/table.h"

namespace lathe {
namespace {

using Strings = std::vector<std::string>;

[[noreturn]] void refuse(const std::string& place, const std::string& fault, std::string remedy = {}) {
  throw Error("the target's table is malformed", place + " " + fault,
              remedy.empty() ? "see the manual's page on targets" : std::move(remedy));
}

void require_object(const Json& json, const Strings& keys, const std::string& place) {
  if (!json.is_object()) refuse(place, "must be an object");
  for (const auto& [key, value] : json.items()) {
    if (!std::ranges::contains(keys, key))
      refuse(place, "has the key " + quote(key), suggest(key, keys, "its keys are " + join(keys, ", ")));
  }
}

uint32_t read_types(const Json& names, const std::string& place) {
  if (!names.is_array() || !std::ranges::all_of(names, &Json::is_string)) refuse(place, "must list types as strings");
  uint32_t types = 0;
  for (const std::string name : names) {
    const DataType type = data_type_from_name(name).value_or(DataType::Undefined);
    if (type == DataType::Undefined)
      refuse(place, "has the type " + quote(name), "use ONNX's names, such as float, float16, double, int32 and bool");
    types |= type_bit(type);
  }
  return types;
}

TargetKernel read_kernel(const Json& json, const std::string& place) {
  require_object(json, {"since", "until", "types", "inputs", "outputs"}, place);
  TargetKernel kernel;
  for (const auto& [key, value] : json.items()) {
    if (key == "types") {
      kernel.types = read_types(value, place);
    } else if (key == "since" || key == "until") {
      if (!value.is_number_unsigned()) refuse(place, "must have a whole number for " + quote(key));
      (key == "since" ? kernel.since : kernel.until) = value.get<int64_t>();
    } else {
      if (!value.is_array()) refuse(place, "must have an array for " + quote(key));
      for (uint32_t i = 0; i < value.size(); ++i) {
        if (!value[i].is_null()) kernel.limits.push_back({key == "outputs", i, read_types(value[i], place)});
      }
    }
  }
  if (kernel.until < kernel.since) refuse(place, "ends before it starts");
  return kernel;
}

// Ops of other domains may be listed although we do not know them; a misspelt standard one would go unnoticed.
void require_op(const std::string& op) {
  if (op == "*" || op.contains('.')) return;
  if (std::ranges::contains(all_schemas(), op, &Schema::name)) return;
  refuse(quote(op), "is no standard op", suggest_op(op));
}

Target named(const std::string& name) {
  if (std::optional<Target> target = shipped_target(name)) return *std::move(target);
  const Strings names(kShippedTargets.begin(), kShippedTargets.end());
  throw Error(lathe::format("there is no target {}", quote(name)), {},
              suggest(name, names, "give one of " + join(names, ", ") + ", or a table"));
}

Target read_table(const Json& table) {
  require_object(table, {"extends", "hostSizes", "ops"}, "the table");
  const Json base = table.value("extends", Json());
  if (!base.is_null() && !base.is_string()) refuse(R"("extends")", "must name a shipped target");
  Target target = base.is_null() ? Target() : named(base.get<std::string>());
  const Json host_sizes = table.value("hostSizes", Json(target.host_sizes));
  if (!host_sizes.is_boolean()) refuse(R"("hostSizes")", "must be true or false");
  target.host_sizes = host_sizes.get<bool>();
  const Json ops = table.value("ops", Json());
  if (!ops.is_object()) refuse(R"("ops")", "must be an object");
  for (const auto& [op, kernels] : ops.items()) {
    require_op(op);
    if (!kernels.is_array()) refuse(quote(op), "must have an array of kernels");
    std::vector<TargetKernel>& entry = target.ops[op] = {};
    for (const Json& kernel : kernels) entry.push_back(read_kernel(kernel, "a kernel of " + quote(op)));
  }
  return target;
}

}  // namespace

std::shared_ptr<const Target> read_target(const Json& option) {
  return std::make_shared<const Target>(option.is_string() ? named(option.get<std::string>()) : read_table(option));
}

}  // namespace lathe
