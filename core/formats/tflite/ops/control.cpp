// Ops that run subgraphs, and the variables that a subgraph initializes.
#include <array>
#include <utility>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

Values inputs_from(Operator& op, size_t first) {
  Values inputs;
  for (size_t i = first; i < op.input_count(); ++i) inputs.push_back(op.stored(i));
  return inputs;
}

Values call(Operator& op, int64_t subgraph, ImportGraph& g, const Values& inputs, size_t output_count) {
  Values outputs = op.translator.translate(subgraph, g, inputs);
  if (outputs.size() != output_count)
    fail("subgraph {} has {} outputs, not {}", subgraph, outputs.size(), output_count);
  return outputs;
}

void set_all(Operator& op, const Values& results) {
  for (size_t i = 0; i < results.size(); ++i) op.set(results[i], i);
}

// Its subgraph spells the op out in builtin ones.
void composite(Operator& op) {
  set_all(op, call(op, callees(op.info)[0], op.g, inputs_from(op, 0), op.output_count()));
}

// The branches read their arguments from the graph around them.
void branch(Operator& op) {
  Value* condition = op.stored(0);
  const Values arguments = inputs_from(op, 1);
  const Ints subgraphs = callees(op.info);
  Attributes branches{{"then_branch"}, {"else_branch"}};
  for (const size_t i : {0, 1}) {
    ImportGraph& body = op.g.subgraph(branches[i].name);
    for (Value* result : call(op, subgraphs[i], body, arguments, op.output_count())) {
      body.output(result, op.translator.import.reserve("result"));
    }
    branches[i].value = &body.graph();
  }
  set_all(op, op.g.op_with_outputs(op.output_count(), "If", {condition}, branches));
}

// It is declared without a shape, which may change from trip to trip. The translation relies on the declared rank, and
// on the sizes that the file calls fixed and that the loop starts with.
Value* carried_input(Operator& op, ImportGraph& body, const TensorInfo& tensor, const Value& first) {
  Value* value = body.input(op.translator.import.reserve(short_name(tensor)), first.dtype(), std::nullopt);
  if (first.abstract.rank() != std::ssize(tensor.signature)) return value;
  Dims& sizes = value->abstract.shape.emplace(tensor.signature.size());
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if ((*first.shape())[axis] == tensor.signature[axis]) sizes[axis] = tensor.signature[axis];
  }
  return value;
}

// The condition is computed before the Loop and at the end of each trip. What the body passes on unchanged, such as a
// weight, is not carried, and so stays a constant.
void loop(Operator& op) {
  ImportGraph& g = op.g;
  Import& import = op.translator.import;
  const int64_t test = callees(op.info)[0], trip = callees(op.info)[1];
  const Subgraph& source = op.translator.file.subgraph(trip);
  Values state = inputs_from(op, 0);
  if (source.inputs.size() != state.size() || source.outputs.size() != state.size() ||
      op.output_count() != state.size()) {
    fail("its body does not take and give its {} values", state.size());
  }
  Values loop_inputs{nullptr, as_scalar(g, call(op, test, g, state, 1)[0])};

  ImportGraph& body = g.subgraph("body");
  body.input(import.reserve("trip"), DataType::Int64, Ints());
  body.input(import.reserve("goes_on"), DataType::Bool, Ints());
  std::vector<size_t> carried;
  Values arguments = state;
  for (size_t i = 0; i < state.size(); ++i) {
    if (source.outputs[i] == source.inputs[i]) continue;
    carried.push_back(i);
    loop_inputs.push_back(state[i]);
    arguments[i] = carried_input(op, body, source.tensors[source.inputs[i]], *state[i]);
  }
  if (carried.empty()) fail("its body changes nothing");
  const Values results = call(op, trip, body, arguments, state.size());
  body.output(as_scalar(body, call(op, test, body, results, 1)[0]), import.reserve("goes_on"));
  for (const size_t i : carried) body.output(results[i], import.reserve("next"));

  const Values last = g.op_with_outputs(carried.size(), "Loop", loop_inputs, {{"body", &body.graph()}});
  for (size_t i = 0; i < carried.size(); ++i) state[carried[i]] = last[i];
  set_all(op, state);
}

// ---- Variables. One that keeps its first value is that value, and so is its handle. ----

void call_once(Operator& op) {
  const bool was_initializing = std::exchange(op.translator.is_initializing, true);
  call(op, callees(op.info)[0], op.g, {}, 0);
  op.translator.is_initializing = was_initializing;
}

void variable_handle(Operator& op) {
  const std::string name = op.options.text(0) + "/" + op.options.text(1);
  op.output_binding() = {.value = op.translator.variables[name], .variable = name};
}

void assign_variable(Operator& op) {
  const std::string& name = op.input_binding(0).variable;
  if (!op.translator.is_initializing || name.empty() || &op.g != &op.translator.import.graph()) {
    throw Error("the model changes a variable as it runs", "an ONNX model keeps nothing from one run to the next",
                "export the model with its state as inputs and outputs");
  }
  op.input_binding(0).value = op.translator.variables[name] = op.stored(1);
}

void read_variable(Operator& op) {
  if (!op.input_binding(0).value) fail("the variable has not been initialized");
  op.set(op.stored(0));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"ASSIGN_VARIABLE", assign_variable},
    {"CALL_ONCE", call_once},
    {"IF", branch},
    {"READ_VARIABLE", read_variable},
    {"STABLEHLO_COMPOSITE", composite},
    {"VAR_HANDLE", variable_handle},
    {"WHILE", loop},
});

}  // namespace

RuleFamily control_ops() { return {"Control flow and variables", kRules}; }

Ints callees(const OperatorInfo& info) {
  if (info.name == "IF" || info.name == "WHILE") return {info.options.integer(0), info.options.integer(1)};
  if (info.name == "CALL_ONCE") return {info.options.integer(0)};
  if (info.name == "STABLEHLO_COMPOSITE") return {info.options.integer(1)};
  return {};
}

}  // namespace lathe::tflite
