// Recurrent layers. TFLite keeps their state in variable tensors, which start each run as zeros here.
#include <algorithm>
#include <array>
#include <functional>

#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

// How a layer goes through its input, which has the time on axis 0 or 1 and the batch on the other.
struct Walk {
  Value* x = nullptr;
  int64_t time_axis = 0;
  bool is_backward = false;
};

Walk sequence_of(Operator& op, bool is_time_major) {
  Value* x = op.real(0);
  if (rank_of(*x) != 3) fail("its input is {}, which is no batch of sequences", x->abstract);
  return {x, is_time_major ? 0 : 1};
}

Walk single_step(Operator& op) { return {op.g.unsqueeze(op.real(0), {0})}; }

bool starts_at_zero(Operator& op, size_t state) { return !op.input_binding(state).value; }

Value* first_state(Operator& op, size_t state, const Walk& walk, int64_t width) {
  ImportGraph& g = op.g;
  Value* batch = g.sizes(walk.x, 1 - walk.time_axis, 2 - walk.time_axis);
  Value* sizes = g.concat({batch, g.list({width})}, 0);
  return starts_at_zero(op, state) ? zeros(g, walk.x->dtype(), sizes) : g.reshape(op.real(state), sizes);
}

// A later operator may go on from the state.
void keep_state(Operator& op, size_t state, Value* last) { op.input_binding(state).value = last; }

// From the states and one step of the sequence, the next states. The first is also the step's result.
using Step = std::function<Values(ImportGraph& body, const Values& states, Value* x)>;

// The last states, and then the sequence of results.
Values scan(Operator& op, const Walk& walk, Values inputs, const Step& step) {
  Import& import = op.translator.import;
  ImportGraph& body = op.g.subgraph("step");
  const auto add_input = [&](std::string_view name) {
    return body.input(import.reserve(name), walk.x->dtype(), Ints{-1, -1});
  };
  Values states;
  for (size_t i = 0; i < inputs.size(); ++i) states.push_back(add_input("state"));
  const Values next = step(body, states, add_input("step"));
  for (Value* state : next) body.output(state, import.reserve("next"));
  body.output(next[0], import.reserve("result"));
  inputs.push_back(walk.x);
  const Ints axis{walk.time_axis}, direction{walk.is_backward ? 1 : 0};
  return op.g.op_with_outputs(inputs.size(), "Scan", inputs,
                              {{"body", &body.graph()},
                               {"num_scan_inputs", int64_t{1}},
                               {"scan_input_axes", axis},
                               {"scan_output_axes", axis},
                               {"scan_input_directions", direction},
                               {"scan_output_directions", direction}});
}

Value* times_transposed(ImportGraph& g, Value* x, Value* weights, Value* addend) {
  return g.op("Gemm", {x, weights, addend}, {{"transB", int64_t{1}}});
}

void set_both_ways(Operator& op, bool merges, Value* forward, Value* backward) {
  if (merges) return op.set(op.g.concat({forward, backward}, 2));
  op.set(forward);
  op.set(backward, 1);
}

// ---- Plain RNN ----

// The weights, the recurrent weights, the bias and the state are inputs in a row, from `first`.
Value* rnn(Operator& op, Walk walk, size_t first, int activation) {
  ImportGraph& g = op.g;
  Value* recurrent = op.weights(first + 1);
  Value* state = first_state(op, first + 3, walk, op.size(first, 0));
  walk.x = g.op("Add", {g.op("MatMul", {walk.x, transposed(g, op.weights(first), {1, 0})}), op.real(first + 2)});
  const Values results = scan(op, walk, {state}, [&](ImportGraph& body, const Values& states, Value* x) {
    return Values{activation_of(body, times_transposed(body, states[0], recurrent, x), activation)};
  });
  keep_state(op, first + 3, results[0]);
  return results[1];
}

void rnn_step(Operator& op) { op.set(op.g.squeeze(rnn(op, single_step(op), 1, op.options.byte(0)), {0})); }

void rnn_sequence(Operator& op) { op.set(rnn(op, sequence_of(op, op.options.flag(0)), 1, op.options.byte(1))); }

void rnn_both_ways(Operator& op) {
  enum : uint8_t { kIsTimeMajor, kActivation, kMerges };
  constexpr size_t kForward = 1, kBackward = 5, kAuxiliary = 9;
  if (op.has_input(kAuxiliary)) fail("an auxiliary input is not supported");
  Walk walk = sequence_of(op, op.options.flag(kIsTimeMajor));
  Value* forward = rnn(op, walk, kForward, op.options.byte(kActivation));
  walk.is_backward = true;
  set_both_ways(op, op.options.flag(kMerges), forward, rnn(op, walk, kBackward, op.options.byte(kActivation)));
}

// ---- LSTM ----

