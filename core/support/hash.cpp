#include "support/hash.h"

#include <cmath>
// After <cmath>, which its SIMD code would otherwise include within `extern "C"`.
#include <xxhash.h>

namespace lathe {

uint64_t hash_bytes(Bytes bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

}  // namespace lathe
