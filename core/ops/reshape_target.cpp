#include "ops/reshape_target.h"

#include <algorithm>

namespace lathe {

std::optional<Ints> constant_target(const Shape& from, const Dims& to) {
  Ints target;
  bool may_be_empty = false;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const Dim& size = to[axis];
    if (size.is_constant() && size.value() > 0) {
      target.push_back(size.value());
    } else if (from && axis < from->size() && (*from)[axis] == size) {
      target.push_back(0);
      may_be_empty = may_be_empty || !always_at_most(1, size);
    } else {
      target.push_back(-1);
    }
  }
  // -1 cannot be solved if the other sizes multiply to 0.
  if (std::ranges::count(target, -1) > (may_be_empty ? 0 : 1)) return std::nullopt;
  return target;
}

}  // namespace lathe
