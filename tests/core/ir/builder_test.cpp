#include "ir/builder.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "error_of.h"
#include "ir/verify.h"
#include "text/parser.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;

Model build(const std::string& graph, int ir_version = 9) {
  return parse_model(lathe::format("<ir_version: {}, opset_import: [\"\" : 18]> {}", ir_version, graph));
}

std::string order_of(const Graph& graph) {
  std::string names;
  for (const Node& node : graph) names += node.output()->name;
  return names;
}

TEST_CASE("nodes move only to come before those that need them", "[builder]") {
  const std::pair<std::string, std::string> cases[] = {
      {"b = Neg(x) a = Neg(x) y = Add(a, b)", "bay"},
      {"c = Neg(x) y = Add(a, b) d = Neg(x) b = Neg(a) a = Neg(x)", "cabyd"},
      {"y = If(x) <then_branch = t () => (r) { r = Neg(a) }, else_branch = e () => (b) {}> b = Neg(x) a = Neg(x)",
       "aby"},
  };
  for (const auto& [nodes, order] : cases) {
    const Model model = build("g (x) => (y) {" + nodes + "}");
    verify(model);
    CHECK(order_of(*model.graph) == order);
  }
}

TEST_CASE("a long chain in reverse is sorted without recursion", "[builder]") {
  constexpr int kLength = 50000;
  Model model;
  GraphBuilder builder(*model.graph);
  for (int i = kLength; i > 0; --i) builder.add_node({.op_type = "Neg"}, {std::to_string(i - 1)}, {std::to_string(i)});
  builder.add_input("0");
  builder.finish(9);
  CHECK((*model.graph->begin()).output()->name == "1");
  CHECK(model.graph->returns().previous().output()->name == std::to_string(kLength));
}

TEST_CASE("a name means the value of the innermost graph that has it", "[builder]") {
  const Model model = build(R"(g (x) => (y) {
    y = If(x) <then_branch = t () => (r) <float x = {1}> { r = Neg(x) }, else_branch = e () => (r) { r = Neg(x) }> })");
  const Node& branch = *model.graph->begin();
  CHECK((*branch.subgraphs()[0]->begin()).input(0)->is_constant());
  CHECK((*branch.subgraphs()[1]->begin()).input(0) == model.graph->inputs()[0]);
}

TEST_CASE("an initializer that is an input is a default only from IR 4 on", "[builder]") {
  const std::string graph = "g (float x, float w = {1}) => (y) { y = Add(x, w) }";
  for (const int version : {3, 4}) {
    const Model model = build(graph, version);
    CHECK(model.graph->inputs().size() == (version == 3 ? 1 : 2));
    CHECK(model.graph->initializers().at(0)->is_constant() == (version == 3));
  }
}

TEST_CASE("value_info annotates values but does not override an input", "[builder]") {
  const Model model = build("g (float x) => (y) <int64 x, int32 a, bool absent> { a = Neg(x) y = Neg(a) }");
  CHECK(model.graph->inputs()[0]->annotation.type->dtype == DataType::Float);
  CHECK((*model.graph->begin()).output()->annotation.type->dtype == DataType::Int32);
}

TEST_CASE("unsound graphs are refused with the node and the cause", "[builder]") {
  const std::pair<std::string, std::string> cases[] = {
      {"a = Add(x, y) y = Relu(a)", R"("a" needs "y", which needs "a")"},
      {"y = Neg(y)", "cycle"},
      {"y = If(x) <then_branch = t () => (y) {}>", "cycle"},
      {"y = Add(x, nowhere)", R"(the Add that makes "y": the input "nowhere" is not defined)"},
      {"a = Neg(x)", R"(the output "y" is not defined)"},
      {"y = If(x) <then_branch = t () => (r) { r = Neg(x) }, else_branch = e () => (r) {}>", R"("r" is not defined)"},
      {"y = Relu(x) y = Neg(x)", R"(the Neg that makes "y": the value "y" is assigned twice)"},
      {"x = Neg(y) y = Neg(x)", "an input already has that name"},
  };
  for (const auto& [nodes, message] : cases) {
    CHECK_THAT(error_of([&] { build("g (x) => (y) {" + nodes + "}"); }), ContainsSubstring(message));
  }
}

}  // namespace
}  // namespace lathe
