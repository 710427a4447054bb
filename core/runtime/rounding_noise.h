// Monte Carlo arithmetic: random relative errors on the values that a model rounds, to measure how far rounding alone
// can move its outputs.
#pragma once

#include <cstdint>

#include "ir/graph.h"
#include "runtime/plan/program.h"
#include "runtime/rounding_model.h"
#include "support/random.h"
#include "tensor/datum.h"

namespace lathe {

class RoundingNoise {
 public:
  // Applies to all later perturbations, including those of steps that are already planned.
  void reset(const Perturbation& perturbation);

  // Replaces `datum`, the run-time contents of `value`, by a perturbed copy if `value` is subject to rounding.
  void perturb_datum(const Value& value, Datum& datum);
  // The same for a view of type `dtype`. Adds a step to `program`, which must not outlive this object.
  plan::View perturb_view(const Value& value, DataType dtype, const plan::View& view, plan::Program& program);

 private:
  enum class Mode : uint8_t { Never, UnlessIntegers, Always };

  static Mode select_mode(const Value& value);
  double get_amplitude(DataType dtype) const;
  template <class T>
  void perturb_elements(std::span<T> elements, size_t channel_count, DataType dtype, Mode mode);

  Perturbation perturbation_;
  Random random_{0};
};

}  // namespace lathe
