// Folds scales and shifts by constants into the weight and the bias of the product before or after them.
//
//   before:  c = Conv(x, w)                          after:  y = Conv(x, w', b')
//            n = BatchNormalization(c, s, b, m, v)
//            y = Mul(n, k)
#include <algorithm>
#include <cmath>

#include "ir/equality.h"
#include "ops/common.h"
#include "ops/scaled_weight.h"
#include "ops/window.h"
#include "passes/arithmetic/affine.h"
#include "passes/queries.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

// An op that ends by multiplying with a constant weight and adding a constant for each output channel.
struct Product {
  Node& node;
  Tensor weight;
  WeightChannels outputs;
  // The axis of the channels, counted from the back.
  int64_t axis = -1;
  std::vector<double> bias;
};

std::pair<WeightChannels, int64_t> layout_of(const Node& node, const Tensor& weight) {
  if (node.op_type.ends_with("Normalization")) {
    const auto rank = node.input(0)->abstract.rank();
    if (!rank || weight.rank() != 1 || node.outputs().size() > 1)
      fail("its scale is no list, or its statistics are read");
    const int64_t axis = node.is("InstanceNormalization") ? 1 - *rank : -1;
    if (node.input(0)->abstract.dim(axis) != weight.count()) fail("its scale broadcasts");
    return {{.rows = weight.count()}, axis};
  }
  const bool is_matrix = node.is("Gemm") || node.is("MatMul");
  if (is_matrix && weight.rank() != 2) fail("its weight is no matrix");
  const int64_t groups = node.integer("group", 1);
  if (weight.dim(0) % groups != 0) fail("its groups do not divide its weight");
  const bool are_rows = node.is("Conv") || node.flag("transB");
  return {{groups, weight.dim(0) / groups, weight.dim(1), element_count(spatial(weight.dims())), are_rows},
          is_matrix ? -1 : 1 - weight.rank()};
}

// Throws an `Error` that says why the node is none.
Product product_of(Node& node) {
  const Tensor weight = node.input(1)->is_constant() ? plain_constant(node.input(1)) : Tensor();
  if (!weight || !is_float(weight.dtype()) || weight.count() == 0) fail("its weight is no constant of floats");
  const auto [outputs, axis] = layout_of(node, weight);
  Product product{node, weight, outputs, axis};
  product.bias.resize(static_cast<size_t>(outputs.count()));
  if (!node.input(2)) return product;
  const Tensor bias = plain_constant(node.input(2));
  if (!bias || (bias.count() != 1 && (bias.count() != outputs.count() || bias.dims().back() != bias.count()))) {
    fail("its bias is no constant for each channel");
  }
  const std::vector<double> given = to_doubles(bias);
  const double beta = node.number("beta", 1);
  for (size_t c = 0; c < product.bias.size(); ++c) product.bias[c] = given[c % given.size()] * beta;
  return product;
}

double largest_magnitude(const std::vector<double>& numbers) {
  double largest = 0;
  for (const double number : numbers) largest = std::isnan(number) ? INFINITY : std::max(largest, std::abs(number));
  return largest;
}

std::vector<double> get_channel_magnitudes(const std::vector<double>& weight, const WeightChannels& channels) {
  std::vector<double> magnitudes(static_cast<size_t>(channels.count()));
  auto element = weight.begin();
  for (int64_t row = 0; row < channels.groups * channels.rows; ++row) {
    for (int64_t column = 0; column < channels.columns; ++column) {
      double& magnitude = magnitudes[static_cast<size_t>(channels.channel(row, column))];
      for (int64_t tap = 0; tap < channels.taps; ++tap) magnitude = std::max(magnitude, std::abs(*element++));
    }
  }
  return magnitudes;
}

// While a channel's largest element is a normal number, the subnormal ones lose no more than its own rounding error.
void require_no_channel_underflow(const std::vector<double>& before, const std::vector<double>& after,
                                  const WeightChannels& channels, DataType type) {
  const std::vector<double> old_magnitudes = get_channel_magnitudes(before, channels);
  const std::vector<double> new_magnitudes = get_channel_magnitudes(after, channels);
  for (size_t channel = 0; channel < new_magnitudes.size(); ++channel) {
    if (new_magnitudes[channel] < std::min(get_min_normal(type), old_magnitudes[channel]))
      fail("the weights of channel {}, at most {:.3g}, would underflow {}", channel, old_magnitudes[channel], type);
  }
}

// Training disables channels through BatchNormalization scales such as 1e-30. Their outputs may underflow in float32,
// where the error is below 2^-22 for each term even if the inputs are the largest finite numbers.
enum class Underflow : uint8_t { Reject, AllowInOutputChannels };

