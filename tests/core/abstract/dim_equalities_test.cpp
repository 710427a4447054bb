#include "abstract/dim_equalities.h"

#include <catch2/catch_test_macros.hpp>

namespace lathe {
namespace {

const Dim past(Symbol{"past"}), seq(Symbol{"seq"}), total(Symbol{"total"}), positional(Symbol{"x[1]"});
const Dim opaque(Symbol{.id = 2});

std::string simplify_with(const Dim& a, const Dim& b, const Dim& dim) {
  DimEqualities equalities;
  equalities.add(a, b);
  return to_string(equalities.simplify(dim));
}

}  // namespace

TEST_CASE("DimEqualities: an equation eliminates its least informative atom", "[dim]") {
  CHECK(simplify_with(positional, seq, 2 * positional) == "2 * seq");
  CHECK(simplify_with(seq, positional, 2 * positional) == "2 * seq");
  CHECK(simplify_with(opaque, seq + 1, opaque) == "seq + 1");
  CHECK(simplify_with(past + seq, total, total - seq) == "past");
  CHECK(simplify_with(64 * (past + positional), 64 * (past + seq), positional) == "seq");
  CHECK(simplify_with(past + *broadcast(seq, positional), past + seq, *broadcast(seq, positional)) == "seq");
}

TEST_CASE("DimEqualities: nothing follows that the equation does not imply", "[dim]") {
  // `past` may be 0.
  CHECK(simplify_with(past * positional, past * seq, positional) == "x[1]");
  // `positional` may be 1.
  CHECK(simplify_with(*broadcast(seq, positional), seq, positional) == "x[1]");
  CHECK(simplify_with(floor_div(positional, 2), floor_div(seq, 2), positional) == "x[1]");
}

TEST_CASE("DimEqualities: a later equation applies to earlier ones", "[dim]") {
  DimEqualities equalities;
  equalities.add(opaque, positional + 1);
  equalities.add(positional, seq);
  CHECK(equalities.simplify(opaque) == seq + 1);
}

}  // namespace lathe