enum Gate : uint8_t { kInput, kForget, kCell, kOutput, kGateCount };

// One direction of a layer. Without an input gate, the forget gate's complement stands for it.
class Lstm {
 public:
  // These are the indices of the first weights, of the first of the two states, and of the first layer norm's scales.
  Lstm(Operator& op, size_t weights, size_t states, std::optional<size_t> norms)
      : op_(op),
        g_(op.g),
        first_(weights),
        states_(states),
        norms_(norms && op.has_input(*norms + kForget) ? norms : std::nullopt),
        activation_(op.options.byte(kActivation)),
        cell_clip_(op.options.number(kCellClip)) {
    // An integer cell saturates.
    if (const Quantization& cell = op.input_info(states + 1).quantization) {
      const float limit = cell.scales[0] * std::numeric_limits<int16_t>::max();
      cell_clip_ = cell_clip_ > 0 ? std::min(cell_clip_, limit) : limit;
    }
  }

  Value* run(const Walk& walk) {
    const bool is_plain = has(kWeights + kInput) && !has(kPeepholes + 1) && !has(kProjection) && !norms_;
    const bool fits_onnx = is_plain && activation_ == kTanh && !may_clip(walk);
    const Values first{first_state(op_, states_, walk, op_.size(first_ + kRecurrent + kCell, 1)),
                       first_state(op_, states_ + 1, walk, op_.size(first_ + kWeights + kCell, 0))};
    const Values results = fits_onnx ? as_lstm(walk, first) : as_scan(walk, first);
    keep_state(op_, states_, results[0]);
    keep_state(op_, states_ + 1, results[1]);
    return results[2];
  }

 private:
  enum Field : uint8_t { kActivation, kCellClip, kProjectionClip };
  // From the first weights. There are three peepholes: the cell's gate has none.
  static constexpr size_t kWeights = 0, kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15;

  struct GateWeights {
    Value *peephole = nullptr, *norm = nullptr, *bias = nullptr;
  };

  bool has(size_t offset) const { return op_.has_input(first_ + offset); }
  Value* weights(size_t offset) const { return has(offset) ? op_.weights(first_ + offset) : nullptr; }
  Value* bias(size_t offset) const { return has(offset) ? op_.dequantized(first_ + offset) : nullptr; }

  // ONNX's LSTM cannot clip the cell. But that grows by at most 1 a step, so a short sequence never reaches the bound.
  bool may_clip(const Walk& walk) const {
    const Dim steps = walk.x->abstract.dim(walk.time_axis);
    const bool is_short = steps.is_constant() && static_cast<float>(steps.value()) <= cell_clip_;
    return cell_clip_ > 0 && !(is_short && starts_at_zero(op_, states_ + 1));
  }

  Values as_lstm(Walk walk, const Values& first) const {
    const auto stacked = [&](size_t offset) {
      Values gates;
      for (const Gate gate : {kInput, kOutput, kForget, kCell}) {
        gates.push_back(offset == kBiases ? op_.dequantized(first_ + offset + gate)
                                          : op_.weights(first_ + offset + gate));
      }
      return g_.unsqueeze(g_.concat(gates, 0), {0});
    };
    if (cell_clip_ > 0) pin_size(g_, walk.x, walk.time_axis);
    const int64_t width = op_.size(first_ + kWeights, 0);
    const Ints time_first{walk.time_axis, 1 - walk.time_axis, 2};
    // ONNX has a second bias for each gate.
    Value* biases = g_.op("Pad", {stacked(kBiases), g_.list({0, 0, 0, kGateCount * width})});
    const Values results = g_.op_with_outputs(
        3, "LSTM",
        {transposed(g_, walk.x, time_first), stacked(kWeights), stacked(kRecurrent), biases, nullptr,
         starts_at_zero(op_, states_) ? nullptr : g_.unsqueeze(first[0], {0}),
         starts_at_zero(op_, states_ + 1) ? nullptr : g_.unsqueeze(first[1], {0})},
        {{"hidden_size", width}, {"direction", std::string(walk.is_backward ? "reverse" : "forward")}});
    return {g_.squeeze(results[1], {0}), g_.squeeze(results[2], {0}),
            g_.transpose(g_.squeeze(results[0], {1}), time_first)};
  }