void require_in_range(const Tensor& weight, const Tensor& scaled, const WeightChannels& channels, const Affine& chain,
                      Underflow underflow) {
  const DataType type = weight.dtype();
  const bool checks_channels = underflow == Underflow::Reject || bit_width(type) < 32;
  if (checks_channels) require_normal_scales(chain);
  const std::vector<double> factors = chain.scales_of(chain.channels.size());
  const double max_factor = largest_magnitude(factors);
  const auto is_ordinary = [](double factor) { return std::abs(factor) <= 0x1p16 && std::abs(factor) >= 0x1p-24; };
  // A large weight of 32 bits or more stays unread under ordinary factors: no model's is that close to the limits.
  if (scaled.has_recipe() && bit_width(type) >= 32 &&
      (checks_channels ? std::ranges::all_of(factors, is_ordinary) : is_ordinary(max_factor))) {
    return;
  }
  std::vector<double> before = to_doubles(weight.loaded());
  const std::vector<double> after = to_doubles(scaled.loaded());
  const double largest = largest_magnitude(after);
  if (!std::isfinite(largest)) fail("the new weight would not be finite");
  const bool is_zero = max_factor == 0 || (largest == 0 && largest_magnitude(before) == 0);
  if (!is_zero && largest < 16 * get_min_normal(type)) fail("the new weight would underflow");
  if (!checks_channels) return;
  // A factor of 0 is exact.
  for (size_t i = 0; i < before.size(); ++i) {
    const int64_t row = static_cast<int64_t>(i) / (channels.columns * channels.taps);
    const int64_t column = static_cast<int64_t>(i) / channels.taps % channels.columns;
    if (chain.at(static_cast<size_t>(channels.channel(row, column))).scale == 0) before[i] = 0;
  }
  require_no_channel_underflow(before, after, channels, type);
  require_no_channel_underflow(before, after, channels.opposite(), type);
}

bool is_costly_to_copy(const Product& product) {
  return !has_sole_use(*product.node.input(1)) && product.weight.stored_size() > kSpareBytes;
}

Value& weight_after(const Product& product, const WeightChannels& channels, const Affine& chain, Underflow underflow,
                    Rewriter& rw) {
  Value& weight = *product.node.input(1);
  if (!chain.scales()) return weight;
  const std::vector<double> factors = chain.scales_of(static_cast<size_t>(channels.count()));
  Tensor scaled = scaled_weight(product.weight, channels, factors);
  require_in_range(product.weight, scaled, channels, chain, underflow);
  return rw.constant(std::move(scaled), weight.name);
}

// A chain with a constant for each channel pays for a new bias.
void require_room_for_bias(const Product& product, const Affine& chain) {
  const Value* bias = product.node.input(2);
  if (!chain.shifts() || !chain.is_scalar() || (bias && bias->abstract.count() == product.outputs.count())) return;
  const uint64_t size = stored_size(product.weight.dtype(), product.outputs.count());
  if (size > kSpareBytes + product.weight.stored_size() / 256) fail("a bias would make the file larger");
}

Value& rebuild(const Product& product, Value& x, Value& weight, Rewriter& rw) {
  Node& node = product.node;
  Value* bias = nullptr;
  if (node.input(2) || largest_magnitude(product.bias) != 0) {
    bias = &rw.constant(finite_tensor(weight.dtype(), {std::ssize(product.bias)}, product.bias),
                        node.input(2) ? node.input(2)->name : "bias");
  }
  const bool has_no_bias = node.is("MatMul");
  const Attributes changes = node.has("beta") ? Attributes{{"beta", 1.0F}} : Attributes{};
  Node& made = rw.remake(node, {&x, &weight, has_no_bias ? nullptr : bias}, changes);
  rw.succeed(node, made);
  return has_no_bias && bias ? rw.make("Add", {made.output(), bias}) : *made.output();
}

bool only_moves(const Node* node) { return is_reshaping(node) || (node && node->is("Transpose")); }

Value& move_again(const Node& mover, Value& x, Rewriter& rw) {
  Values inputs = mover.inputs();
  inputs[0] = &x;
  return *rw.remake(mover, inputs).output();
}

// A product whose bias has taken in the chain that follows it, and the nodes within that chain that move elements.
struct Folding {
  Product product;
  Affine chain;
  std::vector<Node*> movers;
};

// Where the value is a constant that has not been folded, its reader may take it for the scale and not the input.
std::optional<Affine> chain_after(const Value& value, int64_t axis) {
  const Node* reader = sole_reader(value);
  auto chain = reader ? affine_chain_from(*reader, axis) : std::nullopt;
  return chain && chain->input == &value ? chain : std::nullopt;
}

