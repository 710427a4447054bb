// Hashes that are the same on every platform.
#pragma once

#include <cstdint>

#include "support/bytes.h"

namespace lathe {

uint64_t hash_bytes(Bytes bytes);

// Adds `value` to a running hash. Order matters.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  const uint64_t product = (hash * 0x9E3779B97F4A7C15 + value + 1) * 0xD6E8FEB86659FD93;
  return product ^ (product >> 32);
}

}  // namespace lathe
