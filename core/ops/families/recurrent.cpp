// RNN, GRU, LSTM and DynamicQuantizeLSTM: one loop over directions and time, and a step for each kind of cell.
#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>

#include "kernels/matrix_product.h"
#include "kernels/portable_math.h"
#include "kernels/strided.h"
#include "ops/composite.h"
#include "ops/kernel_support.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

enum Input : uint8_t { kX, kWeights, kRecurrence, kBias, kLengths, kInitialHidden, kInitialCell, kPeepholes };
// Those that DynamicQuantizeLSTM adds. A zero point follows each.
enum QuantizationInput : uint8_t { kWeightScale = 8, kRecurrenceScale = 10 };
enum Direction : uint8_t { kForward, kReverse, kBidirectional };

size_t direction_of(const Operation& op) { return choice_of(op, "direction", {"forward", "reverse", "bidirectional"}); }

// DynamicQuantizeLSTM has 8-bit weights, transposed, and quantizes the operand that each multiplies.
bool is_quantized(const Operation& op) { return op.domain == kMicrosoft; }

void infer_recurrent(Inference& call) {
  Dims x = call.shape_of(kX, 3);
  const Dim directions = direction_of(call.op) == kBidirectional ? 2 : 1;
  const Dim hidden = call.op.has("hidden_size") ? count_attribute(call.op, "hidden_size")
                                                : call.shape_of(kRecurrence, 3)[is_quantized(call.op) ? 1 : 2];
  const bool batch_first = call.op.flag("layout");
  Dim& batch = x[batch_first ? 0 : 1];
  for (const size_t i : {kInitialHidden, kInitialCell}) {
    if (call.input(i).rank() != 3) continue;
    batch =
        call.require_equal(batch, call.input(i).dim(batch_first ? 0 : 1), "the batch sizes of X and the initial state");
  }
  // The outputs share the batch size, even where it is not known.
  if (!batch.is_known()) batch = call.host.fresh_size(kSizeBounds);
  call.set_shape(0, batch_first ? Dims{x[0], x[1], directions, hidden} : Dims{x[0], directions, x[1], hidden});
  for (const size_t i : {1, 2}) {
    call.set_shape(i, batch_first ? Dims{x[0], directions, hidden} : Dims{directions, x[1], hidden});
  }
}

struct Activation {
  double operator()(double x) const { return function(x, alpha, beta); }

  std::string_view name;
  double (*function)(double x, double alpha, double beta);
  int parameters = 0;  // 1 takes an alpha, and 2 a beta too.
  double alpha = 0;
  double beta = 0;
};

