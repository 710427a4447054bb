// Examples of what symbolic dimensions simplify, decide and print.
#include "abstract/dim.h"

#include <catch2/catch_test_macros.hpp>

namespace lathe {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

Dim size(std::string name, Bounds bounds = kSizeBounds) { return Dim(Symbol{std::move(name), 0, bounds}); }
Dim both(const Dim& a, const Dim& b) { return broadcast(a, b).value(); }

const Dim b = size("b");
const Dim h = size("h");
const Dim m = size("m");
const Dim n = size("n");
const Dim p = size("p");
const Dim s = size("s");
const Dim positive = size("k", {1, kMaxSize});
const Dim integer = size("i", {});

struct Form {
  Dim dim;
  const char* text;
};

void check_forms(std::initializer_list<Form> forms) {
  int row = 0;
  for (const Form& form : forms) {
    CAPTURE(++row);
    CHECK(to_string(form.dim) == form.text);
  }
}

struct Decision {
  Dim a;
  Dim b;
  std::optional<bool> expected;
};

void check_decisions(decltype(decide_equal)* decide, std::initializer_list<Decision> decisions) {
  for (const Decision& row : decisions) {
    CAPTURE(to_string(row.a), to_string(row.b));
    CHECK(decide(row.a, row.b) == row.expected);
  }
}

TEST_CASE("Dim: arithmetic has one normal form", "[dim]") {
  check_forms({
      {s + p, "p + s"},
      {(n + 1) * (n - 1), "n * n - 1"},
      {n + m - n - m, "0"},
      {4 - n, "4 - n"},
      {-n - 1, "-n - 1"},
      {s - p * 2, "s - 2 * p"},
      {product(Dims{s, 12, b, 64}), "768 * b * s"},
      {product({}), "1"},
      {Dim::unknown() * 0, "?"},
      {Dim::unknown() + n, "?"},
  });
  CHECK(s + p == p + size("s"));
  CHECK((s + p).hash() == (p + size("s")).hash());
  CHECK(Dim::unknown() != Dim::unknown());
}

TEST_CASE("Dim: overflow is unknown", "[dim]") {
  check_forms({
      {Dim(kMax) + 1, "?"},
      {Dim(kMin) - 1, "?"},
      {-Dim(kMin), "?"},
      {Dim(kMax) * 2, "?"},
      {floor_div(kMin, -1), "?"},
      {truncating_div(kMin, -1), "?"},
      {floor_mod(kMin, -1), "0"},
      {ceil_div(kMin, 2), "-4611686018427387904"},
      {n + kMax, "?"},
      {n * kMax, "?"},
      {kMin - n, "?"},
      {kMax - n, "9223372036854775807 - n"},
      {maximum(n + kMin, 0), "0"},
      {maximum(b * s - kMax, 0), "max(b * s - 9223372036854775807, 0)"},
      {floor_div(n, kMax), "0"},
      {minimum(n, kMax - m), "n"},
  });
}

TEST_CASE("Dim: divisions compose and cancel", "[dim]") {
  check_forms({
      {floor_div(floor_div(h + 1, 2) + 1, 2), "(h + 3) // 4"},
      {floor_div(h + 2 - 3, 2) + 1, "(h + 1) // 2"},
      {ceil_div(h, 2), "(h + 1) // 2"},
      {floor_div(n * 4 + m, 4), "n + m // 4"},
      {floor_div(n * 6 + 3, 4), "n + (n + 1) // 2"},
      {floor_div(floor_div(n, 3) * 3, 3), "n // 3"},
      {n - floor_div(n, 2), "(n + 1) // 2"},
      {floor_div(n, 2) + ceil_div(n, 2), "n"},
      {floor_div(h, 4) + floor_mod(floor_div(h, 4), 2), "2 * ((h + 4) // 8)"},
      {n - floor_div(n, 4), "n - n // 4"},
      {floor_mod(n, 2), "n % 2"},
      {ceil_div(maximum(n * 2 - 1, 0), 2), "n"},
      {floor_div(minimum(n, 512), 2), "min(n, 512) // 2"},
      {floor_div(n, -2), "-((n + 1) // 2)"},
      {floor_div(-7, 2), "-4"},
      {floor_div(n, 0), "?"},
      {floor_div(b * s * 768, b * 64), "12 * s"},
      {floor_div(p * b + s * b, p + s), "b"},
      {floor_div(b * s, b * 2), "s // 2"},
      {floor_div(n * m + 1, n), "m + 1 // n"},
      {floor_div(n, m + 1), "n // (m + 1)"},
      {floor_div(n, n + 1), "0"},
      {exact_div(b * s * 768, b * 64), "12 * s"},
      {exact_div(n * n - m * m, n + m), "n - m"},
      {exact_div(n * 3, 2), "?"},
      {exact_div(n + 1, n), "?"},
      {exact_div(n, 0), "?"},
      {truncating_div(-7, 2), "-3"},
      {truncating_div(n, -2), "-(n // 2)"},
      {truncating_div(n, integer), "?"},
      {floor_mod(7, -2), "-1"},
      {floor_mod(n, 7), "n % 7"},
      {floor_mod(n * 14, 7), "0"},
      {floor_mod(n, 7) * 2 + 1, "2 * (n % 7) + 1"},
  });
}

TEST_CASE("Dim: a deep network's sizes stay short", "[dim]") {
  Dim height = size("height");
  for (int stage = 0; stage < 5; ++stage) {
    height = floor_div(height + 2 - 3, 2) + 1;
    for (int layer = 0; layer < 30; ++layer) height = floor_div(height + 2 - 3, 1) + 1;
  }
  CHECK(to_string(height) == "(height + 31) // 32");
}

TEST_CASE("Dim: padding to a window is seen to be a multiple of it", "[dim]") {
  for (const Dim& side : {h, floor_div(h, 4), floor_div(h + 4, 8)}) {
    const Dim padding = floor_mod(7 - floor_mod(side, 7), 7);
    CHECK(padding.bounds() == Bounds{0, 6});
    CHECK(exact_div(side + padding, 7) == ceil_div(side, 7));
    CHECK(minimum(side, side + padding) == side);
  }
}

TEST_CASE("Dim: minima and maxima drop what cannot win", "[dim]") {
  check_forms({
      {minimum(n, kMax), "n"},
      {minimum(b * s * 768, kMax), "768 * b * s"},
      {minimum(s, p + s), "s"},
      {maximum(n, 0), "n"},
      {maximum(integer, 0), "max(i, 0)"},
      {minimum(maximum(n - 1, 0), n), "max(n - 1, 0)"},
      {minimum(n, minimum(n, 512)), "min(n, 512)"},
      {minimum(minimum(n, 512), minimum(4, m)), "min(m, n, 4)"},
      {minimum(n + 1, m + 1), "min(m, n) + 1"},
      {minimum(n * 2 + p, m * 2 + p), "p + 2 * min(m, n)"},
      {minimum(minimum(n, 8) + 1, 4), "min(n, 3) + 1"},
      {maximum(n - m, 0), "max(n - m, 0)"},
      {maximum(n - minimum(n, 4), 0), "n - min(n, 4)"},
      {minimum(n, floor_div(n, 2)), "n // 2"},
      {minimum(n, Dim::unknown()), "?"},
  });
}

TEST_CASE("Dim: broadcasting keeps every size that can matter", "[dim]") {
  check_forms({
      {both(n, 1), "n"},
      {both(n, 5), "5"},
      {both(n, 0), "0"},
      {both(Dim::unknown(), 5), "5"},
      {both(Dim::unknown(), 1), "?"},
      {both(Dim::unknown(), n), "?"},
      {both(n, m), "max(m, n) * min(m, n, 1)"},
      {both(both(n, m), n), "max(m, n) * min(m, n, 1)"},
      {floor_div(p, both(n, m)), "p // (max(m, n) * min(m, n, 1))"},
      {both(n, m + 2), "m + 2"},
      {both(n, m * 2), "2 * m"},
      {both(n, minimum(n, 512)), "n"},
      {both(minimum(p + s, 512), p + s), "p + s"},
      {both(s, b * s), "b * s"},
      {both(positive, p + positive), "k + p"},
      // With p = 1 and s = 0 the result is 0.
      {both(s, p + s), "max(p + s, s) * min(p + s, s, 1)"},
  });
  CHECK(both(both(n, m), p) == both(n, both(p, m)));
  CHECK_FALSE(broadcast(2, 3).has_value());
  CHECK_FALSE(broadcast(n + 2, n + 3).has_value());
}

TEST_CASE("Dim: order is decided where it always holds", "[dim]") {
  check_decisions(decide_less_equal, {
                                         {floor_mod(n, 7), 6, true},
                                         {floor_mod(n, 7), 5, std::nullopt},
                                         {0, floor_mod(n, m), true},
                                         {floor_mod(n, p + s), p + s - 1, true},
                                         {0, n - minimum(n, 4), true},
                                         {floor_div(n, 2), n, true},
                                         {floor_div(n + 1, 2), n, true},
                                         {floor_div(n + 2, 2), n, std::nullopt},
                                         {floor_div(n, m), n, true},
                                         {b * floor_div(n, 2), b * n, true},
                                         {floor_div(minimum(n, 512), 2), floor_div(n, 2), true},
                                         {minimum(minimum(n, m), p), minimum(n, m), true},
                                         {0, maximum(h - 1, 0) * maximum(n - 1, 0), true},
                                         {0, b * s * n * m, true},
                                         {n, n * positive, true},
                                         {n, n * m, std::nullopt},
                                         {both(n, m), maximum(n, m), true},
                                         {n, both(n, m), std::nullopt},
                                         {n + 1, n, false},
                                         {Dim::unknown(), kMax, std::nullopt},
                                     });
}

TEST_CASE("Dim: equality is decided where it always or never holds", "[dim]") {
  check_decisions(decide_equal, {
                                    {n, -1, false},
                                    {b * s, -1, false},
                                    {n * 2 + 1, m * 2, false},
                                    {n, n + 1, false},
                                    {n, m, std::nullopt},
                                    {n, 0, std::nullopt},
                                    {b * s, kMax, std::nullopt},
                                    {n - floor_div(n, 2), floor_div(n + 1, 2), true},
                                    {n - minimum(n, 4), maximum(n - 4, 0), true},
                                    {Dim::unknown(), Dim::unknown(), std::nullopt},
                                });
}

TEST_CASE("Dim: names that Python would misread go in braces", "[dim]") {
  check_forms({
      {size("p2o.Dim.0"), "p2o.Dim.0"},
      {size("p2o.Dim.0") * 2, "2 * {p2o.Dim.0}"},
      {size("x[2]") + 1, "{x[2]} + 1"},
      {size("2d") + size("in") + size("max") + size("_ok2"), "{2d} + _ok2 + {in} + {max}"},
      {Dim(Symbol{"", 7}), "?7"},
  });
}

TEST_CASE("Dim: symbols are listed and replaced", "[dim]") {
  const Dim opaque(Symbol{"", 7});
  const Dim dim = minimum(n, opaque) + floor_div(n, 2);
  CHECK(dim.symbols().size() == 2);
  CHECK_FALSE(dim.is_resolved());
  CHECK(opaque != Dim(Symbol{"", 8}));
  CHECK((n * 2).as_symbol() == nullptr);
  const Dim replaced =
      substitute(dim, [](const Symbol& symbol) { return symbol.is_opaque() ? std::optional(n + m) : std::nullopt; });
  CHECK(replaced.is_resolved());
  CHECK(replaced == n + floor_div(n, 2));
}

TEST_CASE("Dim: expressions that keep growing become unknown", "[dim]") {
  using Step = Dim (*)(const Dim&);
  for (const Step step : std::initializer_list<Step>{
           [](const Dim& x) { return x * x; },
           [](const Dim& x) { return x * (n + m + p); },
           [](const Dim& x) { return floor_div(x + p, x + m); },
           [](const Dim& x) { return both(x + p, m); },
           [](const Dim& x) { return minimum(x * m, x * p + 1); },
       }) {
    Dim dim = n;
    size_t longest = 0;
    for (int round = 0; round < 200; ++round) {
      dim = step(dim);
      longest = std::max(longest, to_string(dim).size());
    }
    CHECK_FALSE(dim.is_known());
    CHECK(longest < 4000);
  }
}

}  // namespace
}  // namespace lathe
