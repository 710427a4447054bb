#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <string>

#include "draw/layout.h"
#include "draw/layout/sequence.h"
#include "support/random.h"

namespace lathe::draw {
namespace {

struct Sketch {
  // Each source has one net, unless `output` tells several apart.
  void wire(uint32_t source, uint32_t sink, int output = 0) {
    const auto net = nets.try_emplace({source, output}, static_cast<uint32_t>(nets.size())).first->second;
    wires.push_back({source, sink, net});
  }

  uint32_t add(std::initializer_list<uint32_t> sources = {}, int weight = 1) {
    const auto index = static_cast<uint32_t>(items.size());
    items.push_back({{80, 26}, {60, 16}, weight});
    for (const uint32_t source : sources) wire(source, index);
    return index;
  }

  Layout layout() const { return lay_out(items, wires); }

  std::vector<Item> items;
  std::vector<Wire> wires;
  std::map<std::pair<uint32_t, int>, uint32_t> nets;
};

Sketch random_sketch(uint64_t seed) {
  Random random(seed);
  const auto pick = [&](int low, int high) { return static_cast<int>(random.between(low, high)); };
  Sketch sketch;
  const int reach = pick(1, 30);
  for (int item = 0, count = pick(1, 50); item < count; ++item) {
    const Size label = random.one_in(3) ? Size{} : Size{pick(10, 250), pick(10, 40)};
    sketch.items.push_back({{pick(76, 300), pick(26, 150)}, label, pick(0, 3)});
    for (int inputs = item == 0 ? 0 : pick(0, 4); inputs > 0; --inputs)
      sketch.wire(pick(std::max(0, item - reach), item - 1), item, random.one_in(4) ? pick(1, 2) : 0);
  }
  return sketch;
}

struct Area {
  Area(Point corner, Size size) : low(corner), high{corner.x + size.width, corner.y + size.height} {}
  Area(Point a, Point b) : low{std::min(a.x, b.x), a.y}, high{std::max(a.x, b.x), b.y} {}

  bool overlaps(const Area& other) const {
    return low.x < other.high.x && other.low.x < high.x && low.y < other.high.y && other.low.y < high.y;
  }
  bool lies_within(Size size) const {
    return low.x >= 0 && low.y >= 0 && high.x <= size.width && high.y <= size.height;
  }

  Point low;
  Point high;
};

struct Stretch {
  Point from;
  Point to;
  uint32_t net;
};

std::vector<Stretch> stretches_of(const Sketch& sketch, const Layout& layout) {
  std::vector<Stretch> stretches;
  for (size_t wire = 0; wire < sketch.wires.size(); ++wire) {
    const Route& route = layout.routes[wire];
    for (size_t i = 1; i < route.size(); ++i) stretches.push_back({route[i - 1], route[i], sketch.wires[wire].net});
  }
  return stretches;
}

// The first thing that is wrong with the layout, or nothing.
std::string fault_of(const Sketch& sketch) {
  const Layout layout = sketch.layout();
  std::vector<Area> areas;
  for (size_t i = 0; i < sketch.items.size(); ++i) {
    areas.emplace_back(layout.corners[i], sketch.items[i].size);
    if (sketch.items[i].label.width > 0) areas.emplace_back(layout.labels[i], sketch.items[i].label);
  }
  for (size_t i = 0; i < areas.size(); ++i) {
    if (!areas[i].lies_within(layout.size)) return "an item or a label lies outside";
    for (size_t j = 0; j < i; ++j) {
      if (areas[i].overlaps(areas[j])) return "items or labels overlap";
    }
  }
  for (size_t i = 0; i < sketch.wires.size(); ++i) {
    const auto area_of = [&](uint32_t item) { return Area(layout.corners[item], sketch.items[item].size); };
    const auto is_along = [](Point point, const Area& area, int y) {
      return point.y == y && point.x > area.low.x && point.x < area.high.x;
    };
    const Area source = area_of(sketch.wires[i].source);
    const Area sink = area_of(sketch.wires[i].sink);
    if (!is_along(layout.routes[i].front(), source, source.high.y)) return "a wire does not start at its source";
    if (!is_along(layout.routes[i].back(), sink, sink.low.y)) return "a wire does not end at its sink";
  }
  const std::vector<Stretch> stretches = stretches_of(sketch, layout);
  for (const auto& [from, to, net] : stretches) {
    const Area swept(from, to);
    if (to.y <= from.y || !swept.lies_within(layout.size)) return "a wire goes up, or outside";
    if (std::ranges::any_of(areas, [&](const Area& area) { return area.overlaps(swept); }))
      return "a wire goes through an item or a label";
    for (const Stretch& other : stretches) {
      const bool is_in_line = from.x == to.x && other.from.x == from.x && other.to.x == from.x;
      if (is_in_line && other.net != net && from.y < other.to.y && other.from.y < to.y) return "two nets run as one";
    }
  }
  return "";
}

int crossings_of(const Sketch& sketch) {
  const std::vector<Stretch> stretches = stretches_of(sketch, sketch.layout());
  int count = 0;
  for (const Stretch& a : stretches) {
    for (const Stretch& b : stretches) {
      const bool share_height = a.from.y < b.to.y && b.from.y < a.to.y;
      count += share_height && a.from.x < b.from.x && a.to.x > b.to.x;
    }
  }
  return count;
}

int middle_of(const Sketch& sketch, const Layout& layout, uint32_t item) {
  return layout.corners[item].x + sketch.items[item].size.width / 2;
}

// Chains and forks within one another, as networks are built. Returns the last item.
uint32_t add_blocks(Sketch& sketch, uint32_t first, int depth, Random& random) {
  uint32_t last = first;
  for (int64_t blocks = random.between(1, 2); blocks > 0; --blocks) {
    last = sketch.add({last});
    if (depth == 0 || random.one_in(3)) continue;
    const uint32_t one = add_blocks(sketch, last, depth - 1, random);
    const uint32_t other = random.one_in(2) ? last : add_blocks(sketch, last, depth - 1, random);
    last = sketch.add({one, other});
  }
  return last;
}

}  // namespace

TEST_CASE("nothing in a layout overlaps, and wires join their items", "[draw]") {
  CHECK(Sketch().layout().corners.empty());
  for (uint64_t seed = 0; seed < 400; ++seed) {
    INFO("seed " << seed);
    const Sketch sketch = random_sketch(seed);
    REQUIRE(fault_of(sketch) == "");
    REQUIRE(sketch.layout().routes == sketch.layout().routes);
  }
}

TEST_CASE("nested forks and skips do not cross", "[draw]") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    Sketch sketch;
    add_blocks(sketch, sketch.add(), 3, random);
    REQUIRE(fault_of(sketch) == "");
    REQUIRE(crossings_of(sketch) == 0);
  }
}

