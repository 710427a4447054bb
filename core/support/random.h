// Seeded random numbers that are the same on every platform.
#pragma once

#include <cstdint>

#include "support/hash.h"

namespace lathe {

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(mix(seed, 0)) {}

  uint64_t next() { return mix(mix(seed_, ++draws_), 0); }
  // From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(next() % static_cast<uint64_t>(high - low + 1));
  }
  double uniform(double low, double high) { return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53; }
  bool one_in(uint64_t odds) { return next() % odds == 0; }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace lathe
