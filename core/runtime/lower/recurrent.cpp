// Tuned paths of LSTM and GRU with their usual activations. The steps in time are unrolled into products and sweeps.
#include <algorithm>
#include <array>

#include "runtime/lower/lowering.h"
#include "runtime/plan/products.h"

namespace lathe::plan {
namespace {

enum Input : uint8_t { kX, kWeights, kRecurrence, kBias, kLengths, kFirstState, kPeepholes = 7 };

// The hidden state, then an LSTM's cell: each [batch, hidden].
using States = std::vector<View>;

// One direction of a layer.
class Cell {
 public:
  Cell(Lowering& op, Index direction) : op_(op), direction_(direction), hidden_(op.dims(kRecurrence)[2]) {}

  // What the inputs add to the gates, for all steps at once.
  View project(const View& x) {
    View sums = product(x, kWeights, 0, gate_count());
    if (!op_.has_input(kBias)) return sums;
    // A GRU that resets after its product needs that product's own bias there.
    const Index shared = resets_late() ? 2 : gate_count();
    const View both = op_.map(Code::kAdd, {gates(bias(1), 0, shared), gates(bias(0), 0, shared)});
    return op_.map(Code::kAdd, {sums, resets_late() ? concat(op_.program, {both, gates(bias(0), 2, 1)}, 0) : both});
  }

  States step(const View& projected, const States& states) {
    return states.size() == 2 ? lstm_step(projected, states[0], states[1]) : gru_step(projected, states[0]);
  }

 private:
  Index gate_count() const { return op_.node.is("LSTM") ? 4 : 3; }
  bool resets_late() const { return op_.node.flag("linear_before_reset"); }
  View bias(Index half) { return op_.input(kBias).at(0, direction_).split(0, 2).at(0, half); }
  View gates(const View& all, Index first, Index count) const {
    return all.sliced(all.rank() - 1, first * hidden_, count * hidden_);
  }
  View add(const View& a, const View& b) { return op_.map(Code::kAdd, {a, b}); }
  View times(const View& a, const View& b) { return op_.map(Code::kMul, {a, b}); }
  View sigmoid(const View& x) { return op_.map(Code::kSigmoid, {x}); }
  View tanh(const View& x) { return op_.map(Code::kTanh, {x}); }

  View product(const View& x, size_t weights, Index first, Index count) {
    std::optional<View>& packed = packed_[weights == kWeights ? 0 : first == 0 ? 1 : 2];
    if (!packed) {
      packed = op_.prepared(weights, {kGates, direction_, first, count}, [&](const View& all) {
        return pack(op_.program, gates(all.at(0, direction_).permuted({1, 0}), first, count), 0);
      });
    }
    return multiply(op_.program, x, *packed);
  }

  // The gates are input, output, forget and cell.
  States lstm_step(const View& projected, const View& hidden, const View& cell) {
    const View sums = add(product(hidden, kRecurrence, 0, 4), projected);
    const View kept = times(sigmoid(gates(sums, 2, 1)), cell);
    const View next = op_.map(Code::kMulAdd, {sigmoid(gates(sums, 0, 1)), tanh(gates(sums, 3, 1)), kept});
    return {times(sigmoid(gates(sums, 1, 1)), tanh(next)), next};
  }

  // The gates are update, reset and hidden.
  States gru_step(const View& projected, const View& hidden) {
    const View sums = product(hidden, kRecurrence, 0, resets_late() ? 3 : 2);
    const auto gate = [&](Index i) { return sigmoid(add(gates(sums, i, 1), gates(projected, i, 1))); };
    View recalled = resets_late() ? gates(sums, 2, 1) : product(times(gate(1), hidden), kRecurrence, 2, 1);
    if (resets_late()) recalled = times(gate(1), op_.has_input(kBias) ? add(recalled, gates(bias(1), 2, 1)) : recalled);
    const View candidate = tanh(add(recalled, gates(projected, 2, 1)));
    const View update = gate(0);
    return {op_.map(Code::kMulAdd, {op_.affine(update, -1, 1), candidate, times(update, hidden)})};
  }

  Lowering& op_;
  Index direction_;
  Index hidden_;
  std::array<std::optional<View>, 3> packed_;
};

bool has_usual_activations(const Node& node) {
  const auto* names = node.get<std::vector<std::string>>("activations");
  const size_t period = node.is("LSTM") ? 3 : 2;
  for (size_t i = 0; names && i < names->size(); ++i) {
    if ((*names)[i] != (i % period == 0 ? "Sigmoid" : "Tanh")) return false;
  }
  return true;
}

bool runs_every_step(const Lowering& op, Index steps, Index batch) {
  return !op.has_input(kLengths) || op.call.input(kLengths).integers() == Ints(batch, steps);
}

void recurrence(Lowering& op) {
  constexpr Index kMostSteps = 1 << 14;
  const Node& node = op.node;
  const bool is_batch_first = node.flag("layout");
  const auto time_first = [&](const View& x) { return is_batch_first ? x.permuted({1, 0, 2}) : x; };
  require(op.dims(kX).size() == 3 && op.dims(kRecurrence).size() == 3);
  const View x = time_first(op.input(kX));
  const Index steps = x.dims[0];
  const Index batch = x.dims[1];
  const Index hidden = op.dims(kRecurrence)[2];
  const Index width = (node.is("LSTM") ? 4 : 3) * hidden;
  const std::string_view way = node.text("direction");
  const Index directions = way == "bidirectional" ? 2 : 1;
  if (steps > kMostSteps || node.has("clip") || node.flag("input_forget") || op.has_input(kPeepholes) ||
      !has_usual_activations(node) || !runs_every_step(op, steps, batch)) {
    return;
  }
  require((directions == 2 || way == "forward" || way == "reverse") && node.integer("hidden_size", hidden) == hidden &&
          op.dims(kWeights) == Indices{directions, width, x.dims[2]} &&
          op.dims(kRecurrence) == Indices{directions, width, hidden} &&
          (!op.has_input(kBias) || op.dims(kBias) == Indices{directions, 2 * width}));

  const size_t state_count = node.is("LSTM") ? 2 : 1;
  const View history = View::allocate({steps, directions, batch, hidden}, {0, 2, 1, 3});
  std::vector<States> last(state_count);
  for (Index direction = 0; direction < directions; ++direction) {
    States states(state_count, View::scalar(0).broadcast({batch, hidden}));
    for (size_t i = 0; i < state_count; ++i) {
      if (!op.has_input(kFirstState + i)) continue;
      require(op.dims(kFirstState + i).size() == 3);
      const View given = time_first(op.input(kFirstState + i));
      require(given.dims == Indices{directions, batch, hidden});
      states[i] = given.at(0, direction);
    }
    Cell cell(op, direction);
    const View projected = cell.project(x);
    for (Index step = 0; step < steps; ++step) {
      const Index time = direction == 1 || way == "reverse" ? steps - 1 - step : step;
      states = cell.step(projected.at(0, time), states);
      op.program.copy(states[0], history.at(0, time).at(0, direction));
    }
    for (size_t i = 0; i < state_count; ++i) last[i].push_back(states[i].with_axis(0));
  }
  op.set(is_batch_first ? history.permuted({2, 0, 1, 3}) : history);
  for (size_t i = 1; i < op.outputs.size(); ++i) op.outputs[i] = time_first(concat(op.program, last[i - 1], 0));
}

constexpr auto kPaths = std::to_array<TunedOp>({{"LSTM", recurrence}, {"GRU", recurrence}});

}  // namespace

TunedOps recurrent_paths() { return kPaths; }

}  // namespace lathe::plan
