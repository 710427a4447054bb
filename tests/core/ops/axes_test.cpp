// Axis behaviours on unusual parameters. The usual ones are in tests/passes/place-transposes.onnxtxt.
#include "ops/axes.h"

#include <catch2/catch_test_macros.hpp>

#include "analysis/infer.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

Model inferred_model(const std::string& graph) {
  Model model = parse_model(R"(<ir_version: 10, opset_import: ["" : 18]>)" + graph);
  infer_shapes(model);
  return model;
}

}  // namespace

TEST_CASE("a reduction drops an axis that is given twice only once", "[ops]") {
  const Model model = inferred_model(R"(
    g (float[2,3,4] x) => (y) <int64[2] axes = {1, -2}> { y = ReduceSum <keepdims = 0> (x, axes) })");
  const Node& node = *model.graph->begin();
  const auto map = axis_behaviour(node)->map(node);
  REQUIRE(map.has_value());
  CHECK(map->ports[1].labels == Ints{0, 2});
}

TEST_CASE("the scales of a Resize with an empty list of axes follow the layout", "[ops]") {
  const Model model = inferred_model(R"(
    g (float[2,3,4] x) => (y) <float[3] scales = {1, 2, 3}> { y = Resize <axes: ints = []> (x, "", scales) })");
  const Node& node = *model.graph->begin();
  const AxisBehaviour& behaviour = *axis_behaviour(node);
  Relaid relaid{.op = node};
  REQUIRE(behaviour.relay(node, *behaviour.map(node), {2, 0, 1}, relaid));
  REQUIRE(relaid.constants.size() == 1);
  CHECK(relaid.constants[0].first == 2);
  CHECK(to_doubles(relaid.constants[0].second) == std::vector<double>{3, 1, 2});
}

}  // namespace lathe
