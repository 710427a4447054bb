#include "support/threads.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <vector>

namespace lathe {

TEST_CASE("a pool does each iteration once, in loop after loop", "[threads]") {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    CHECK(pool.size() == threads);
    constexpr int kLoops = 200;
    std::vector<int> visits(kLoops);
    for (std::ptrdiff_t count = 0; count <= kLoops; ++count) {
      pool.for_each(count, [&](std::ptrdiff_t i) { ++visits[i]; });
      pool.for_ranges(count, 1000, [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
        for (std::ptrdiff_t i = begin; i < end; ++i) ++visits[i];
      });
    }
    std::vector<int> wanted(kLoops);
    std::ranges::generate(wanted, [left = kLoops]() mutable { return 2 * left--; });
    CHECK(visits == wanted);
  }
}

}  // namespace lathe
