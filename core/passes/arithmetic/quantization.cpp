#include "passes/arithmetic/quantization.h"

#include <algorithm>
#include <cmath>

#include "analysis/effects.h"

namespace lathe {

double Quantization::quantized(double number) const {
  return std::clamp(std::rint(static_cast<float>(number) / scale) + zero_point, lowest, highest);
}

std::optional<Quantization> quantization_of(const Node* node) {
  if (!node || !marks_quantization(*node) || node->flag("precision")) return std::nullopt;
  const bool quantizes = node->op_type == "QuantizeLinear";
  const DataType real = (quantizes ? node->input(0) : node->output())->dtype();
  const DataType integer = (quantizes ? node->output() : node->input(0))->dtype();
  const auto scale = node->input(1)->abstract.number();
  const auto zero_point = node->input(2) ? node->input(2)->abstract.number() : 0;
  if (real != DataType::Float || node->input(1)->dtype() != real || !is_integer(integer) || bit_width(integer) > 16 ||
      !zero_point || !(scale >= 0x1p-100 && scale <= 0x1p100)) {
    return std::nullopt;
  }
  const double count = 1 << *bit_width(integer);
  const double lowest = is_signed_integer(integer) ? -count / 2 : 0;
  return Quantization{static_cast<float>(*scale), *zero_point, lowest, lowest + count - 1};
}

std::optional<double> number_through_quantization(const Value& value) {
  const auto back = quantization_of(value.produced_by("DequantizeLinear"));
  if (!back) return value.abstract.number();
  const Value& integer = *value.producer()->input(0);
  auto number = integer.abstract.number();
  if (const auto there = quantization_of(integer.produced_by("QuantizeLinear"))) {
    number = integer.producer()->input(0)->abstract.number();
    if (number) number = there->quantized(*number);
  }
  if (!number) return std::nullopt;
  return static_cast<float>(*number - back->zero_point) * back->scale;
}

}  // namespace lathe
