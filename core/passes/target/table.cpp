#include "passes/target/table.h"

#include <algorithm>
#include <bit>
#include <span>

#include "ops/host_op.h"
#include "ops/registry.h"
#include "rewrite/pattern.h"

namespace lathe {
namespace {

struct Row {
  std::string_view op;
  uint8_t since;
  uint8_t until;
  std::span<const TypeLimit> limits;
};

// NOLINTBEGIN(*-avoid-c-arrays)
namespace cpu {
#include "passes/target/ort_cpu.inc"
}  // namespace cpu
namespace webgpu {
#include "passes/target/ort_webgpu.inc"
}  // namespace webgpu
// NOLINTEND(*-avoid-c-arrays)

Target unpack(std::span<const Row> rows, bool host_sizes) {
  Target target{.host_sizes = host_sizes};
  for (const auto& [op, since, until, limits] : rows)
    target.ops[std::string(op)].push_back({.since = since, .until = until, .limits = {limits.begin(), limits.end()}});
  return target;
}

bool takes(const TargetKernel& kernel, const Node& node, bool is_output) {
  const Values& values = is_output ? node.outputs() : node.inputs();
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (!values[i] || !values[i]->abstract.is_tensor() || values[i]->dtype() == DataType::Undefined) continue;
    if ((kernel.types_at(*node.schema, is_output, i) & type_bit(values[i]->dtype())) == 0) return false;
  }
  return true;
}

bool computes_sizes(const Node& node) {
  const auto holds_sizes = [](const Value* output) { return !output || output->abstract.symbolic; };
  return node.is("Shape") || node.is("Size") || std::ranges::all_of(node.outputs(), holds_sizes);
}

}  // namespace

uint32_t TargetKernel::types_at(const Schema& schema, bool is_output, uint32_t index) const {
  const auto parameter = [&](bool output, uint32_t i) { return output ? schema.output(i) : schema.input(i); };
  const Parameter here = parameter(is_output, index);
  std::optional<uint32_t> limited;
  for (const TypeLimit& limit : limits) {
    if (limit.is_output ? schema.outputs.empty() : schema.inputs.empty()) continue;
    // A limit holds for every place that must have the same type.
    const bool is_tied = here.variable >= 0 && parameter(limit.is_output, limit.index).variable == here.variable;
    if (is_tied || (limit.is_output == is_output && limit.index == index))
      limited = limited.value_or(kEveryType) & limit.types;
  }
  return limited.value_or(std::has_single_bit(here.types) ? kEveryType : types);
}

std::vector<const TargetKernel*> Target::kernels_for(std::string_view op, int opset) const {
  auto entry = ops.find(op);
  if (entry == ops.end()) entry = ops.find("*");
  if (entry == ops.end()) return {};
  std::vector<const TargetKernel*> kernels;
  for (const TargetKernel& kernel : entry->second) {
    if (kernel.since <= opset && opset <= kernel.until) kernels.push_back(&kernel);
  }
  return kernels;
}

bool Target::judges(const Node& node) const {
  return node.def && !is_host_op(node) && !node.is("Constant") && !(host_sizes && computes_sizes(node));
}

bool Target::accepts(const Node& node) const {
  return std::ranges::any_of(kernels_for(qualified_op(node), node.opset), [&](const TargetKernel* kernel) {
    return takes(*kernel, node, false) && takes(*kernel, node, true);
  });
}

bool Target::casts(DataType from, DataType to, int opset) const {
  const Schema* schema = find_schema("", "Cast", opset);
  if (!schema || !schema->input(0).allows(from) || !schema->output(0).allows(to)) return false;
  return std::ranges::any_of(kernels_for("Cast", opset), [&](const TargetKernel* kernel) {
    return (kernel->types_at(*schema, false, 0) & type_bit(from)) != 0 &&
           (kernel->types_at(*schema, true, 0) & type_bit(to)) != 0;
  });
}

std::optional<Target> shipped_target(std::string_view name) {
  if (name == "ort-cpu") return unpack(cpu::kRows, false);
  if (name == "ort-webgpu") return unpack(webgpu::kRows, true);
  return std::nullopt;
}

}  // namespace lathe
