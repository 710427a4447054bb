// The dimension names that `infer-shapes` writes, most of which the text syntax prints as `?`.
#include <catch2/catch_test_macros.hpp>

#include "api/inspection.h"
#include "api/job.h"
#include "passes/optimize.h"
#include "text/parser.h"
#include "text/print_literal.h"

namespace lathe {
namespace {

// The value_info of each node's first output, but for the last node.
std::string annotate_graph(const std::string& graph, bool assume_equal_dims = false) {
  Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>)" + graph);
  Options options;
  options.rewrite.only = {"infer-shapes"};
  options.interface.assume_equal_dims = assume_equal_dims;
  optimize(model, options);
  std::vector<std::string> types;
  for (const Node& node : *model.graph) {
    if (const auto& type = node.output()->annotation.type) types.push_back(*print_type(*type, nullptr));
  }
  return join(types, " ");
}

}  // namespace

TEST_CASE("axes that may differ get different names, and none is left for a runtime to name", "[passes]") {
  const std::string graph = R"(g (float[B,S] past, float[B,S] x) => (float[B,S] y) {
    a = Relu (past) b = Relu (x) cache = Concat <axis = 1> (a, b) negated = Neg (cache) y = Abs (negated) })";
  CHECK(annotate_graph(graph) ==
        R"(float[B,S] float["x[0]","x[1]"] float["dim#0","S + {x[1]}"] float["dim#0","S + {x[1]}"])");
  CHECK(annotate_graph(graph, true) == R"(float[B,S] float[B,S] float[B,"2 * S"] float[B,"2 * S"])");
}

TEST_CASE("axes that an op requires to be equal share their name", "[passes]") {
  CHECK(annotate_graph(R"(g (float[S] x, float[S] positions, float[P] keys, float[P] values) => (float y) {
    rotated = Mul (x, positions)
    all_keys = Concat <axis = 0> (keys, rotated)
    all_values = Concat <axis = 0> (values, x)
    keys_again = Neg (values)
    cache_score = MatMul (keys, keys_again)
    score = MatMul (all_keys, all_values)
    y = Add (score, cache_score) })") == R"(float[S] float["P + S"] float["P + S"] float[P] float float)");
}

TEST_CASE("a description reads dimension names as declared, and the rewrites after it do not", "[passes]") {
  Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>
    g (float[N,4] a, float[N,4] b, float[4,2] w) => (y, dims) {
      sum = Add (a, b) y = MatMul (sum, w) a_dims = Shape (a) b_dims = Shape (b) dims = Add (a_dims, b_dims) })");
  CHECK(to_string(inspect(model, {}).outputs[0].type) == "float[N,2]");
  const Report report = run_job(model, Job(), {});
  CHECK(to_string(report.flops_before.count) == "16 * N");
  CHECK(to_string(report.flops_after.count) == "16 * N");
  CHECK(report.after.ops.at("Shape") == 2);
}

}  // namespace lathe
