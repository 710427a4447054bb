#include "passes/target/exactness.h"

#include <algorithm>

#include "analysis/effects.h"
#include "ops/op.h"
#include "passes/queries.h"

namespace lathe {
namespace {

// What an op does with the elements of one of its type groups.
enum class Role : uint8_t {
  Moves,     // Copies them.
  Selects,   // Compares them, and gives some of them, or other values of the same type.
  Reads,     // Gives results of another type.
  Wraps,     // Integer arithmetic whose low bits depend only on the low bits of its operands.
  Computes,  // Needs the true operands, and its results may not fit the type.
  Unknown,
};

// The maximum of nothing is the lowest value of the type.
bool reduces_something(const Node& node) {
  const Shape& from = node.input(0)->shape();
  const Shape& to = node.output()->shape();
  return from && to && std::ranges::all_of(*from, [&](const Dim& dim) {
           return dim.bounds().low > 0 || std::ranges::find(*to, dim) != to->end();
         });
}

Role integer_role(const Node& node) {
  if (node.is("Clip") || (is_one_of(node, {"ReduceMax", "ReduceMin"}) && reduces_something(node))) return Role::Selects;
  if (is_one_of(node, {"Add", "Sub", "Mul", "Neg", "MatMul", "Einsum", "CumSum", "ReduceSum", "BitwiseAnd", "BitwiseOr",
                       "BitwiseXor", "BitwiseNot"})) {
    return Role::Wraps;
  }
  return is_one_of(node, {"Abs", "Div", "Mod", "BitShift", "PRelu", "Range", "ScatterElements", "ScatterND"})
             ? Role::Computes
             : Role::Unknown;
}

Role float_role(const Node& node) {
  if (is_one_of(node, {"Abs", "Neg", "Floor", "Ceil", "Round", "ReduceMax", "ReduceMin"})) return Role::Selects;
  // How many elements it gives depends on how it rounds.
  return node.is("Range") ? Role::Unknown : Role::Computes;
}

Role role_of(const Node& node, const TypeGroup& group) {
  if (is_one_of(node, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "ArgMax", "ArgMin", "NonZero"}))
    return Role::Selects;
  if (group.outputs.empty()) return Role::Reads;
  const bool scatters = is_one_of(node, {"ScatterElements", "ScatterND"}) && node.text("reduction", "none") == "none";
  if (node.def->moves.contains(group.inputs[0]) || scatters || is_one_of(node, {"Pad", "Trilu"})) return Role::Moves;
  if (is_one_of(node, {"Max", "Min", "Relu", "Sign", "MaxPool", "TopK", "Unique"})) return Role::Selects;
  return is_float(group.type) ? float_role(node) : integer_role(node);
}

// Casts to and from the other types have rules of their own, such as saturation.
bool is_plain(DataType type) {
  return type == DataType::Bool || (is_integer(type) && bit_width(type) >= 8) ||
         (is_float(type) && bit_width(type) >= 16);
}

// For these the type itself, and not only the value, decides the result.
bool depends_on_type(const Node& node) {
  const bool spells = node.is("Cast") && node.output()->dtype() == DataType::String;
  return spells || has_effects(node) || marks_quantization(node) ||
         is_one_of(node, {"BitCast", "CastLike", "DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul", "Pack",
                          "Unpack"}) ||
         node.op_type == "GatherBlockQuantized" || node.domain == "ai.onnx.ml";
}

DataType with_32_bits(DataType type) {
  if (type == DataType::Int64) return DataType::Int32;
  if (type == DataType::Uint64) return DataType::Uint32;
  return type == DataType::Double ? DataType::Float : type;
}

}  // namespace

bool Exactness::fits(const Value& value, DataType type, bool is_result) const {
  const std::optional<Bounds> range = is_result ? ranges_.proven(value) : ranges_.of(value);
  if (range && holds_integers(type, range->low, range->high)) return true;
  const DataType assumed = with_32_bits(value.dtype());
  const bool is_known_not_to = value.abstract.constant && is_integer(value.dtype());
  return narrow_ && assumed != value.dtype() && !is_known_not_to && holds_every_value(type, assumed);
}

// For an output whose type an attribute sets.
bool Exactness::can_create(const Node& node, DataType type) const {
  const Value& output = *node.output();
  const bool widens = holds_every_value(type, output.dtype());
  if (node.is("ConstantOfShape")) return widens || (ranges_.proven(output) && fits(output, type, true));
  if (!node.is("Cast") || !is_plain(node.input(0)->dtype()) || output.dtype() == DataType::Bool) return false;
  const bool loses_nothing = holds_every_value(output.dtype(), node.input(0)->dtype()) || ranges_.proven(output);
  return loses_nothing && (widens || fits(output, type, true));
}

std::optional<Conduct> Exactness::conduct(const Node& node, const TypeGroup& group, DataType type) const {
  if (!group.allows(type) || !is_plain(group.type) || !is_plain(type) || depends_on_type(node)) return std::nullopt;
  if (group.inputs.empty()) return can_create(node, type) ? std::optional(Conduct{}) : std::nullopt;
  const Role role = role_of(node, group);
  const bool only_picks = role == Role::Moves || role == Role::Selects;
  if (role == Role::Unknown || (is_float(type) != is_float(group.type) && !only_picks)) return std::nullopt;
  if (!holds_every_value(type, group.type)) {
    const auto input_fits = [&](uint32_t i) { return fits(*node.input(i), type, false); };
    const auto output_fits = [&](uint32_t i) { return only_picks || fits(*node.output(i), type, true); };
    // A shift by the width of a type, or more, is undefined.
    if (node.is("BitShift") || !std::ranges::all_of(group.inputs, input_fits)) return std::nullopt;
    return std::ranges::all_of(group.outputs, output_fits) ? std::optional(Conduct{}) : std::nullopt;
  }
  if (role == Role::Moves) return Conduct{.takes_strays = true, .passes_strays = true};
  if (role == Role::Selects || role == Role::Reads) return Conduct{};
  const bool may_overflow = !ranges_.proven(*node.output(group.outputs[0]));
  return Conduct{
      .takes_strays = role == Role::Wraps, .passes_strays = role == Role::Wraps, .makes_strays = may_overflow};
}

}  // namespace lathe
