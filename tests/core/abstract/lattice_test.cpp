// The laws of join, refine, broaden and broadcast, on values that are drawn at random.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "abstract/abstract.h"
#include "error_of.h"
#include "support/random.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr int kDraws = 2000;

Dim named(const char* name) { return Dim(Symbol{name}); }
Abstract floats(Dims dims) { return Abstract::tensor(DataType::Float, std::move(dims)); }

// The truth is what holds when N is 2 and M is 3.
Dim evaluated(const Dim& dim) {
  return substitute(dim, [](const Symbol& symbol) { return std::optional<Dim>(symbol.name == "N" ? 2 : 3); });
}

Dim describe(int64_t number, Random& random) {
  switch (random.between(0, 4)) {
    case 0: return {};
    case 1: return named("N") + (number - 2);
    case 2: return named("M") + (number - 3);
    default: return number;
  }
}

Dims describe(const Ints& numbers, Random& random) {
  Dims dims;
  for (const int64_t number : numbers) dims.push_back(describe(number, random));
  return dims;
}

Ints draw_numbers(int64_t count, Random& random) {
  Ints numbers(static_cast<size_t>(count));
  for (int64_t& number : numbers) number = random.between(1, 2);
  return numbers;
}

Tensor draw_tensor(Random& random) {
  const Ints dims = draw_numbers(random.between(0, 2), random);
  const Ints values = draw_numbers(element_count(dims), random);
  return from_integers(random.one_in(8) ? DataType::Int32 : DataType::Int64, dims, values);
}

Datum draw_datum(Random& random) {
  if (!random.one_in(4)) return draw_tensor(random);
  std::vector<Datum> items(static_cast<size_t>(random.between(1, 2)));
  for (Datum& item : items) item = draw_tensor(random);
  return Datum::sequence(std::move(items));
}

// Some of what is true of `datum`.
Abstract describe(const Datum& datum, Random& random) {
  if (random.one_in(16)) return {};
  if (datum.kind == Datum::Kind::Sequence) {
    std::vector<Abstract> items;
    for (const Datum& item : datum.items) items.push_back(describe(item, random));
    const Abstract listed = Abstract::sequence_of(std::move(items));
    return random.one_in(2) ? listed : Abstract::sequence(listed.element(), describe(listed.length.value(), random));
  }
  const Tensor& tensor = datum.tensor;
  switch (random.between(0, 4)) {
    case 0: return Abstract::of(tensor);
    case 1: return Abstract::of(tensor.dtype(), tensor.dims(), describe(to_integers(tensor), random));
    case 2: return Abstract::tensor(random.one_in(2) ? tensor.dtype() : DataType::Undefined);
    default: return Abstract::tensor(tensor.dtype(), describe(tensor.dims(), random));
  }
}

bool holds(const Dim& claim, int64_t number) { return !claim.is_known() || evaluated(claim) == number; }

bool holds(const Dims& claims, const Ints& numbers) {
  return std::ranges::equal(claims, numbers, [](const Dim& claim, int64_t number) { return holds(claim, number); });
}

bool is_true_of(const Abstract& claim, const Datum& datum) {
  if (claim.kind == ValueKind::Unknown) return true;
  if (datum.kind == Datum::Kind::Sequence) {
    const auto fits_element = [&](const Datum& item) { return is_true_of(claim.element(), item); };
    return claim.kind == ValueKind::Sequence && holds(claim.length, std::ssize(datum.items)) &&
           std::ranges::all_of(datum.items, fits_element) &&
           (!claim.items || std::ranges::equal(*claim.items, datum.items, is_true_of));
  }
  const Tensor& tensor = datum.tensor;
  return claim.is_tensor() && (claim.dtype == DataType::Undefined || claim.dtype == tensor.dtype()) &&
         (!claim.shape || holds(*claim.shape, tensor.dims())) &&
         (!claim.constant || same_bits(claim.constant, tensor)) &&
         (!claim.symbolic || holds(*claim.symbolic, to_integers(tensor)));
}

}  // namespace

TEST_CASE("join is a sound least upper bound", "[lattice]") {
  Random random(1);
  for (int i = 0; i < kDraws; ++i) {
    const Datum x = draw_datum(random), y = random.one_in(2) ? x : draw_datum(random);
    const Abstract a = describe(x, random), b = describe(y, random), c = describe(x, random);
    const Abstract both = join(a, b);
    INFO(lathe::format("draw {}: {}, {} and {}", i, a, b, c));
    REQUIRE((is_true_of(both, x) && is_true_of(both, y)));
    REQUIRE(same_facts(join(a, a), a));
    REQUIRE(same_facts(join(b, a), both));
    REQUIRE(same_facts(join(both, c), join(a, join(b, c))));
    // So a loop that joins the same value again has reached its fixed point.
    REQUIRE(same_facts(join(both, a), both));
    REQUIRE(same_facts(join(a, Abstract()), Abstract()));
  }
}

