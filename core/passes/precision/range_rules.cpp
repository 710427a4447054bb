#include "passes/precision/range_rules.h"

#include <array>
#include <cmath>

#include "ops/op.h"
#include "passes/precision/curve.h"
#include "runtime/compare/difference.h"
#include "tensor/convert.h"

namespace lathe::precision {
namespace {

constexpr double kLargestSize = 0x1p31;
// For a sum whose length is not known.
constexpr double kManyTerms = 0x1p20;
// A value that is squared is taken to matter down to here.
constexpr double kSmallRoot = 0x1p-10;
// Constants below this are taken for epsilons when they are added.
constexpr double kEpsilon = 0x1p-14;

struct Operands {
  const Range& operator[](size_t i) const { return ranges[*node.input(i)]; }
  bool is_constant(size_t i) const { return static_cast<bool>(node.input(i)->abstract.constant); }
  bool is_number(size_t i) const { return node.input(i)->abstract.number().has_value(); }

  Range joined() const {
    std::optional<Range> all;
    for (const Value* input : node.inputs()) {
      if (carries_floats(input)) all = all ? join(*all, ranges[*input]) : ranges[*input];
    }
    return all.value_or(Range());
  }

  const Node& node;
  const Ranges& ranges;
};

// Sums and products of ordinary activations and weights are ordinary too. Else bounds would double in every layer.
Range tamed(Range range, const Operands& in) {
  const auto is_tame = [&](const Value* input) {
    if (!carries_floats(input)) return true;
    const Range& operand = in.ranges[*input];
    const bool is_weight = input->abstract.constant && !input->abstract.number() && operand.cause != Cause::Count;
    return operand.is_ordinary() || (is_weight && operand.magnitude() <= 64 * kOrdinary);
  };
  if (!range.is_assumed || !std::ranges::all_of(in.node.inputs(), is_tame)) return range;
  range.low = std::clamp(range.low, -kOrdinary, kOrdinary);
  range.high = std::clamp(range.high, -kOrdinary, kOrdinary);
  return range;
}

Range with_bounds(Range range, std::initializer_list<double> corners) {
  range.low = std::min(corners);
  range.high = std::max(corners);
  return range;
}

Range times(const Range& a, const Range& b) {
  Range range = with_bounds(join(a, b), {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  range.least = a.least * b.least;
  return range;
}

Range ordinary(const Operands& /*in*/) { return {}; }

// Whether a root, a logarithm or a division soon makes much of the value's small elements.
bool is_magnified(const Value& value, int steps = 3) {
  constexpr size_t kMaxUses = 8;
  return value.uses().size() > kMaxUses || std::ranges::any_of(value.uses(), [&](Use use) {
           const Node& node = *use.node;
           if (!node.def || !node.output() || node.def->precision == Precision::Gains) return false;
           if (node.is("Sqrt") || (node.is("Div") && use.index == 1)) return true;
           if (node.def->precision == Precision::Sensitive) return node.def->elementwise;
           return steps > 0 && !is_addition(node) && is_magnified(*node.output(), steps - 1);
         });
}

Range add(const Operands& in) {
  const Range& a = in[0];
  const Range b = in.node.is("Sub") ? with_bounds(in[1], {-in[1].low, -in[1].high}) : in[1];
  Range range = with_bounds(join(a, b), {a.low + b.low, a.high + b.high});
  range.least = std::max(a.least, b.least);
  for (const size_t i : {0, 1}) {
    if (!in.is_number(i) || in[i].least >= kEpsilon || !is_magnified(*in.node.output())) continue;
    range.least = in[i].least;
    if (range.is_ordinary()) range.cause = Cause::Constant;
  }
  return tamed(range, in);
}

Range squared(Range range, const Range& root) {
  range.least = std::min(root.least * root.least, root.is_assumed ? kSmallRoot * kSmallRoot : 1);
  if (root.cause != Cause::Count) range.cause = Cause::Square;
  return range;
}

Range square_of(const Range& root) {
  return squared(with_bounds(root, {0, root.magnitude() * root.magnitude()}), root);
}

Range scaled(const Operands& in, const Range& a, const Range& b) {
  Range range = times(a, b);
  if (!range.is_ordinary() && range.cause == Cause::Constant && join(a, b).magnitude() <= 64 * kOrdinary)
    range.cause = Cause::Scale;
  return tamed(range, in);
}

Range multiply(const Operands& in) {
  if (in.node.input(0) == in.node.input(1)) return square_of(in[0]);
  for (const size_t i : {0, 1}) {
    // An inverse normalizes the activation that it multiplies, and integers mask or weigh it.
    const bool is_factor = !in.is_constant(i) && (in[i].cause == Cause::Inverse || in[i].cause == Cause::Count);
    if (is_factor && in[1 - i].is_assumed && in[1 - i].is_ordinary()) return {};
  }
  return scaled(in, in[0], in[1]);
}

// For a divisor that is not constant.
Range inverse_of(const Range& divisor) {
  const bool spans_zero = divisor.low <= 0 && divisor.high >= 0;
  Range range = spans_zero ? with_bounds(divisor, {divisor.low < 0 ? -kUnbounded : 0, kUnbounded})
                           : with_bounds(divisor, {1 / divisor.low, 1 / divisor.high});
  range.least = 1 / std::max(divisor.magnitude(), 1.0);
  range.cause = Cause::Inverse;
  return range;
}

Range reciprocal(const Operands& in) { return inverse_of(in[0]); }

Range divide(const Operands& in) {
  if (in.is_constant(1)) {
    std::vector<double> inverses = to_doubles(in.node.input(1)->abstract.constant);
    for (double& value : inverses) value = value == 0 ? 0 : 1 / value;
    Range range = times(in[0], range_of(from_doubles(DataType::Float, {std::ssize(inverses)}, inverses)));
    return range.magnitude() <= kOrdinary * in[0].magnitude() ? tamed(range, in) : range;
  }
  // A quotient of activations is a normalization.
  if (in[0].is_assumed || (!in.is_constant(0) && in[0].cause != Cause::Count)) return {};
  Range range = times(in[0], inverse_of(in[1]));
  range.cause = Cause::Inverse;
  return range;
}

Range power(const Operands& in) {
  const std::optional<Curve> curve = Curve::of(in.node);
  const std::optional<double> exponent = in.node.input(1)->abstract.number();
  if (!curve) return with_bounds({.cause = Cause::Function}, {-kUnbounded, kUnbounded});
  Range range = curve->image(in.ranges[curve->argument()]);
  if (exponent < 0) range.cause = Cause::Inverse;
  return exponent > 1 ? squared(range, in[0]) : range;
}

Range periodic(const Operands& in) {
  return in.node.is("Tan") ? with_bounds({.cause = Cause::Function}, {-kUnbounded, kUnbounded})
                           : with_bounds({}, {-1, 1});
}

Range counts(const Operands& /*in*/) { return Range::proven(-kLargestSize, kLargestSize, Cause::Count); }

Range converted(const Operands& in) {
  const Value& from = *in.node.input(0);
  if (is_float(from.dtype())) return in[0];
  if (from.dtype() == DataType::Bool) return Range::proven(0, 1);
  if (!is_integer(from.dtype())) return counts(in);
  const double span = std::min(std::ldexp(1.0, *bit_width(from.dtype())), 2 * kLargestSize);
  Range range = is_signed_integer(from.dtype()) ? Range::proven(-span / 2, span / 2, Cause::Count)
                                                : Range::proven(0, span - 1, Cause::Count);
  const Dims elements = from.abstract.elements().value_or(Dims());
  if (elements.empty() || !std::ranges::all_of(elements, &Dim::is_known)) return range;
  range.low = range.high = 0;
  for (const Dim& element : elements) {
    range.low = std::min(range.low, static_cast<double>(element.bounds().low));
    range.high = std::max(range.high, static_cast<double>(element.bounds().high));
  }
  return range;
}

Range filled(const Operands& in) {
  const auto* value = in.node.get<Tensor>("value");
  return value ? range_of(*value) : Range::proven(0, 0);
}

std::optional<double> upper_bound(const Dim& size) {
  if (!size.is_known() || static_cast<double>(size.bounds().high) > kManyTerms) return std::nullopt;
  return static_cast<double>(size.bounds().high);
}

// How many elements of the first input go into each of the output.
std::optional<double> reduced_terms(const Node& node) {
  if (!node.input(0)->shape() || !node.output() || !node.output()->shape()) return std::nullopt;
  Dims gone = *node.input(0)->shape();
  for (const Dim& dim : *node.output()->shape()) {
    if (const auto same = std::ranges::find(gone, dim); same != gone.end()) gone.erase(same);
  }
  return upper_bound(product(gone));
}

std::optional<double> running_terms(const Node& node) {
  const std::optional<Ints> axis = node.input(1)->abstract.integers();
  return axis && axis->size() == 1 ? upper_bound(node.input(0)->abstract.dim(axis->front())) : std::nullopt;
}

Range summed(const Range& term, std::optional<double> terms) {
  const double count = terms.value_or(kManyTerms);
  Range range = with_bounds(term, {0, term.low * count, term.high * count});
  if (term.is_ordinary() && term.cause != Cause::Count && !range.is_ordinary()) range.cause = Cause::Sum;
  return range;
}

Range sum(const Operands& in) { return summed(in[0], reduced_terms(in.node)); }
Range running_sum(const Operands& in) { return summed(in[0], running_terms(in.node)); }
Range sum_of_squares(const Operands& in) { return summed(square_of(in[0]), reduced_terms(in.node)); }
Range mean(const Operands& in) { return in[0]; }

Range softmax(const Operands& in) {
  Range range = with_bounds({}, {0, 1});
  range.least = 1 / std::max(1.0, upper_bound(in.node.input(0)->abstract.dim(in.node.integer("axis"))).value_or(1));
  range.cause = Cause::Sum;
  return range;
}

Range log_softmax(const Operands& in) { return tamed(with_bounds(in[0], {in[0].low - in[0].high, 0}), in); }

// A value that is out of range is followed through one product, as a power spectrum is through a filter bank.
Range product_of(const Operands& in) {
  Range range = in.joined();
  const bool has_activation = std::ranges::any_of(
      in.node.inputs(), [&](const Value* input) { return carries_floats(input) && in.ranges[*input].is_assumed; });
  if (range.is_ordinary() || range.cause == Cause::Product || (range.cause == Cause::Count && has_activation))
    return {};
  return with_bounds({.cause = Cause::Product}, {-range.magnitude(), range.magnitude()});
}

struct RangeRule {
  std::string_view op;
  Range (*range)(const Operands&);
  // For an op that adds up elements.
  std::optional<double> (*terms)(const Node&) = nullptr;
};

// A rule for a `Sensitive` op also vouches that nothing within the op is larger than its inputs and outputs.
constexpr auto kRules = std::to_array<RangeRule>({
    {"Add", add},
    {"Sub", add},
    {"Mul", multiply},
    {"Div", divide},
    {"Reciprocal", reciprocal},
    {"Pow", power},
    {"Sin", periodic},
    {"Cos", periodic},
    {"Tan", periodic},
    {"Cast", converted},
    {"CastLike", converted},
    {"Range", counts},
    {"ConstantOfShape", filled},
    {"ReduceSum", sum, reduced_terms},
    {"ReduceL1", sum, reduced_terms},
    {"ReduceSumSquare", sum_of_squares, reduced_terms},
    {"CumSum", running_sum, running_terms},
    {"ReduceMean", mean, reduced_terms},
    {"GlobalAveragePool", mean, reduced_terms},
    {"Softmax", softmax},
    {"LogSoftmax", log_softmax},
    {"BatchNormalization", ordinary},
    {"RNN", ordinary},
    {"GRU", ordinary},
    {"LSTM", ordinary},
    {"Attention", ordinary},
    {"MultiHeadAttention", ordinary},
    {"GroupQueryAttention", ordinary},
});

const RangeRule* rule_of(const Node& node) {
  const auto rule = std::ranges::find(kRules, node.op_type, &RangeRule::op);
  return node.def && rule != kRules.end() ? &*rule : nullptr;
}

Range by_record(const Operands& in) {
  const OpDef& def = *in.node.def;
  if (def.precision == Precision::Gains) return product_of(in);
  if (const std::optional<Curve> curve = Curve::of(in.node)) return curve->image(in.ranges[curve->argument()]);
  if (def.precision == Precision::Sensitive || def.is_random) return {};
  const Range range = in.joined();
  // What is picked from a weight, such as an embedding, is an activation.
  const Value* data = in.node.input(0);
  const bool is_weight = data && data->abstract.constant && data->abstract.constant.count() > kMaxElements;
  if (is_weight && range.is_ordinary() && range.cause != Cause::Count) return {.least = range.least};
  // Other ops may pad with zeros.
  return def.moves.empty() ? with_bounds(range, {range.low, range.high, 0}) : range;
}

std::string normalization_risk(const Operands& in, const Limits& limits) {
  if (in.node.flag("training_mode") || in.node.outputs().size() > 1) return "it sums squares over the whole batch";
  const double least = std::max(in[4].low, 0.0) + in.node.number("epsilon");
  // A few bits below the normal numbers, their roots are still close enough.
  if (least >= limits.smallest_normal / 8) return {};
  return lathe::format("it divides by the root of a variance as small as {}", with_digits(least, 2));
}

}  // namespace

Range result_range(const Node& node, const Ranges& ranges) {
  if (!node.def) return {};
  const Operands in{node, ranges};
  const RangeRule* rule = rule_of(node);
  Range range = rule ? rule->range(in) : by_record(in);
  const Range all = in.joined();
  const bool is_product = node.def->precision == Precision::Gains;
  const bool keeps_state =
      !node.def->moves.empty() || node.def->only_reshapes || node.is("Cast") || is_addition(node) || node.is("Mul");
  range.follows_product = is_product || all.follows_product;
  range.is_state = all.is_state && keeps_state;
  return range;
}

std::string inner_risk(const Node& node, const Ranges& ranges, const Limits& limits) {
  const Operands in{node, ranges};
  if (node.schema->attribute("reduction") && node.text("reduction", "none") != "none")
    return "it may combine any number of elements into one";
  if (node.def->precision != Precision::Sensitive || node.def->elementwise) return {};
  if (node.schema->attribute("stash_type") && node.data_type("stash_type", DataType::Float) == DataType::Float)
    return {};
  const RangeRule* rule = rule_of(node);
  if (!rule) return "the squares, sums or positions within it have no known range";
  if (node.is("BatchNormalization")) return normalization_risk(in, limits);
  if (node.is("Attention") && node.output(3)) return "runtimes give out its scores in float32 alone";
  if (!rule->terms) return {};
  const std::optional<double> terms = rule->terms(node);
  if (terms && *terms <= limits.largest_count) return {};
  return lathe::format("it sums {} terms, and a sum in {} stalls after {}",
                       terms ? lathe::format("{}", static_cast<int64_t>(*terms)) : "any number of", limits.type,
                       static_cast<int64_t>(limits.largest_count));
}

bool is_periodic(const Node& node) { return rule_of(node) && rule_of(node)->range == periodic; }

bool is_addition(const Node& node) { return rule_of(node) && rule_of(node)->range == add; }

}  // namespace lathe::precision
