#include "runtime/compare/tolerance.h"

#include <algorithm>
#include <set>

#include "ops/op.h"

namespace lathe {
namespace {

constexpr OutputTolerance kQuantizedTolerance{.relative_error = 1e-2, .max_noise = 0.25};

OutputTolerance get_type_tolerance(DataType dtype) {
  switch (dtype) {
    case DataType::Double:
    case DataType::Complex128: return {.underflow = 0x1p-1022};
    case DataType::Float:
    case DataType::Complex64: return {1e-4, 1e-2, 0x1p-126};
    case DataType::Float16: return {2e-3, 0.1, 0x1p-23, dtype};
    case DataType::Bfloat16: return {1.6e-2, 0.25, 0x1p-126, dtype};
    default: return is_float(dtype) ? kQuantizedTolerance : OutputTolerance();
  }
}

void widen_tolerance(OutputTolerance& tolerance, const OutputTolerance& other) {
  tolerance.relative_error = std::max(tolerance.relative_error, other.relative_error);
  tolerance.max_noise = std::max(tolerance.max_noise, other.max_noise);
  tolerance.underflow = std::max(tolerance.underflow, other.underflow);
  tolerance.half_type = std::max(tolerance.half_type, other.half_type);
}

bool is_quantizing(const Node& node) {
  return node.def && (node.op_type.ends_with("QuantizeLinear") || node.op_type.starts_with("QLinear") ||
                      node.op_type.starts_with("DynamicQuantize") || node.op_type == "QGemm");
}

bool reads_only_type_or_shape(const Node& node, size_t index) {
  return node.is("Shape") || node.is("Size") || (node.is("CastLike") && index == 1);
}

class ToleranceAnalysis {
 public:
  ToleranceAnalysis(const Model& model, const RoundingModel& rounding)
      : rounding_(rounding), states_(model.arena->value_count()) {
    // An input is exact in its own type, but not once it is converted to the allowed one.
    for (const Value* input : model.graph->inputs()) {
      const DataType compute_type = rounding.get_compute_type(input->dtype());
      if (compute_type != input->dtype()) states_[input->id()].tolerance = get_type_tolerance(compute_type);
    }
    visit_graph(*model.graph);
  }

  const OutputTolerance& get_tolerance(const Value& value) const { return states_[value.id()].tolerance; }

 private:
  struct State {
    OutputTolerance tolerance;
    bool is_constant = false;
  };

  void visit_graph(const Graph& graph) {
    if (!visited_graphs_.insert(&graph).second) return;
    for (const Value* value : graph.initializers()) states_[value->id()].is_constant = !value->is_input();
    for (const Node& node : graph) visit_node(node);
  }

  void visit_node(const Node& node) {
    OutputTolerance inherited;
    bool is_constant = node.def && !node.def->is_random && node.subgraphs().empty();
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (node.input(i) && !states_[node.input(i)->id()].is_constant) is_constant = false;
      if (!node.input(i) || reads_only_type_or_shape(node, i)) continue;
      const OutputTolerance& tolerance = get_tolerance(*node.input(i));
      // A condition changes at a tie, but passes no rounding error on.
      const bool is_condition = node.input(i)->dtype() == DataType::Bool;
      widen_tolerance(inherited, is_condition ? OutputTolerance{.max_noise = tolerance.max_noise} : tolerance);
    }
    const auto inherit_from_body = [&](const Graph& body) {
      visit_graph(body);
      for (const Value* output : body.outputs()) widen_tolerance(inherited, get_tolerance(*output));
    };
    for (const Graph* subgraph : node.subgraphs()) inherit_from_body(*subgraph);
    if (node.callee) inherit_from_body(*node.callee->body);
    if (is_quantizing(node) && !is_constant) widen_tolerance(inherited, kQuantizedTolerance);
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      State& state = states_[output->id()] = {inherited, is_constant};
      if (is_constant && !output->is_output()) continue;
      const DataType dtype = output->abstract.inner ? output->abstract.element().dtype : output->dtype();
      widen_tolerance(state.tolerance, get_type_tolerance(rounding_.get_compute_type(dtype)));
      state.tolerance.is_quantized_integer = is_integer(dtype) && produces_quantized_integer(node, *output);
    }
  }

  bool produces_quantized_integer(const Node& node, const Value& output) const {
    const auto is_quantized = [&](const Value* value) { return value && get_tolerance(*value).is_quantized_integer; };
    if (node.is("If")) {
      return std::ranges::all_of(node.subgraphs(), [&](const Graph* branch) {
        return is_quantized(branch->returns().input(output.output_index()));
      });
    }
    if (is_quantizing(node)) return output.output_index() == 0;
    if (node.is("MaxPool") || node.is("Relu") || node.is("Clip") || (node.def && node.def->only_reshapes))
      return output.output_index() == 0 && is_quantized(node.input(0));
    if (!node.def || node.def->moves.empty()) return false;
    bool has_quantized_input = false;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Value* input = node.input(i);
      if (!input || !node.def->moves.contains(i) || states_[input->id()].is_constant) continue;
      if (!is_quantized(input)) return false;
      has_quantized_input = true;
    }
    return has_quantized_input;
  }

  const RoundingModel& rounding_;
  std::vector<State> states_;  // By value id.
  std::set<const Graph*> visited_graphs_;
};

}  // namespace

std::vector<OutputTolerance> compute_tolerances(const Model& model, const RoundingModel& rounding) {
  const ToleranceAnalysis analysis(model, rounding);
  std::vector<OutputTolerance> tolerances;
  for (const Value* output : model.graph->outputs()) {
    OutputTolerance& tolerance = tolerances.emplace_back(analysis.get_tolerance(*output));
    // An input or an initializer that is returned directly has no producer to give it a tolerance.
    if (!output->producer()) widen_tolerance(tolerance, get_type_tolerance(rounding.get_compute_type(output->dtype())));
  }
  return tolerances;
}

}  // namespace lathe
