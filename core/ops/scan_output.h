// What one output of a loop's body gives over the trips.
#pragma once

#include <vector>

#include "ops/op.h"

namespace lathe {

class ScanOutput {
 public:
  void add(const Datum& value);
  void reverse();
  // The values along a new axis. If there are none, output `index` of `body` gives the type and the other sizes.
  Tensor stacked(const Graph& body, size_t index, int64_t axis = 0) const;

 private:
  std::vector<Tensor> values_;
};

}  // namespace lathe
