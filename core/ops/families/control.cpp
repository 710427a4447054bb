// If and Loop: ops that decide whether, and how often, a subgraph runs.
#include <algorithm>
#include <array>
#include <limits>

#include "ir/graph.h"
#include "ops/loop_body.h"
#include "ops/operands.h"
#include "ops/scan_output.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

int64_t scalar_value(const Datum& datum, std::string_view what) {
  if (datum.kind != Datum::Kind::Tensor || datum.tensor.count() != 1) fail("{} must have exactly one element", what);
  return to_integers(datum.tensor)[0];
}

void infer_if(Inference& call) {
  const auto is_true = decide_equal(only_element(call.input(0)), 1);
  const auto infer_branch = [&](std::string_view name, bool runs) {
    require_arity(call.op.graph(name), 0, call.outputs.size());
    return call.host.infer_graph(call.op.graph(name), {}, runs);
  };
  const std::vector<Abstract> if_true = infer_branch("then_branch", is_true == true);
  const std::vector<Abstract> if_false = infer_branch("else_branch", is_true == false);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    call.set_output(i, !is_true ? join(if_true[i], if_false[i]) : *is_true ? if_true[i] : if_false[i]);
  }
}

void run_if(Evaluation& call) {
  const bool is_true = scalar_value(*call.inputs[0], "the condition") != 0;
  std::ranges::move(call.host.run_graph(call.op.graph(is_true ? "then_branch" : "else_branch"), {}),
                    call.outputs.begin());
}

// The trip number and the condition come before the carried values.
constexpr size_t kFirstCarried = 2;

size_t carried_count(size_t input_count, size_t output_count) {
  const size_t count = std::max(input_count, kFirstCarried) - kFirstCarried;
  if (count > output_count) fail("a Loop that carries {} values cannot have {} outputs", count, output_count);
  return count;
}

// ONNX Runtime gives the trip number and the condition as vectors to a body that declares them so.
Ints control_dims(const Operation& op, size_t index) {
  const auto& type = op.graph("body").inputs()[index]->annotation.type;
  return type && type->shape && !type->shape->empty() ? Ints{1} : Ints{};
}

// As in ONNX Runtime, the body's condition ends the loop even if the node has no condition of its own.
Dim trip_count(const Inference& call, const Abstract& goes_on) {
  const Dim starts = call.has_input(1) ? only_element(call.input(1)) : 1;
  Dim limit = maximum(only_element(call.input(0)), 0);
  if (starts == 0 || limit == 0) return 0;
  if (starts == 1 && limit.is_known() && limit.bounds().low < kMaxSize && only_element(goes_on) == 1) return limit;
  const bool runs = starts == 1 && (!call.has_input(0) || limit.bounds().low > 0);
  return call.host.fresh_size({runs ? 1 : 0, std::min(limit.bounds().high, kMaxSize)});
}

void infer_loop(Inference& call) {
  const size_t carried = carried_count(call.inputs.size(), call.outputs.size());
  LoopBody body(call, kFirstCarried + carried, 1 + call.outputs.size());
  // A trip that runs has a number below the limit, and was entered with a true condition.
  const int64_t most_trips = std::clamp<int64_t>(only_element(call.input(0)).bounds().high, 1, kMaxSize);
  const Dim trip = call.host.fresh_size({0, most_trips - 1});
  std::vector<Abstract> inputs{Abstract::of(DataType::Int64, control_dims(call.op, 0), {trip}),
                               Abstract::of(DataType::Bool, control_dims(call.op, 1), {1})};
  for (size_t i = 0; i < carried; ++i) inputs.push_back(call.input(kFirstCarried + i));
  const std::vector<Abstract> outputs = body.infer_trips(std::move(inputs), kFirstCarried, 1, carried);
  const Dim trips = trip_count(call, outputs[0]);
  for (size_t i = 0; i < carried; ++i) call.set_output(i, body.carried_after(i, trips));
  for (size_t i = carried; i < call.outputs.size(); ++i) {
    Shape shape = outputs[1 + i].shape;
    // Without a trip, ONNX Runtime makes 0 of every size that is not a number.
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      if (Dim& size = (*shape)[axis]; !size.is_constant() && size != trips) size = size * minimum(trips, 1);
    }
    call.set_output(i, Abstract::tensor(outputs[1 + i].dtype, with_new_axis(std::move(shape), 0, trips)));
  }
}

void run_loop(Evaluation& call) {
  const Graph& body = call.op.graph("body");
  const size_t carried = carried_count(call.inputs.size(), call.outputs.size());
  const int64_t limit =
      call.has_input(0) ? scalar_value(*call.inputs[0], "the trip count") : std::numeric_limits<int64_t>::max();
  bool goes_on = !call.has_input(1) || scalar_value(*call.inputs[1], "the condition") != 0;
  const Tensor entered = Tensor::scalar(true).reshaped(control_dims(call.op, 1));
  for (size_t i = 0; i < carried; ++i) call.outputs[i] = *call.inputs[kFirstCarried + i];
  std::vector<ScanOutput> scanned(call.outputs.size() - carried);
  for (int64_t trip = 0; trip < limit && goes_on; ++trip) {
    std::vector<Datum> inputs{Tensor::scalar(trip).reshaped(control_dims(call.op, 0)), entered};
    std::ranges::move(call.outputs.first(carried), std::back_inserter(inputs));
    std::vector<Datum> outputs = call.host.run_graph(body, std::move(inputs));
    goes_on = scalar_value(outputs[0], "the body's condition") != 0;
    std::ranges::move(std::span(outputs).subspan(1, carried), call.outputs.begin());
    for (size_t i = 0; i < scanned.size(); ++i) scanned[i].add(outputs[1 + carried + i]);
  }
  for (size_t i = 0; i < scanned.size(); ++i) call.outputs[carried + i] = scanned[i].stacked(body, 1 + carried + i);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "If", .infer = infer_if, .kernel = run_if},
    {.name = "Loop", .infer = infer_loop, .kernel = run_loop},
});

}  // namespace

OpFamily control_ops() { return kOps; }

}  // namespace lathe
