#include "passes/target/integer_ranges.h"

#include <algorithm>

#include "ops/op.h"
#include "passes/queries.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Range = std::optional<Bounds>;

bool is_whole(DataType type) { return is_integer(type) || type == DataType::Bool; }

Bounds hull(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Range of_type(DataType type) {
  if (type == DataType::Bool) return Bounds{0, 1};
  const int bits = is_integer(type) ? bit_width(type).value_or(64) : 64;
  if (bits == 64) return std::nullopt;
  const int64_t count = int64_t{1} << bits;
  return is_signed_integer(type) ? Bounds{-count / 2, (count / 2) - 1} : Bounds{0, count - 1};
}

Bounds of_dims(const Dims& dims) {
  Bounds all{0, 0};
  for (const Dim& dim : dims) all = hull(all, dim.bounds());
  return all;
}

Range of_contents(const Abstract& value) {
  if (value.symbolic) return of_dims(*value.symbolic);
  // Reading a narrower weight would cost more than it could tell.
  if (!value.constant || (value.constant.count() > kMaxElements && of_type(value.dtype))) return std::nullopt;
  const Ints elements = to_integers(value.constant.loaded());
  if (elements.empty()) return Bounds{0, 0};
  const auto [low, high] = std::ranges::minmax(elements);
  return Bounds{low, high};
}

// An end at the limit of int64 stands for none.
Range if_held(Range range, DataType type) {
  const bool is_bounded = range && range->low != Bounds{}.low && range->high != Bounds{}.high;
  return is_bounded && holds_integers(type, range->low, range->high) ? range : std::nullopt;
}

// Of an op that gives positions in its first input: along an axis, or else along any.
Range of_positions(const Node& node) {
  const Abstract& data = node.input(0)->abstract;
  if (!data.shape || data.shape->empty()) return std::nullopt;
  const Dims sizes = node.is("NonZero") ? *data.shape : Dims{data.dim(node.integer("axis"))};
  const int64_t longest = std::min(of_dims(sizes).high, kMaxSize);
  return Bounds{0, std::max<int64_t>(longest - 1, 0)};
}

// Each element of the first output lies between elements of the inputs of its type, or is 0.
bool stays_within_inputs(const Node& node) {
  return is_one_of(node, {"Clip", "Max", "Min", "Pad", "Range", "Relu", "Trilu"});
}

}  // namespace

IntegerRanges::IntegerRanges(const Graph& root) : by_id_(root.arena().value_count()) {
  const auto note_constants = [this](const Graph& graph) {
    for (const Value* value : graph.initializers()) {
      if (is_whole(value->dtype())) by_id_[value->id()] = if_held(of_contents(value->abstract), value->dtype());
    }
  };
  note_constants(root);
  for_each_node(root, [&](const Node& node) {
    for (const Graph* subgraph : node.subgraphs()) note_constants(*subgraph);
    for (const Value* output : node.outputs()) {
      if (!output || !node.def || !output->abstract.is_tensor() || !is_whole(output->dtype())) continue;
      // A constant that an op computes may have wrapped on the way.
      const bool trusts_contents = node.is("Constant") || output->abstract.symbolic;
      Range& range = by_id_[output->id()];
      if (trusts_contents) range = if_held(of_contents(output->abstract), output->dtype());
      if (!range) range = if_held(derive(node, output->output_index()), output->dtype());
    }
  });
}

Range IntegerRanges::proven(const Value& value) const { return by_id_[value.id()]; }

Range IntegerRanges::of(const Value& value) const { return proven(value) ? proven(value) : of_type(value.dtype()); }

Range IntegerRanges::derive(const Node& node, size_t output) const {
  if (node.is("Cast")) return of(*node.input(0));
  if (node.is("ConstantOfShape")) {
    const auto* value = node.get<Tensor>("value");
    return value ? of_contents(Abstract::of(*value)) : std::nullopt;
  }
  if (node.is("ArgMax") || node.is("ArgMin") || node.is("NonZero") || (node.is("TopK") && output == 1))
    return of_positions(node);
  if (!node.def->moves.empty() || stays_within_inputs(node) || node.is("TopK")) return hull_of_inputs(node, output);
  return arithmetic(node);
}

Range IntegerRanges::hull_of_inputs(const Node& node, size_t output) const {
  Bounds all{0, 0};
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const bool reaches_output = node.def->moves.empty()
                                    ? node.schema->input(i).variable == node.schema->output(output).variable
                                    : node.def->moves.contains(i);
    if (!node.input(i) || !reaches_output) continue;
    const Range range = of(*node.input(i));
    if (!range) return std::nullopt;
    all = hull(all, *range);
  }
  return all;
}

Range IntegerRanges::arithmetic(const Node& node) const {
  // Operands of 32 bits keep each of these results within int64.
  const auto operand = [&](size_t i) { return node.input(i) ? if_held(of(*node.input(i)), DataType::Int32) : Range(); };
  const auto around_zero = [](Bounds x) { return hull(x, {-x.high, -x.low}); };
  const Range a = operand(0);
  const Range b = operand(1);
  if (node.is("Mod") && b) return b->low >= 0 && !node.flag("fmod") ? Bounds{0, b->high} : around_zero(*b);
  if (!a) return std::nullopt;
  if (node.is("Neg")) return Bounds{-a->high, -a->low};
  if (node.is("Abs")) return Bounds{0, around_zero(*a).high};
  if (!b) return std::nullopt;
  if (node.is("Add")) return Bounds{a->low + b->low, a->high + b->high};
  if (node.is("Sub")) return Bounds{a->low - b->high, a->high - b->low};
  if (node.is("Div")) return b->low >= 0 ? hull(*a, {0, 0}) : around_zero(*a);
  if (!node.is("Mul")) return std::nullopt;
  const auto [low, high] = std::minmax({a->low * b->low, a->low * b->high, a->high * b->low, a->high * b->high});
  return Bounds{low, high};
}

}  // namespace lathe
