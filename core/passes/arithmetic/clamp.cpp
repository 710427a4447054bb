#include "passes/arithmetic/clamp.h"

#include <cmath>

#include "passes/arithmetic/affine.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

constexpr int kBoundsAreInputsFrom = 11;

// NaN if it is not known.
double number_in(const Value* value) { return plain_constant(value) ? value->abstract.number().value_or(NAN) : NAN; }

// Where a bound of Clip is absent, it is the largest finite number.
Clamp clip_bounds(const Node& clip) {
  if (clip.opset < kBoundsAreInputsFrom) {
    const auto largest = static_cast<float>(float_format(DataType::Float).largest);
    return {clip.input(0), clip.number("min", -largest), clip.number("max", largest)};
  }
  const double largest = float_format(clip.output()->dtype()).largest;
  return {clip.input(0), clip.input(1) ? number_in(clip.input(1)) : -largest,
          clip.input(2) ? number_in(clip.input(2)) : largest};
}

std::optional<Clamp> extremum_bounds(const Node& node) {
  if (node.inputs().size() != 2) return std::nullopt;
  const size_t place = plain_constant(node.input(1)) ? 1 : 0;
  Value* x = node.input(1 - place);
  if (node.input(place)->abstract.rank() > x->abstract.rank().value_or(0)) return std::nullopt;
  const double bound = number_in(node.input(place));
  return node.is("Max") ? Clamp{x, bound, INFINITY} : Clamp{x, -INFINITY, bound};
}

}  // namespace

std::optional<Clamp> clamp_of(const Value& value) {
  const Node* node = value.producer();
  if (!node || !is_float(value.dtype())) return std::nullopt;
  std::optional<Clamp> clamp;
  if (node->is("Relu")) clamp = {node->input(0), 0, INFINITY};
  if (node->is("Clip")) clamp = clip_bounds(*node);
  if (node->is("Min") || node->is("Max")) clamp = extremum_bounds(*node);
  // In a function, the input may have no known type although the result has.
  return clamp && clamp->low <= clamp->high && clamp->input->dtype() == value.dtype() ? clamp : std::nullopt;
}

Value& make_clamp(const Clamp& clamp, Rewriter& rw) {
  const auto [x, low, high] = clamp;
  if (low == 0 && high == INFINITY) return rw.make("Relu", {x});
  if (rw.opset() < kBoundsAreInputsFrom) {
    if (x->dtype() != DataType::Float) fail("the bounds of this Clip are floats, not {}", x->dtype());
    return rw.make("Clip", {x}, {{"min", static_cast<float>(low)}, {"max", static_cast<float>(high)}});
  }
  const auto bound = [&](double number, double if_absent, std::string_view name) {
    return number == if_absent ? nullptr : &rw.constant(scalar_of(clamp.input->dtype(), number), name);
  };
  const double largest = float_format(x->dtype()).largest;
  return rw.make("Clip", {x, bound(low, -largest, "min"), bound(high, largest, "max")});
}

}  // namespace lathe
