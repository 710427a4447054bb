// What QuantizeLinear and DequantizeLinear do when they have one constant scale and zero point.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace lathe {

struct Quantization {
  double quantized(double number) const;
  friend bool operator==(const Quantization&, const Quantization&) = default;

  float scale;
  double zero_point;
  // The range of the integer type.
  double lowest;
  double highest;
};

// For a node between float and integers of up to 16 bits, with a scale that brings each of those back unchanged.
std::optional<Quantization> quantization_of(const Node* node);

// The number that the value is: a constant, or one that has been quantized and dequantized.
std::optional<double> number_through_quantization(const Value& value);

}  // namespace lathe
