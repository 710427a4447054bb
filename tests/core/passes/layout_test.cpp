#include <bitset>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "passes/layout/explain.h"
#include "passes/optimize.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string kHeader = R"(<ir_version: 9, opset_import: ["" : 18]> )";

// Each node works channels first or last. Inputs, outputs and LRN cannot change theirs.
struct TwoLayouts {
  struct Item {
    std::vector<size_t> operands;
    bool is_last;
    bool is_fixed;
  };

  explicit TwoLayouts(std::mt19937& random) {
    for (size_t i = 0; i < 11; ++i) {
      Item item{{}, random() % 2 == 0, i < 2 || random() % 4 == 0};
      if (i >= 2) item.operands.push_back(i - 1);
      if (!item.is_fixed) item.operands.push_back(random() % i);
      items.push_back(item);
    }
    items.back().is_fixed = true;
    items.back().operands.resize(1);
  }

  std::string text() const {
    const auto type = [&](size_t i) { return items[i].is_last ? "float[2,4,5,3]" : "float[2,3,4,5]"; };
    std::string body;
    for (size_t i = 2; i < items.size(); ++i) {
      std::vector<std::string> names;
      for (const size_t operand : items[i].operands) {
        names.push_back(lathe::format("v{}", operand));
        if (items[operand].is_last == items[i].is_last) continue;
        names.back() = lathe::format("t{}_{}", i, names.size());
        body += lathe::format("{} = Transpose <perm = {}> (v{})\n", names.back(),
                              items[i].is_last ? "[0,2,3,1]" : "[0,3,1,2]", operand);
      }
      body += lathe::format("v{} = {} ({})\n", i, items[i].is_fixed ? "LRN <size = 1>" : "Sub", join(names, ", "));
    }
    return lathe::format("{}g ({} v0, {} v1) => ({} v10) {{\n{}}}", kHeader, type(0), type(1), type(10), body);
  }

  size_t fewest_transposes() const {
    size_t fewest = items.size();
    for (unsigned flips = 0; flips < 1U << items.size(); ++flips) {
      const auto is_last = [&](size_t i) { return items[i].is_last != (!items[i].is_fixed && (flips >> i & 1) != 0); };
      std::bitset<16> transposed;
      for (size_t i = 0; i < items.size(); ++i) {
        for (const size_t operand : items[i].operands)
          transposed[operand] = transposed[operand] || is_last(operand) != is_last(i);
      }
      fewest = std::min(fewest, transposed.count());
    }
    return fewest;
  }

  std::vector<Item> items;
};

Model changed(const std::string& graph, const InterfaceChanges& changes) {
  Model model = parse_model(kHeader + graph);
  optimize(model, {.interface = changes});
  return model;
}

const std::string kChannelsLast = R"(g (float[N,H,W,3] x) => (float[N,H,W,3] y) {
  a = Transpose <perm = [0, 3, 1, 2]> (x)
  b = LRN <size = 1> (a)
  c = Transpose <perm = [0, 2, 3, 1]> (b)
  y = Relu (c)
})";

}  // namespace

TEST_CASE("placement finds the optimum of brute force", "[layout]") {
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    const TwoLayouts graph(random);
    INFO(graph.text());
    Model model = parse_model(graph.text());
    optimize(model);
    REQUIRE(explain_transposes(model).size() == graph.fewest_transposes());
  }
}

TEST_CASE("each Transpose that stays is held by something on both sides", "[layout]") {
  const std::vector<HeldTranspose> held = explain_transposes(changed(kChannelsLast, {}));
  REQUIRE(held.size() == 2);
  CHECK(held[0].before == R"(input "x")");
  CHECK(held[0].after == R"(the LRN that makes "b")");
  CHECK(held[1].before == R"(the LRN that makes "b")");
  CHECK(held[1].after == R"(output "y")");
}

TEST_CASE("layouts at the interface take the last Transposes away", "[layout][interface]") {
  const Model model = changed(kChannelsLast, {{{"x", "1,h,5,3"}}, {{"x", "nchw"}}, {{"", "NCHW"}}});
  CHECK(explain_transposes(model).empty());
  CHECK_THAT(print_graph(*model.graph), ContainsSubstring("g (float[1,3,h,5] x) => (float[1,3,h,5] y)"));
}

TEST_CASE("an input's shape can be spelt in several ways", "[interface]") {
  for (const char* shape : {"2,4,5,3", "2x4x5x3", "[2, 4, 5, 3]"}) {
    CHECK(to_string(changed(kChannelsLast, {{{"", shape}}}).graph->outputs()[0]->abstract) == "float[2,4,5,3]");
  }
  CHECK(to_string(changed(kChannelsLast, {{{"x", "-1,max_h,?,3"}}}).graph->outputs()[0]->abstract) ==
        "float[x[0],max_h,x[2],3]");
}

TEST_CASE("a change of interface that does not fit is refused", "[interface]") {
  const auto complaint = [](const InterfaceChanges& changes) {
    try {
      changed(kChannelsLast, changes);
    } catch (const Error& error) {
      return to_string(error);
    }
    return std::string();
  };
  CHECK_THAT(complaint({{{"xx", "1,2,3,3"}}}), ContainsSubstring(R"(did you mean "x"?)"));
  CHECK_THAT(complaint({{{"x", "1,2,3"}}}), ContainsSubstring("give 4 sizes"));
  CHECK_THAT(complaint({{{"x", "1,2.5,3,3"}}}), ContainsSubstring(R"("2.5" is neither a size nor a name)"));
  CHECK_THAT(complaint({{{"x", "[1,2,3,33"}}}), ContainsSubstring("its bracket is not closed"));
  CHECK_THAT(complaint({{}, {{"x", "ncw"}}}), ContainsSubstring("does not fit"));
  CHECK_THAT(complaint({{}, {{"x", "hwcn"}}}), ContainsSubstring("is not a layout"));
}

}  // namespace lathe
