#include "passes/precision/holds.h"

#include "ops/op.h"
#include "passes/precision/range_rules.h"
#include "runtime/compare/difference.h"

namespace lathe::precision {
namespace {

std::string_view origin(Cause cause) {
  switch (cause) {
    case Cause::Constant: return " from a constant";
    case Cause::Scale: return " after scaling";
    case Cause::Square: return " as a power";
    case Cause::Sum: return " over many terms";
    case Cause::Count: return " as a size or a position";
    case Cause::Inverse: return " as an inverse";
    case Cause::Function: return " from a steep function";
    case Cause::Product: return " as a product of large values";
    case Cause::Measured: return " going by the samples";
    default: return "";
  }
}

}  // namespace

Holds::Holds(const Graph& graph, DataType type, const Measurements& measured)
    : limits_(type), measured_(measured), ranges_(graph, measured), needs_(find_needs(graph, ranges_, limits_)) {}

std::string Holds::out_of_range(const Value& value) const {
  const Range& range = ranges_[value];
  const Need& need = needs_[value.id()];
  const auto too_large = [&](std::string_view limit, double bound) {
    return lathe::format("{} may reach {}{}, and {} {} {}", quote(value.name), with_digits(range.magnitude(), 2),
                         value.is_constant() ? "" : origin(range.cause), limits_.type, limit, with_digits(bound, 5));
  };
  if (range.cause == Cause::Count && range.magnitude() > limits_.largest_count)
    return too_large("counts only to", limits_.largest_count);
  if (std::min(range.magnitude(), need.saturation) > limits_.largest) return too_large("ends at", limits_.largest);
  // That is the spacing of the subnormal numbers.
  const bool misses_bits = need.resolution < 2 * limits_.smallest_normal / limits_.largest_count;
  if (range.least >= limits_.smallest_normal || !misses_bits) return {};
  return lathe::format("{} matters down to {}, and {} loses digits below {}", quote(value.name),
                       with_digits(range.least, 2), limits_.type, with_digits(limits_.smallest_normal, 2));
}

std::string Holds::of(const Value& value) const {
  if (std::string reason = out_of_range(value); !reason.empty()) return reason;
  const Need& need = needs_[value.id()];
  if (need.exact_for && !value.is_constant())
    return lathe::format("{} must be exact for {}", quote(value.name), *need.exact_for);
  if (need.nonzero_for) return lathe::format("{} must not round to 0 before {}", quote(value.name), *need.nonzero_for);
  const auto seen = measured_.find(value.id());
  if (seen == measured_.end() || !seen->second.spoils) return {};
  return lathe::format("on the samples, rounding {} gives {} an error of {}", quote(value.name), *seen->second.spoils,
                       with_digits(seen->second.error, 2));
}

std::string Holds::of(const Node& node) const {
  if (node.def->is_random && node.def->is_random(node)) return "it would draw other random numbers";
  const bool accumulates = node.def->elementwise && node.def->moves.empty() && !node.is("Cast") && node.output() &&
                           ranges_[*node.output()].is_state;
  return accumulates ? "its errors would add up over the trips of a loop" : inner_risk(node, ranges_, limits_);
}

}  // namespace lathe::precision
