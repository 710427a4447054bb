#include "runtime/executor.h"

#include <catch2/catch_test_macros.hpp>

#include "runtime/compare/difference.h"
#include "support/format.h"
#include "text/parser.h"

namespace lathe {
namespace {

Model parse_graph(const std::string& graph) {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>)" + graph);
}

}  // namespace

TEST_CASE("plans do not assume that axes of one name have one size", "[executor]") {
  const Model model = parse_graph("g (float[N] a, float[N] b) => (float[N] y) { y = Add (a, b) }");
  const Tensor one = Tensor::of<float>({1}, {10}), two = Tensor::of<float>({2}, {1, 2});
  Executor executor(model);
  CHECK(same_bits(executor.run({two, two})[0].tensor, Tensor::of<float>({2}, {2, 4})));
  CHECK(same_bits(executor.run({one, two})[0].tensor, Tensor::of<float>({2}, {11, 12})));
  CHECK(same_bits(executor.run({two, one})[0].tensor, Tensor::of<float>({2}, {11, 12})));
}

TEST_CASE("an overridden input replaces its default", "[executor]") {
  const Model model =
      parse_graph("g (float k, float[1] x) => (float[1] y) <float k = {2}> { n = Neg (k) y = Mul (x, n) }");
  const Tensor x = Tensor::of<float>({1}, {3});
  Executor executor(model, {.overridden_inputs = {model.graph->inputs()[0]}});
  CHECK(executor.run({x, Tensor::scalar(5.0F)})[0].tensor.values<float>()[0] == -15);
  CHECK(executor.run({x, Tensor::scalar(7.0F)})[0].tensor.values<float>()[0] == -21);
  CHECK(Executor(model).run({x})[0].tensor.values<float>()[0] == -6);
}

TEST_CASE("an output that is computed from a large weight outlives the executor", "[executor]") {
  const Model model =
      parse_graph("g () => (float[5000] y) <float[5000] w = {" + join(Ints(5000, 3), ",") + "}> { y = Neg (w) }");
  const std::vector<Datum> outputs = Executor(model).run({});
  REQUIRE_FALSE(outputs[0].tensor.has_recipe());
  CHECK(outputs[0].tensor.values<float>()[4999] == -3);
}

TEST_CASE("a perturbed run has errors of the given precision, and leaves later runs exact", "[executor]") {
  const Model model = parse_graph("g (float[4] x) => (float[4] y, float[4] z) { y = Tanh (x) z = Floor (x) }");
  const std::vector<Datum> inputs{Tensor::of<float>({4}, {0.3F, 1.4F, -0.7F, 2.5F})};
  Executor executor(model);
  const std::vector<Datum> expected = executor.run(inputs);

  const double float_error = measure(expected[0], executor.run_perturbed(inputs, {})[0]).error;
  CHECK((float_error > 0 && float_error < 2e-5));
  const std::vector<Datum> half = executor.run_perturbed(inputs, {.rounding = {DataType::Float16}});
  const double half_error = measure(expected[0], half[0]).error;
  CHECK((half_error > 2e-5 && half_error < 4e-3));
  CHECK(same_bits(half[1].tensor, expected[1].tensor));
  CHECK(same_bits(executor.run(inputs)[0].tensor, expected[0].tensor));
}

}  // namespace lathe
