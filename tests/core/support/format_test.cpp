#include "abstract/dim.h"
// After dim.h, whose `to_string` a number can reach by conversion.
#include <catch2/catch_test_macros.hpp>

#include "support/format.h"

TEST_CASE("a number is formatted as a number", "[format]") {
  CHECK(lathe::format("{} {:.1f} {}", 0.5, 2.25F, lathe::Dim(3)) == "0.5 2.2 3");
}
