// Relu, Clip, and Min or Max with a constant, seen alike as keeping floats within a range.
#pragma once

#include <optional>

#include "rewrite/rewriter.h"

namespace lathe {

struct Clamp {
  Value* input;
  double low;
  double high;
};

// What makes `value`, if it is such an op with known bounds, in order, that keeps the shape of its input.
std::optional<Clamp> clamp_of(const Value& value);

Value& make_clamp(const Clamp& clamp, Rewriter& rw);

}  // namespace lathe
