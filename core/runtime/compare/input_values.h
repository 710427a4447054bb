// Generating the elements of an input.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/graph.h"
#include "tensor/datum.h"

namespace lathe {

// Masks, indices, axes and shapes keep their valid ranges in every distribution.
enum class Distribution : uint8_t {
  Default,
  // For a model that fails or gives NaN: positive floats, with integers that are 0 or 1, all 1, or all 0.
  Positive,
  Ones,
  Zeros,
  // For an output that stays empty: floats of magnitude 16 or 256, which pass a detector's score threshold.
  Large,
  // Each input is all positive, all negative or mixed, so that conditions on its sum or mean go both ways.
  RandomSign,
};

struct InputSampling {
  // Another attempt gives other elements.
  int attempt = 0;
  Distribution distribution = Distribution::Default;
};

// Elements that suit what the model does with them. Without `dims`, the shape is generated too. Throws an `Error` for
// a type that cannot be generated.
Datum make_input(const Value& input, const std::optional<Ints>& dims, const InputSampling& sampling);

// A float tensor of the type and shape of `like`, with elements from `low` to `high`.
Tensor make_float_input(const Value& input, const Tensor& like, double low, double high);

// An integer tensor of the type and shape of `like`, with elements of every magnitude that the type can represent.
Tensor make_wide_integer_input(const Value& input, const Tensor& like, int attempt);

// The float default of `input`, with each element multiplied by a positive factor other than 1. A default that is all
// zeros becomes positive.
Tensor vary_float_default(const Value& input);

}  // namespace lathe