  // The products with the input are taken for all steps at once, and each step takes one product for all gates.
  Values as_scan(Walk walk, const Values& first) const {
    const size_t first_gate = has(kWeights + kInput) ? kInput : kForget;
    Values input_weights, recurrent_weights, biases;
    std::array<GateWeights, kGateCount> gates;
    for (size_t gate = first_gate; gate < kGateCount; ++gate) {
      input_weights.push_back(transposed(g_, op_.weights(first_ + kWeights + gate), {1, 0}));
      recurrent_weights.push_back(op_.weights(first_ + kRecurrent + gate));
      biases.push_back(op_.dequantized(first_ + kBiases + gate));
      if (gate != kCell) gates[gate].peephole = weights(kPeepholes + std::min<size_t>(gate, 2));
      if (norms_) gates[gate].norm = op_.real(*norms_ + gate);
      gates[gate].bias = biases.back();
    }
    walk.x = g_.op("MatMul", {walk.x, g_.concat(input_weights, 1)});
    if (!norms_) walk.x = g_.op("Add", {walk.x, g_.concat(biases, 0)});
    Value *recurrent = g_.concat(recurrent_weights, 0), *projection = weights(kProjection);
    Value* projection_bias = bias(kProjection + 1);

    return scan(op_, walk, first, [&](ImportGraph& body, const Values& states, Value* x) {
      Values sums = body.op_with_outputs(kGateCount - first_gate, "Split",
                                         {times_transposed(body, states[0], recurrent, x)}, {{"axis", int64_t{1}}});
      if (first_gate == kForget) sums.insert(sums.begin(), nullptr);
      const auto opening = [&](Gate gate, Value* cell) {
        return body.op("Sigmoid", {finish(body, gates[gate], sums[gate], cell)});
      };
      Value* forget = opening(kForget, states[1]);
      Value* input = first_gate == kInput ? opening(kInput, states[1]) : body.op("Sub", {like(body, x, 1), forget});
      Value* update = activation_of(body, finish(body, gates[kCell], sums[kCell], nullptr), activation_);
      Value* cell = body.op("Add", {body.op("Mul", {forget, states[1]}), body.op("Mul", {input, update})});
      cell = within(body, cell, cell_clip_);
      Value* y = body.op("Mul", {opening(kOutput, cell), activation_of(body, cell, activation_)});
      if (!projection) return Values{y, cell};
      y = times_transposed(body, y, projection, projection_bias);
      return Values{within(body, y, op_.options.number(kProjectionClip)), cell};
    });
  }

  // Adds the peephole to a gate's sum, and then normalizes it.
  static Value* finish(ImportGraph& body, const GateWeights& gate, Value* sum, Value* cell) {
    constexpr float kEpsilon = 1e-8F;
    if (gate.peephole) sum = body.op("Add", {sum, body.op("Mul", {cell, gate.peephole})});
    return gate.norm ? body.op("LayerNormalization", {sum, gate.norm, gate.bias}, {{"epsilon", kEpsilon}}) : sum;
  }

  static Value* within(ImportGraph& body, Value* x, float bound) {
    return bound > 0 ? clip(body, x, -bound, bound) : x;
  }

  Operator& op_;
  ImportGraph& g_;
  size_t first_;
  size_t states_;
  std::optional<size_t> norms_;
  int activation_;
  float cell_clip_;
};

constexpr size_t kLstmWeights = 1, kLstmStates = 18, kLstmNorms = 20;

void lstm_step(Operator& op) {
  if (const bool is_basic = op.options.flag(3); is_basic) fail("the basic kernel is not supported");
  op.set(op.g.squeeze(Lstm(op, kLstmWeights, kLstmStates, kLstmNorms).run(single_step(op)), {0}));
}

void lstm_sequence(Operator& op) {
  enum : uint8_t { kIsTimeMajor = 3, kIsDiagonal = 5 };
  if (op.options.flag(kIsDiagonal)) fail("diagonal recurrent weights are not supported");
  op.set(Lstm(op, kLstmWeights, kLstmStates, kLstmNorms).run(sequence_of(op, op.options.flag(kIsTimeMajor))));
}

void lstm_both_ways(Operator& op) {
  enum : uint8_t { kMerges = 3, kIsTimeMajor };
  constexpr size_t kBackwardWeights = 18, kForwardStates = 35, kBackwardStates = 37, kAuxiliary = 39;
  if (op.has_input(kAuxiliary)) fail("an auxiliary input is not supported");
  Walk walk = sequence_of(op, op.options.byte(kIsTimeMajor, 1) != 0);
  Value* forward = Lstm(op, kLstmWeights, kForwardStates, std::nullopt).run(walk);
  walk.is_backward = true;
  set_both_ways(op, op.options.flag(kMerges), forward,
                Lstm(op, kBackwardWeights, kBackwardStates, std::nullopt).run(walk));
}

constexpr auto kRules = std::to_array<OpRule>({
    {"BIDIRECTIONAL_SEQUENCE_LSTM", lstm_both_ways},
    {"BIDIRECTIONAL_SEQUENCE_RNN", rnn_both_ways},
    {"LSTM", lstm_step},
    {"RNN", rnn_step},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", lstm_sequence},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", rnn_sequence},
});

}  // namespace

RuleFamily recurrent_ops() { return {"Recurrent layers", kRules}; }

}  // namespace lathe::tflite
