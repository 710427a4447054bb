// Runs in a 16-bit float what safely can, and leaves the rest in float32.
//
//   before:  h = MatMul(x, w)       after:  h = MatMul(Cast(x), w as float16)
//            y = Exp(h)                     y = Exp(Cast(h))
//
// It rounds, so it runs only when asked. Where a Cast meets another, it is left to `simplify-casts`.
#include "ops/registry.h"
#include "passes/precision/options.h"
#include "passes/precision/place.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

using namespace precision;

constexpr std::string_view kName = "mix-precision";

void require_casts(const Model& model, DataType type) {
  const int64_t opset = find_opset(model.opsets, "").value_or(0);
  const Schema* cast = find_schema("", "Cast", opset);
  if (cast && find_op("", "Cast", opset) && cast->input(0).allows(type)) return;
  throw Error(lathe::format("cannot convert the model to {}", type),
              lathe::format("its opset, {}, has no Cast to that type that we know", opset), "upgrade it with --opset");
}

void explain(const Placement& placement, const PrecisionOptions& options, Rewriter& rw) {
  for (const auto& [node, reason] : placement.wide) {
    if (options.explain) options.explain({node->output() ? node->output()->name : "", qualified_op(*node), reason});
    rw.attempt(kName, *node, [&] { return rw.decline("{}", reason); });
  }
}

void run(const PrecisionOptions& options, Rewriter& rw) {
  if (options.type == DataType::Undefined) return;
  Model& model = rw.model();
  Graph& graph = *model.graph;
  // A model without standard ops has nothing that could convert.
  if (find_opset(model.opsets, "") || options.converts_interface) require_casts(model, options.type);
  const Measurements measured =
      options.samples ? calibrate(model, options.samples(graph), options.type) : Measurements();
  if (options.converts_interface) retype_interface(kName, options.type, rw);

  const Placement placement = place_precision(graph, Holds(graph, options.type, measured));
  explain(placement, options, rw);
  if (!placement.nodes.empty()) rw.attempt(kName, graph.returns(), [&] { return retype(placement.nodes, rw); });
  for (const Port& port : placement.ports) {
    rw.attempt(kName, graph.returns(), [&] { return retype_port(port, options.type, rw); });
  }
}

}  // namespace

Pass mix_precision(const PrecisionOptions& options) {
  return {.name = std::string(kName),
          .summary = "With --precision, runs in 16 bits what safely can",
          .run = [options](Rewriter& rw) { run(options, rw); }};
}

}  // namespace lathe