constexpr auto kActivations = std::to_array<Activation>({
    {"relu", [](double x, double, double) { return x < 0 ? 0 : x; }},
    {"tanh", [](double x, double, double) { return math::tanh(x); }},
    {"sigmoid", [](double x, double, double) { return 1 / (1 + math::exp(-x)); }},
    {"affine", [](double x, double a, double b) { return a * x + b; }, 2},
    {"leakyrelu", [](double x, double a, double) { return x < 0 ? a * x : x; }, 1, 0.01},
    {"thresholdedrelu", [](double x, double a, double) { return x > a ? x : 0; }, 1, 1},
    {"scaledtanh", [](double x, double a, double b) { return a * math::tanh(b * x); }, 2},
    {"hardsigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0.0, 1.0); }, 2, 0.2, 0.5},
    {"elu", [](double x, double a, double) { return x < 0 ? a * math::expm1(x) : x; }, 1, 1},
    {"softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"softplus", [](double x, double, double) { return std::max(x, 0.0) + math::log1p(math::exp(-std::abs(x))); }},
});

// The alphas and the betas go in turn to the activations that take one.
std::vector<Activation> activations_of(const Operation& op, const std::vector<std::string>& defaults,
                                       size_t directions) {
  const auto* given = op.get<std::vector<std::string>>("activations");
  if (given && given->empty()) given = nullptr;
  const size_t count = defaults.size() * directions;
  if (given && given->size() < count) fail("there must be {} activations", count);
  const auto take = [&](std::string_view attribute, size_t& next, double& parameter) {
    const auto* values = op.get<std::vector<float>>(attribute);
    if (values && next < values->size()) parameter = (*values)[next++];
  };
  std::vector<Activation> activations;
  for (size_t i = 0, next_alpha = 0, next_beta = 0; i < count; ++i) {
    std::string name = given ? (*given)[i] : defaults[i % defaults.size()];
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const auto found = std::ranges::find(kActivations, name, &Activation::name);
    if (found == kActivations.end()) fail("there is no activation {}", quote(name));
    Activation& activation = activations.emplace_back(*found);
    if (activation.parameters > 0) take("activation_alpha", next_alpha, activation.alpha);
    if (activation.parameters > 1) take("activation_beta", next_beta, activation.beta);
  }
  return activations;
}

// One direction of the layer.
struct Cell {
  double activate(size_t which, double x) const { return activations[which](std::clamp(x, -clip, clip)); }

  // Adds the recurrent term and its bias to `count` gates from `first` on.
  void add_recurrence(const double* state, int64_t first, int64_t count, double* out) const {
    add_product({state, 1, hidden}, {recurrence.data + first * hidden, hidden, count * hidden, recurrence.columns}, out,
                0);
    for (int64_t i = 0; i < count * hidden; ++i) out[i] += recurrence_bias[first * hidden + i];
  }

  int64_t hidden = 0;
  DoubleMatrix recurrence;  // [hidden, gates * hidden]
  const double* recurrence_bias = nullptr;
  const double* peepholes = nullptr;
  std::span<const Activation> activations;
  double clip = 0;
  bool couples_gates = false;
  bool linear_before_reset = false;
};

// `gates` arrives with the input's term. `c` is an LSTM's cell state, and scratch space for the others.
using Step = void (*)(const Cell& cell, double* gates, double* h, double* c);

void rnn_step(const Cell& cell, double* gates, double* h, double* /*c*/) {
  cell.add_recurrence(h, 0, 1, gates);
  for (int64_t i = 0; i < cell.hidden; ++i) h[i] = cell.activate(0, gates[i]);
}

void gru_step(const Cell& cell, double* gates, double* h, double* scratch) {
  const int64_t n = cell.hidden;
  double *update = gates, *reset = gates + n, *candidate = gates + 2 * n;
  cell.add_recurrence(h, 0, 2, gates);
  for (int64_t i = 0; i < 2 * n; ++i) gates[i] = cell.activate(0, gates[i]);
  if (cell.linear_before_reset) {
    std::fill_n(scratch, n, 0);
    cell.add_recurrence(h, 2, 1, scratch);
    for (int64_t i = 0; i < n; ++i) candidate[i] += reset[i] * scratch[i];
  } else {
    for (int64_t i = 0; i < n; ++i) scratch[i] = reset[i] * h[i];
    cell.add_recurrence(scratch, 2, 1, candidate);
  }
  for (int64_t i = 0; i < n; ++i) h[i] = (1 - update[i]) * cell.activate(1, candidate[i]) + update[i] * h[i];
}

void lstm_step(const Cell& cell, double* gates, double* h, double* c) {
  enum Gate : uint8_t { kInput, kOutput, kForget, kCandidate };
  const int64_t n = cell.hidden;
  cell.add_recurrence(h, 0, 4, gates);
  for (int64_t i = 0; i < n; ++i) {
    const auto gate = [&](Gate which) {
      return cell.activate(0, gates[which * n + i] + (cell.peepholes ? cell.peepholes[which * n + i] * c[i] : 0));
    };
    const double input = gate(kInput), forget = cell.couples_gates ? 1 - input : gate(kForget);
    c[i] = forget * c[i] + input * cell.activate(1, gates[kCandidate * n + i]);
    h[i] = gate(kOutput) * cell.activations[2](c[i]);
  }
}

// Rounds `values` as DynamicQuantizeLinear and DequantizeLinear would.
void round_to_8_bits(std::span<double> values) {
  const Quantized quantized = quantize_dynamically(from_doubles(DataType::Float, {std::ssize(values)}, values));
  const double scale = to_doubles(quantized.scale)[0], zero = to_doubles(quantized.zero_point)[0];
  std::ranges::transform(to_doubles(quantized.data), values.begin(),
                         [&](double level) { return (level - zero) * scale; });
}

class Layer {
 public:
  Layer(Evaluation& call, int64_t gates, const std::vector<std::string>& default_activations)
      : call_(call),
        batch_first_(call.op.flag("layout")),
        is_reverse_(direction_of(call.op) == kReverse),
        steps_(call.input(kX).dim(batch_first_ ? 1 : 0)),
        batch_(call.input(kX).dim(batch_first_ ? 0 : 1)),
        features_(call.input(kX).dim(2)),
        hidden_(call.output_dims(0)[3]),
        width_(gates * hidden_),
        directions_(direction_of(call.op) == kBidirectional ? 2 : 1),
        activations_(activations_of(call.op, default_activations, directions_)),
        x_(to_doubles(call.input(kX))),
        weights_(transposed_weights(kWeights, features_)),
        recurrence_(transposed_weights(kRecurrence, hidden_)),
        bias_(doubles_or(call, kBias, directions_ * 2 * width_)),
        peepholes_(doubles_or(call, kPeepholes, directions_ * 3 * hidden_)),
        lengths_(doubles_or(call, kLengths, batch_, static_cast<double>(steps_))),
        h_(doubles_or(call, kInitialHidden, directions_ * batch_ * hidden_)),
        c_(doubles_or(call, kInitialCell, directions_ * batch_ * hidden_)),
        y_(zero_doubles(call.output_dims(0))) {}

  void run(Step step) {
    int64_t max_length = 0;
    for (const double length : lengths_) {
      if (length < 0 || length > static_cast<double>(steps_))
        fail("a sequence cannot have {} of {} steps", static_cast<int64_t>(length), steps_);
      max_length = std::max(max_length, static_cast<int64_t>(length));
    }
    if (is_quantized(call_.op)) round_to_8_bits(std::span(x_).first(max_length * batch_ * features_));
    for (int64_t direction = 0; direction < directions_; ++direction) {
      const Cell cell = cell_of(direction);
      Doubles gates = input_terms(direction);
      for (int64_t i = 0; i < max_length; ++i) {
        if (is_quantized(call_.op)) quantize_state(direction, i);
        for (int64_t sequence = 0; sequence < batch_; ++sequence) run_step(step, cell, gates, direction, sequence, i);
      }
      // As in ONNX Runtime, an empty sequence ends in zeros and not in the initial state.
      for (int64_t sequence = 0; sequence < batch_; ++sequence) {
        if (lengths_[sequence] != 0) continue;
        for (Doubles* state : {&h_, &c_}) std::fill_n(&(*state)[get_state_offset(direction, sequence)], hidden_, 0);
      }
    }
    call_.set_doubles(0, y_);
    call_.set_doubles(1, h_);
    call_.set_doubles(2, c_);
  }

 private:
  Doubles transposed_weights(size_t input, int64_t columns) const {
    const Tensor& weights = call_.input(input);
    const Ints expected =
        is_quantized(call_.op) ? Ints{directions_, columns, width_} : Ints{directions_, width_, columns};
    if (weights.dims() != expected) fail("input {} is {}, but must have the shape {}", input, weights, expected);
    if (!is_quantized(call_.op)) return to_doubles(transpose(weights, Ints{0, 2, 1}));
    // For each direction, there is one scale and zero point, or one for each column.
    const auto spread = [&](const Tensor& parameter) {
      if (parameter.rank() == 0 || parameter.dim(0) != directions_)
        fail("the scale or zero point {} must have {} rows", parameter, directions_);
      return spread_doubles(parameter.reshaped({directions_, 1, parameter.count() / directions_}), expected);
    };
    const size_t scale_index = input == kWeights ? kWeightScale : kRecurrenceScale;
    const Doubles scales = spread(call_.input(scale_index)), zeros = spread(call_.input(scale_index + 1));
    Doubles values = to_doubles(weights);
    for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - zeros[i]) * scales[i];
    return values;
  }

  Cell cell_of(int64_t direction) const {
    const size_t count = activations_.size() / directions_;
    const double clip = call_.op.number("clip", std::numeric_limits<float>::infinity());
    if (!(clip > 0)) fail("clip must be positive");
    return {.hidden = hidden_,
            .recurrence = {&recurrence_[direction * hidden_ * width_], hidden_, width_},
            .recurrence_bias = &bias_[(2 * direction + 1) * width_],
            .peepholes = call_.has_input(kPeepholes) ? &peepholes_[direction * 3 * hidden_] : nullptr,
            .activations = std::span(activations_).subspan(direction * count, count),
            .clip = clip,
            .couples_gates = call_.op.flag("input_forget"),
            .linear_before_reset = call_.op.flag("linear_before_reset")};
  }

  // The gates' terms that do not depend on the state, for each row of the input.
  Doubles input_terms(int64_t direction) const {
    Doubles gates = zero_doubles({steps_, batch_, width_});
    add_product({x_.data(), steps_ * batch_, features_},
                {weights_.data() + direction * features_ * width_, features_, width_}, gates.data(), width_);
    add_per_channel(gates, std::span(bias_).subspan(2 * direction * width_, width_), 1);
    return gates;
  }

  int64_t get_state_offset(int64_t direction, int64_t sequence) const {
    return (batch_first_ ? sequence * directions_ + direction : direction * batch_ + sequence) * hidden_;
  }

  // Rounds the hidden states that step `i` reads. Their range is that of the previous step's output for the whole
  // batch, as in ONNX Runtime on one thread.
  void quantize_state(int64_t direction, int64_t i) {
    double* state = &h_[get_state_offset(direction, 0)];
    Doubles previous(state, state + batch_ * hidden_);
    const auto get_length = [&](int64_t element) { return static_cast<int64_t>(lengths_[element / hidden_]); };
    for (int64_t j = 0; j < std::ssize(previous); ++j) previous[j] = get_length(j) < i ? 0 : previous[j];
    round_to_8_bits(previous);
    for (int64_t j = 0; j < std::ssize(previous); ++j) state[j] = get_length(j) > i ? previous[j] : state[j];
  }

  void run_step(Step step, const Cell& cell, Doubles& gates, int64_t direction, int64_t sequence, int64_t i) {
    const auto length = static_cast<int64_t>(lengths_[sequence]);
    if (i >= length) return;
    const int64_t state = get_state_offset(direction, sequence);
    const int64_t t = direction == 1 || is_reverse_ ? length - 1 - i : i;
    const int64_t row = batch_first_ ? sequence * steps_ + t : t * batch_ + sequence;
    step(cell, &gates[row * width_], &h_[state], &c_[state]);
    const int64_t out = batch_first_ ? (row * directions_ + direction) * hidden_ : t * std::ssize(h_) + state;
    std::copy_n(&h_[state], hidden_, &y_[out]);
  }

  Evaluation& call_;
  bool batch_first_, is_reverse_;
  int64_t steps_, batch_, features_, hidden_, width_, directions_;
  std::vector<Activation> activations_;
  Doubles x_, weights_, recurrence_, bias_, peepholes_, lengths_, h_, c_, y_;
};

void run_rnn(Evaluation& call) { Layer(call, 1, {"Tanh"}).run(rnn_step); }
void run_gru(Evaluation& call) { Layer(call, 3, {"Sigmoid", "Tanh"}).run(gru_step); }
void run_lstm(Evaluation& call) { Layer(call, 4, {"Sigmoid", "Tanh", "Tanh"}).run(lstm_step); }

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "RNN", .infer = infer_recurrent, .kernel = unless_empty<run_rnn>, .precision = Precision::Sensitive},
    {.name = "GRU", .infer = infer_recurrent, .kernel = unless_empty<run_gru>, .precision = Precision::Sensitive},
    {.name = "LSTM", .infer = infer_recurrent, .kernel = unless_empty<run_lstm>, .precision = Precision::Sensitive},
    {.name = "DynamicQuantizeLSTM",
     .domain = kMicrosoft,
     .infer = infer_recurrent,
     .kernel = unless_empty<run_lstm>,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily recurrent_ops() { return kOps; }

}  // namespace lathe