// Extends the chain past the Reshapes and Transposes after it, and gives those, if a scale follows them. Only one
// number for all elements can pass a Reshape.
std::vector<Node*> extend_past_movers(Affine& chain, int64_t product_axis) {
  constexpr size_t kMaxMovers = 4;
  std::vector<Node*> movers;
  int64_t axis = product_axis;
  Value* value = chain.output;
  Node* reader = sole_reader(*value);
  for (; only_moves(reader) && reader->input(0) == value && movers.size() < kMaxMovers; reader = sole_reader(*value)) {
    const auto rank = value->abstract.rank();
    if (axis != kNoAxis && reader->is("Transpose") && rank) {
      const Ints perm = transpose_perm(*reader, *rank);
      axis = std::ranges::find(perm, *rank + axis) - perm.end();
    } else {
      axis = kNoAxis;
    }
    movers.push_back(reader);
    value = reader->output();
  }
  auto tail = movers.empty() ? std::nullopt : chain_after(*value, axis);
  if (!tail || (chain.node_count == 0 && !tail->scales())) return {};
  tail->axis = product_axis;
  auto both = compose(chain, *tail);
  if (!both) return {};
  chain = std::move(*both);
  return movers;
}

// The product has rounded at the size of its result already, so taking a large shift off it loses nothing more.
// Throws an `Error` if the chain must stay.
Folding folding_after(Node& node) {
  Product product = product_of(node);
  auto chain = chain_after(*node.output(), product.axis);
  if (!chain) chain = {.input = node.output(), .output = node.output(), .node_count = 0, .channels = {{}}};
  std::vector<Node*> movers = extend_past_movers(*chain, product.axis);
  if (chain->node_count == 0) fail("no scale or shift by channel follows");
  require_room_for_bias(product, *chain);
  // Beyond this, a shift rounds the sum, perhaps on purpose, or cancels it and exposes the rounding of the new weight.
  const double limit = cancellation_limit(product.weight.dtype()) * cancellation_limit(product.weight.dtype());
  if (const double shift = largest_magnitude(chain->shifts_of(chain->channels.size())); shift > limit)
    fail("the shift {:.3g} exceeds {}, the limit for {}", shift, limit, product.weight.dtype());
  for (size_t c = 0; c < product.bias.size(); ++c) {
    product.bias[c] = product.bias[c] * chain->at(c).scale + chain->at(c).shift;
  }
  if (largest_magnitude(product.bias) > float_format(product.weight.dtype()).largest) fail("the bias would overflow");
  return {std::move(product), *chain, std::move(movers)};
}

// A quick test that spares most products a closer look.
bool may_be_scaled(const Node& node) {
  const Node* reader = sole_reader(*node.output());
  return reader && (only_moves(reader) || affine_step(*reader));
}

// Those of all readers of a weight, which can share the new one if they scale alike, as the twins of one layer do.
std::vector<Folding> foldings_of_twins(const Folding& first) {
  constexpr size_t kMaxTwins = 64;
  const Node& node = first.product.node;
  const Value& weight = *node.input(1);
  const size_t count = first.product.bias.size();
  std::vector<Node*> twins;
  for (const auto [twin, index] : weight.uses()) {
    if (weight.uses().size() > kMaxTwins || weight.kept || index != 1 || &twin->graph() != &node.graph() ||
        !twin->def || !same_operation(*twin, node) || !may_be_scaled(*twin)) {
      fail("its weight is shared");
    }
    twins.push_back(twin);
  }
  std::ranges::sort(twins, [](const Node* a, const Node* b) { return a->precedes(*b); });
  std::vector<Folding> foldings;
  for (Node* twin : twins) {
    foldings.push_back(folding_after(*twin));
    if (foldings.back().chain.scales_of(count) != first.chain.scales_of(count)) fail("its weight is shared");
  }
  return foldings;
}

Outcome fold_scale_after(const Match& m, Rewriter& rw) {
  if (!may_be_scaled(*m.root)) return rw.decline("its only reader is no scale or shift");
  const Folding first = folding_after(*m.root);
  const auto& [product, chain, movers] = first;
  if (m.root->is("MatMul") && chain.node_count == 1 && chain.adds) return rw.decline("only its bias follows");
  const auto foldings = chain.scales() && is_costly_to_copy(product) ? foldings_of_twins(first) : std::vector{first};
  for (const Folding& folding : foldings) rw.require_rounding_tolerance(*folding.chain.output);
  // A BatchNormalization has a shift, also where it is exported as Mul and Add.
  const Underflow underflow = chain.adds ? Underflow::AllowInOutputChannels : Underflow::Reject;
  Value& weight = weight_after(product, product.outputs, chain, underflow, rw);
  // In order, since one twin may read another.
  Outcome outcome = Outcome::Declined;
  for (const Folding& folding : foldings) {
    Node& node = folding.product.node;
    rw.insert_before(node);
    Value* y = &rebuild(folding.product, *node.input(0), weight, rw);
    for (Node* mover : folding.movers) {
      rw.insert_before(*mover);
      y = &move_again(*mover, *y, rw);
    }
    outcome = rw.replace(*folding.chain.output, *y);
  }
  return outcome;
}

