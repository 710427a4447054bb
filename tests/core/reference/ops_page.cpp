#include <map>

#include "ops/registry.h"
#include "reference/pages.h"
#include "runtime/lower/lowering.h"

namespace lathe {
namespace {

constexpr std::string_view kIntroduction = R"(# Ops

The ops that Graphlathe knows, and what it can do with each. It infers the [shapes](../shapes.md) of all of them. Any
other op [passes through untouched](../promises.md).

| Column | Says |
| --- | --- |
| Opsets | The opsets of its domain at which the op is known |
| Kernel | `plain` if the op can be folded and run, and `tuned` if the [executor](../executor.md) also has a fast path |
| Layout | `free` if a [Transpose](../transposes.md) can pass through its newest version |
| 16 bits | In [mixed precision](../precision.md), whether it `gains` speed or is `sensitive` and needs a proven range |

This page is [generated](../writing-docs.md#the-references) from the op records.
)";

struct KnownOp {
  int first = 0;
  int last = 0;
  const OpDef* newest = nullptr;
};

// By domain, then by name.
std::map<std::string_view, std::map<std::string_view, KnownOp>> known_ops() {
  std::map<std::string_view, std::map<std::string_view, KnownOp>> domains;
  for (const Schema& schema : all_schemas()) {
    for (int opset = 1; opset <= newest_opset(schema.domain); ++opset) {
      const OpDef* def = find_op(schema.domain, schema.name, opset);
      if (!def) continue;
      KnownOp& op = domains[schema.domain][schema.name];
      op = {op.newest ? op.first : opset, opset, def};
    }
  }
  return domains;
}

std::string_view kernel(const OpDef& def) {
  if (plan::find_tuned_op(def.domain, def.name)) return "tuned";
  return def.kernel ? "plain" : "none";
}

std::string_view precision(const OpDef& def) {
  if (def.precision == Precision::Follows) return "";
  return def.precision == Precision::Gains ? "gains" : "sensitive";
}

std::string row(const KnownOp& op) {
  const OpDef& def = *op.newest;
  const std::string opsets =
      op.first == op.last ? std::to_string(op.last) : lathe::format("{} to {}", op.first, op.last);
  const std::string_view layout = def.axes || def.elementwise ? "free" : "";
  return lathe::format("| {} | {} | {} | {} | {} |\n", def.name, opsets, kernel(def), layout, precision(def));
}

}  // namespace

std::string ops_page() {
  std::string text(kIntroduction);
  for (const auto& [domain, ops] : known_ops()) {
    text += lathe::format("\n## {}\n\n", domain.empty() ? "ai.onnx" : domain);
    text += "| Op | Opsets | Kernel | Layout | 16 bits |\n| --- | --- | --- | --- | --- |\n";
    for (const auto& [name, op] : ops) text += row(op);
  }
  return text;
}

}  // namespace lathe
