// Computing new weights without reading the old ones until the model is written.
#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

namespace lathe {

// Results of up to this many elements are computed at once, so that passes can compare them.
inline constexpr int64_t kMaxEagerElements = 4096;

// The outputs of a bound op on constants, where `Tensor()` is an omitted input. A large result is a recipe if the op
// cannot fail once its inference rule has accepted the inputs. Throws an `Error` if the op cannot run.
std::vector<Tensor> fold(const Operation& op, const std::vector<Tensor>& inputs, size_t output_count = 1);

// The first output of a standard op at the newest opset.
Tensor fold(std::string_view op_type, const std::vector<Tensor>& inputs, Attributes attributes = {});

// Whether `fold` of this op would leave its large inputs unread.
bool folds_lazily(const Operation& op, const std::vector<Tensor>& inputs);

}  // namespace lathe
