// Operations on views, of which the tuned ops are made. Each adds steps to a program.
#pragma once

#include <vector>

#include "kernels/simd/rows.h"
#include "runtime/plan/program.h"

namespace lathe::plan {

// Copies only if no view will do.
View reshape(Program& program, const View& x, const Indices& dims);
View concat(Program& program, const std::vector<View>& parts, Index axis);
// `picks` must be within the axis.
View gather(Program& program, const View& x, Index axis, Indices picks);

struct Margins {
  bool is_none() const;

  Indices before;  // For each axis; none is negative.
  Indices after;
};

View pad(Program& program, const View& x, const Margins& margins, float value, const Order& order);
// If `x` is the result of padding with zeros, returns what was padded and adds the amounts to `margins`.
View strip_zeros(const View& x, Margins& margins);

// The axes stay, with one position.
View reduce(Program& program, simd::Reduction reduction, const View& x, const Indices& axes);
View mean(Program& program, const View& x, const Indices& axes);
View softmax(Program& program, const View& x, Index axis);

}  // namespace lathe::plan
