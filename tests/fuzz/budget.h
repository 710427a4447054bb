// A cap on what code may allocate, which stands in for a cap on its work and is the same on every machine.
#pragma once

#include <cstddef>
#include <limits>

namespace lathe {

// While one lives, `operator new` holds the thread to it.
class Budget {
 public:
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  struct Limits {
    // A larger block is a finding, since a size from the input went unchecked.
    size_t plausible_block = kUnlimited;
    // Past these, in bytes and in blocks, allocating throws `std::bad_alloc`.
    size_t affordable_block = kUnlimited;
    size_t blocks = kUnlimited;
  };

  explicit Budget(Limits limits);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();
};

}  // namespace lathe