TEST_CASE("refine and broaden keep to the truth", "[lattice]") {
  Random random(2);
  for (int i = 0; i < kDraws; ++i) {
    const Datum x = draw_datum(random);
    const Abstract a = describe(x, random), b = describe(x, random);
    const Abstract sharper = refine(a, b), broader = broaden(a);
    INFO(lathe::format("draw {}: {} and {}", i, a, b));
    REQUIRE((is_true_of(sharper, x) && is_true_of(broader, x)));
    REQUIRE((same_facts(refine(a, a), a) && same_facts(refine(a, {}), a) && same_facts(refine({}, a), a)));
    REQUIRE(same_facts(refine(sharper, b), sharper));
    REQUIRE(same_facts(refine(a, join(a, b)), a));
    REQUIRE((!broader.constant && !broader.symbolic && to_string(broader) == to_string(a)));
    REQUIRE((same_facts(broaden(broader), broader) && same_facts(join(a, broader), broader)));
    REQUIRE(same_facts(broaden(join(a, b)), join(broader, broaden(b))));
  }
}

TEST_CASE("broadcasting symbols agrees with broadcasting their values", "[lattice]") {
  Random random(3);
  for (int i = 0; i < kDraws; ++i) {
    const Ints x = draw_numbers(random.between(0, 3), random), y = draw_numbers(random.between(0, 3), random);
    Ints expected = x.size() < y.size() ? y : x;
    for (size_t back = 1; back <= std::min(x.size(), y.size()); ++back) {
      expected[expected.size() - back] = std::max(x[x.size() - back], y[y.size() - back]);
    }
    const Dims a = describe(x, random), b = describe(y, random);
    const Dims both = *broadcast(a, b);
    INFO(lathe::format("{} with {} gives {}", a, b, both));
    REQUIRE(holds(both, expected));
    REQUIRE(same_facts(floats(*broadcast(b, a)), floats(both)));
    REQUIRE(same_facts(floats(*broadcast(a, a)), floats(a)));
    REQUIRE(same_facts(floats(*broadcast(a, Dims{})), floats(a)));
  }
}

TEST_CASE("a join keeps what both sides agree on", "[lattice]") {
  const Dim n = named("N");
  CHECK(to_string(join(floats({n, 3}), floats({n, 4}))) == "float[N,?]");
  CHECK(to_string(join(floats({1}), floats({}))) == "float[...]");
  CHECK(to_string(join(Abstract::of(Tensor::scalar(1)), Abstract::of(Tensor::scalar(int64_t{1})))) == "?[]");
  CHECK(*join(Abstract::of(Tensor::list({1, 2})), Abstract::of(Tensor::list({1, 3}))).elements()->begin() == 1);
  const Abstract empty = Abstract::sequence_of({}), one = Abstract::sequence_of({floats({n})});
  CHECK(to_string(join(empty, one)) == "seq(float[N])");
  CHECK(to_string(join(one, floats({n}))) == "?");
}

TEST_CASE("broadcasting tells a conflict from a scalar and from an unknown rank", "[lattice]") {
  const Dim n = named("N"), m = named("M");
  CHECK(same_shape(broadcast(Dims{3, 1}, Dims{4}), Dims{3, 4}));
  CHECK(same_shape(broadcast(Dims{Dim(), n, n}, Dims{5, n, 1}), Dims{5, n, n}));
  const Dim either = broadcast(Dims{n}, Dims{m})->front();
  CHECK((either.is_known() && either != n && either != m));
  CHECK_FALSE(broadcast(Shape(), Dims{3}));
  CHECK(error_of([] { broadcast(Dims{2}, Dims{3}); }).starts_with("cannot broadcast [2] with [3]"));
}

TEST_CASE("a count is checked, and may be unknown", "[lattice]") {
  CHECK(floats({}).count() == 1);
  CHECK(floats({2, named("N")}).count() == 2 * named("N"));
  CHECK_FALSE(floats({Dim(), Dim()}).count().is_known());
  CHECK_FALSE(floats({kMaxSize, kMaxSize}).count().is_known());
  CHECK_FALSE(Abstract::tensor(DataType::Float).count().is_known());
}

}  // namespace lathe