TEST_CASE("the heaviest chain is straight, though a light one is longer", "[draw]") {
  Sketch sketch;
  const uint32_t mask = sketch.add();
  std::vector<uint32_t> main{sketch.add()};
  for (int block = 0; block < 5; ++block) {
    const uint32_t start = main.back();
    const uint32_t product = sketch.add({start}, 6);
    const uint32_t sizes = sketch.add({sketch.add({sketch.add({product}, 0)}, 0)}, 0);
    const uint32_t reshaped = sketch.add({product, sizes});
    const uint32_t masked = sketch.add({reshaped, mask});
    main.insert(main.end(), {product, reshaped, masked, sketch.add({masked, start})});
  }
  const Layout layout = sketch.layout();
  for (const uint32_t item : main) CHECK(middle_of(sketch, layout, item) == layout.spine);
  CHECK(crossings_of(sketch) == 0);
}

TEST_CASE("an input stands just above its reader, and an output just below its maker", "[draw]") {
  Sketch sketch;
  const uint32_t late_input = sketch.add();
  std::vector<uint32_t> chain{sketch.add()};
  for (int i = 0; i < 40; ++i)
    chain.push_back(i == 30 ? sketch.add({chain.back(), late_input}) : sketch.add({chain.back()}));
  const uint32_t early_output = sketch.add({chain[5]});
  const Layout layout = sketch.layout();
  CHECK(layout.corners[late_input].y == layout.corners[chain[30]].y);
  CHECK(layout.corners[early_output].y == layout.corners[chain[6]].y);
}

// With a dummy node for each layer that a wire skips, the first would have 900 million of them.
TEST_CASE("very long and very many wires take few points", "[draw]") {
  constexpr uint32_t kCount = 30'000;
  Sketch nested;
  nested.add();
  for (uint32_t i = 1; i < 2 * kCount; ++i) {
    nested.add({i - 1});
    if (i > kCount) nested.wire(2 * kCount - 1 - i, i);
  }
  Sketch wide;
  wide.add();
  for (uint32_t i = 0; i < kCount; ++i) wide.add({0});
  wide.add();
  for (uint32_t i = 1; i <= kCount; ++i) wide.wire(i, kCount + 1);

  for (const Sketch* sketch : {&nested, &wide})
    CHECK(std::ranges::max(sketch->layout().routes, {}, &Route::size).size() <= 6);
}

TEST_CASE("a sequence keeps its order through insertions at one place", "[draw]") {
  constexpr uint32_t kCount = 2000;
  Random random(1);
  Sequence sequence(kCount);
  std::vector<uint32_t> expected;
  for (uint32_t item = 0; item < kCount; ++item) {
    const int64_t place = random.one_in(4) ? random.between(0, item) : std::min<int64_t>(item, 3);
    sequence.insert_after(place == 0 ? sequence.head() : expected[place - 1], item);
    expected.insert(expected.begin() + place, item);
  }
  const auto is_out_of_order = [&](uint32_t a, uint32_t b) {
    return !sequence.precedes(a, b) || sequence.next(a) != b;
  };
  CHECK(std::ranges::adjacent_find(expected, is_out_of_order) == expected.end());
}

}  // namespace lathe::draw