// Whether every output takes the same share of a shift of the input, and there is a bias to put it in.
bool can_take_shift(const Product& product) {
  const Node& node = product.node;
  if (node.is("MatMul")) {
    const Node* reader = sole_reader(*node.output());
    return reader && affine_step(*reader);
  }
  if (!node.is("Conv")) return node.is("Gemm");
  const Window window = window_of(node, spatial(product.weight.dims()));
  return std::ranges::all_of(window.axes, [&](const WindowAxis& axis) {
    return axis.pad_begin == 0 && axis.pad_end == 0 && (window.padding == Padding::Explicit || axis.kernel == 1);
  });
}

void add_shift_to_bias(Product& product, const Affine& chain) {
  const WeightChannels& outputs = product.outputs;
  const WeightChannels inputs = outputs.opposite();
  const std::vector<double> weight = to_doubles(product.weight.loaded());
  const double alpha = product.node.number("alpha", 1);
  std::vector<double> magnitudes(product.bias.size());
  auto element = weight.begin();
  for (int64_t row = 0; row < outputs.groups * outputs.rows; ++row) {
    for (int64_t column = 0; column < outputs.columns; ++column) {
      const double shift = alpha * chain.at(static_cast<size_t>(inputs.channel(row, column))).shift;
      const auto channel = static_cast<size_t>(outputs.channel(row, column));
      for (int64_t tap = 0; tap < outputs.taps; ++tap, ++element) {
        product.bias[channel] += *element * shift;
        magnitudes[channel] += std::abs(*element * shift);
      }
    }
  }
  if (largest_magnitude(magnitudes) > cancellation_limit(product.weight.dtype())) {
    fail("the shift is so large that the sum would cancel");
  }
}

// x * a + b is (x + b / a) * a.
Value& shift_alone(const Affine& chain, Rewriter& rw) {
  if (!chain.is_scalar() || chain.node_count < 2 || !chain.scales()) fail("it cannot take a shift");
  const double shift = chain.at(0).shift / chain.at(0).scale;
  return rw.make("Add", {chain.input, &rw.constant(finite_tensor(chain.input->dtype(), {}, {shift}), "shift")});
}

Outcome fold_scale_before(const Match& m, Rewriter& rw) {
  // One number for all elements may as well be applied after they are moved.
  Value* value = m.root->input(0);
  Node* mover = value->producer();
  const bool is_moved = only_moves(mover);
  if (is_moved && has_sole_use(*value)) value = mover->input(0);
  if (!has_sole_use(*value) || &value->graph() != &m.root->graph() || !value->producer() ||
      !affine_step(*value->producer())) {
    return rw.decline("no scale or shift leads only here");
  }
  Product product = product_of(*m.root);
  const auto chain = affine_chain_to(*value, is_moved || m.root->flag("transA") ? kNoAxis : product.axis);
  if (!chain) return rw.decline("what leads here does not go by channel");
  if (risks_cancellation(*chain)) return rw.decline("a large shift would cancel");
  // A product's own bias stays with it, where runtimes fuse the two.
  if (chain->input->produced_by("MatMul") && chain->adds) return rw.decline("the shift is the bias of another product");
  if (chain->scales() && is_costly_to_copy(product)) return rw.decline("its weight is shared");
  rw.require_rounding_tolerance(m["y"]);
  Value* x = chain->input;
  if (chain->shifts() && can_take_shift(product)) {
    require_room_for_bias(product, *chain);
    add_shift_to_bias(product, *chain);
  } else if (chain->shifts()) {
    x = &shift_alone(*chain, rw);
  }
  if (is_moved) x = &move_again(*mover, *x, rw);
  Value& weight = weight_after(product, product.outputs.opposite(), *chain, Underflow::Reject, rw);
  return rw.replace(m["y"], rebuild(product, *x, weight, rw));
}

}  // namespace

Pass fold_scales() {
  const Pattern product = op("Conv|ConvTranspose|Gemm|MatMul", any(), constant(), rest()).as("y");
  const Pattern normalization = op("InstanceNormalization|LayerNormalization", any(), constant(), rest());
  return {
      .name = "fold-scales",
      .summary = "Folds BatchNormalization and arithmetic with constants into weights and biases",
      .rules =
          {
              {"fold-scale-after", "A scale and shift after a Conv, ConvTranspose, Gemm, MatMul or normalization",
               one_of({product, normalization}), fold_scale_after},
              {"fold-scale-before", "A scale and shift before a Conv, ConvTranspose, Gemm or MatMul", product,
               fold_scale_before},
          },
      .changes_rounding = true,
  };
}

}  // namespace lathe
