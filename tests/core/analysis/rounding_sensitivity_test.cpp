#include "analysis/rounding_sensitivity.h"

#include <catch2/catch_test_macros.hpp>

#include "analysis/infer.h"
#include "text/parser.h"

namespace lathe {
namespace {

// The op type of the discontinuity that the input `x` reaches, or "none".
std::string find_discontinuity_of_x(const std::string& nodes, const std::string& functions = "") {
  Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]>
    g (float[2] x, int64 count) => (y) <float scale = {0.1}, float[2] ones = {1, 1}, float[2] trained = {0.3, 0.7}> {)" +
                            nodes + "}" + functions);
  infer_shapes(model);
  const Node* found = RoundingSensitivity(model).find_discontinuity(*model.graph->inputs()[0]);
  return found ? found->op_type : "none";
}

}  // namespace

TEST_CASE("a discontinuity is found at any distance", "[analysis]") {
  std::string chain = "v0 = Neg (x)";
  for (int i = 0; i < 1000; ++i) chain += lathe::format(" v{} = Add (v{}, x)", i + 1, i);
  CHECK(find_discontinuity_of_x(chain + " y = Floor (v1000)") == "Floor");
  CHECK(find_discontinuity_of_x(chain + " y = Relu (v1000)") == "none");
}

TEST_CASE("only ops that can compute exactly lead to a discontinuity", "[analysis]") {
  CHECK(find_discontinuity_of_x("a = ReduceSum (x) y = Cast <to = 7> (a)") == "Cast");
  CHECK(find_discontinuity_of_x("a = MatMul (x, ones) y = Round (a)") == "Round");
  CHECK(find_discontinuity_of_x("a = MatMul (x, trained) y = Round (a)") == "none");
  CHECK(find_discontinuity_of_x("a = Shape (x) b = Cast <to = 1> (a) y = Floor (b)") == "none");
  CHECK(find_discontinuity_of_x("a = Softmax (x) y = Round (a)") == "none");
  CHECK(find_discontinuity_of_x("a = CumSum (x, count) y = Acos (a)") == "Acos");
  CHECK(find_discontinuity_of_x("a = Sub (ones, x) y = Sqrt (a)") == "Sqrt");
  CHECK(find_discontinuity_of_x("a = Mul (x, x) b = Add (a, scale) y = Sqrt (b)") == "none");
  CHECK(find_discontinuity_of_x("q = QuantizeLinear (x, scale) y = Transpose (q)") == "QuantizeLinear");
  CHECK(find_discontinuity_of_x("y, step, zero = DynamicQuantizeLinear (x)") == "DynamicQuantizeLinear");
  CHECK(find_discontinuity_of_x("y = ArgMax (x)") == "ArgMax");
  CHECK(find_discontinuity_of_x("y = QuantizeLinear (x, scale)") == "QuantizeLinear");
  CHECK(find_discontinuity_of_x("q = QuantizeLinear (x, scale) y = DequantizeLinear (q, scale)") == "none");
}

TEST_CASE("a discontinuity is found through loops, sequences and functions", "[analysis]") {
  CHECK(find_discontinuity_of_x(
            R"(y = Loop (count, "", ones) <body = b (int64 i, bool c, float[2] a) => (bool d, float[2] e) {
    d = Identity (c) f = Ceil (a) e = Add (f, x) }>)") == "Ceil");
  CHECK(find_discontinuity_of_x("s = SequenceConstruct (x) a = SequenceAt (s, count) y = Sign (a)") == "Sign");
  CHECK(find_discontinuity_of_x("y = local.f (x)", R"(<domain: "local", opset_import: ["" : 18]>
    f (a) => (b) { b = Floor (a) })") == "Floor");
}

TEST_CASE("a value that is created after the analysis is judged by its consumers", "[analysis]") {
  Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>
    g (float[2] x) => (float[2] y) { a = Neg (x) y = Floor (a) })");
  infer_shapes(model);
  RoundingSensitivity sensitivity(model);
  Node& negation = *model.graph->begin();
  REQUIRE(sensitivity.find_discontinuity(*negation.output()) == &negation.next());
  Value& constant = model.graph->add_initializer("k", Tensor::zeros(DataType::Float, {2}));
  negation.set_input(0, &constant);
  CHECK(sensitivity.find_discontinuity(constant) == &negation.next());
}

}  // namespace lathe
