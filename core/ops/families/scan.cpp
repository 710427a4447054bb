// Scan, which runs a subgraph for each position along an axis. At opset 8 it does so for each member of a batch.
#include <algorithm>
#include <array>

#include "ir/graph.h"
#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/common.h"
#include "ops/loop_body.h"
#include "ops/scan_output.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// How the inputs and outputs divide into states and scanned values, with an axis and a direction for each of those.
struct Layout {
  Layout(const Operation& op, size_t input_count, size_t output_count) {
    const int64_t scanned = op.integer("num_scan_inputs");
    if (scanned < 1 || scanned > static_cast<int64_t>(input_count) || input_count - scanned > output_count) {
      fail("num_scan_inputs cannot be {} with {} inputs and {} outputs", scanned, input_count, output_count);
    }
    states = input_count - scanned;
    const auto one_for_each = [&](std::string_view name, size_t count) {
      Ints values = op.integers(name, Ints(count));
      if (values.size() != count) fail("{} must have {} entries", name, count);
      return values;
    };
    input_axes = one_for_each("scan_input_axes", input_count - states);
    input_directions =
        one_for_each(op.has("directions") ? "directions" : "scan_input_directions", input_count - states);
    output_axes = one_for_each("scan_output_axes", output_count - states);
    output_directions = one_for_each("scan_output_directions", output_count - states);
  }

  size_t states = 0;
  Ints input_axes;
  Ints input_directions;
  Ints output_axes;
  Ints output_directions;
};

std::vector<Abstract> infer_scanned(const Inference& call, std::vector<Abstract> inputs) {
  const Layout layout(call.op, inputs.size(), call.outputs.size());
  LoopBody body(call, inputs.size(), call.outputs.size());
  Dim trips;
  for (size_t i = 0; i < layout.input_axes.size(); ++i) {
    Abstract& input = inputs[layout.states + i];
    trips = call.require_equal(trips, input.dim(layout.input_axes[i]), "the lengths of the scanned inputs");
    input = Abstract::tensor(input.dtype, without_axis(input.shape, layout.input_axes[i]));
  }
  std::vector<Abstract> outputs = body.infer_trips(std::move(inputs), 0, 0, layout.states);
  for (size_t i = 0; i < layout.states; ++i) outputs[i] = body.carried_after(i, trips);
  for (size_t i = 0; i < layout.output_axes.size(); ++i) {
    Abstract& output = outputs[layout.states + i];
    output = Abstract::tensor(output.dtype, with_new_axis(output.shape, layout.output_axes[i], trips));
  }
  return outputs;
}

void infer_scan(Inference& call) {
  std::vector<Abstract> inputs;
  inputs.reserve(call.inputs.size());
  for (const Abstract* input : call.inputs) inputs.push_back(*input);
  std::ranges::move(infer_scanned(call, std::move(inputs)), call.outputs.begin());
}

void infer_batched_scan(Inference& call) {
  Dim batch;
  std::vector<Abstract> inputs;
  for (const Abstract* input : call.inputs.subspan(std::min<size_t>(1, call.inputs.size()))) {
    batch = call.require_equal(batch, input->dim(0), "the batch sizes");
    inputs.push_back(Abstract::tensor(input->dtype, without_axis(input->shape, 0)));
  }
  const std::vector<Abstract> outputs = infer_scanned(call, std::move(inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    call.set_output(i, Abstract::tensor(outputs[i].dtype, with_new_axis(outputs[i].shape, 0, batch)));
  }
}

// Over the first `trips` positions of the scanned inputs, which the inference rule has found equally long.
std::vector<Datum> scan(const Evaluation& call, const Layout& layout, const std::vector<Tensor>& inputs,
                        int64_t trips) {
  const Graph& body = call.op.graph("body");
  std::vector<Datum> values(inputs.begin(), inputs.begin() + static_cast<ptrdiff_t>(layout.states));
  std::vector<ScanOutput> scanned(layout.output_axes.size());
  for (int64_t trip = 0; trip < trips; ++trip) {
    for (size_t i = 0; i < layout.input_axes.size(); ++i) {
      const Tensor& input = inputs[layout.states + i];
      const int64_t position = layout.input_directions[i] == 0 ? trip : trips - 1 - trip;
      values.emplace_back(element_along(input, normalize_axis(layout.input_axes[i], input.rank()), position));
    }
    values = call.host.run_graph(body, std::move(values));
    for (size_t i = 0; i < scanned.size(); ++i) scanned[i].add(values[layout.states + i]);
    values.resize(layout.states);
  }
  for (size_t i = 0; i < scanned.size(); ++i) {
    if (layout.output_directions[i] != 0) scanned[i].reverse();
    values.emplace_back(scanned[i].stacked(body, layout.states + i, layout.output_axes[i]));
  }
  return values;
}

void run_scan(Evaluation& call) {
  const Layout layout(call.op, call.inputs.size(), call.outputs.size());
  std::vector<Tensor> inputs;
  inputs.reserve(call.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) inputs.push_back(call.input(i));
  const Tensor& first = inputs[layout.states];
  const int64_t trips = first.dim(normalize_axis(layout.input_axes[0], first.rank()));
  std::ranges::move(scan(call, layout, inputs, trips), call.outputs.begin());
}

Tensor padded_with_zeros(const Tensor& tensor, int64_t length) {
  Ints dims = tensor.dims();
  dims[0] = length;
  return place(tensor, Ints(dims.size()), Tensor::zeros(tensor.dtype(), {}), dims);
}

void run_batched_scan(Evaluation& call) {
  const Layout layout(call.op, call.inputs.size() - 1, call.outputs.size());
  const Tensor& first = call.input(1 + layout.states);
  const Ints lengths = call.has_input(0) ? to_integers(call.input(0)) : Ints();
  if (call.has_input(0) && std::ssize(lengths) != first.dim(0))
    fail("{} lengths do not suit {}", lengths.size(), first);
  std::vector<ScanOutput> batches(call.outputs.size());
  for (int64_t member = 0; member < first.dim(0); ++member) {
    const int64_t length = lengths.empty() ? first.dim(1) : lengths[member];
    if (length < 0 || length > first.dim(1)) fail("a length of {} does not suit {}", length, first);
    std::vector<Tensor> inputs;
    for (size_t i = 1; i < call.inputs.size(); ++i) inputs.push_back(element_along(call.input(i), 0, member));
    const std::vector<Datum> outputs = scan(call, layout, inputs, length);
    for (size_t i = 0; i < outputs.size(); ++i) {
      batches[i].add(i < layout.states ? outputs[i] : padded_with_zeros(outputs[i].tensor, first.dim(1)));
    }
  }
  for (size_t i = 0; i < batches.size(); ++i) {
    call.outputs[i] = batches[i].stacked(call.op.graph("body"), i);
    if (first.dim(0) == 0 && i >= layout.states) {
      Ints dims = call.outputs[i].tensor.dims();
      dims.insert(dims.begin() + 1, first.dim(1));
      call.outputs[i] = call.outputs[i].tensor.reshaped(std::move(dims));
    }
  }
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Scan", .infer = infer_batched_scan, .kernel = run_batched_scan},
    {.name = "Scan", .since = 9, .infer = infer_scan, .kernel = run_scan},
});

}  // namespace

OpFamily scan_ops() { return kOps; }

}  // namespace lathe
