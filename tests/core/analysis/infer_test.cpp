// The analysis as a whole. What each op infers is in tests/ops.
#include "analysis/infer.h"

#include <catch2/catch_test_macros.hpp>
#include <thread>

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "error_of.h"
#include "ir/sparse.h"
#include "passes/optimize.h"
#include "tensor/convert.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

Model parse(const std::string& text) {
  return parse_model(R"(<ir_version: 10, opset_import: ["" : 18, "my" : 1, "ai.onnx.preview.training" : 1]>)" + text);
}

// The types of the outputs, with `?` for a size that does not follow from the inputs'.
std::string inferred(Model& model) {
  infer_shapes(model);
  std::vector<Abstract> types;
  for (const Value* output : model.graph->outputs()) {
    types.push_back(map_dims(output->abstract, [](const Dim& dim) { return dim.is_resolved() ? dim : Dim(); }));
  }
  return join(types, " ");
}

std::string inferred(const std::string& text) {
  Model model = parse(text);
  return inferred(model);
}

const char* const kControlFlow = R"(
  g (bool c, float[N,3] x, int64 n) => (y, count, grown, z, r) <int64 zero = {0}, int64 one = {1}> {
    y = If (c) <then_branch = t () => (a) { a = Neg (x) }, else_branch = e () => (b) { b = my.Unknown (x) }>
    count, grown = Loop (n, c, zero, x) <body = b (int64 i, bool go, k, v) => (bool go, ko, vo) {
      ko = Add (k, one)
      vo = Concat <axis = 0> (v, v)
    }>
    z = my.Twice (x)
    r = RandomUniformLike (x)
  }
  <domain: "my", opset_import: ["" : 18]> Twice (a) => (b) { b = Concat <axis = 0> (a, a) })";

}  // namespace

TEST_CASE("shapes are inferred through branches, calls and unknown ops", "[analysis]") {
  struct Case {
    const char* what;
    const char* model;
    const char* expected;
  };
  const std::vector<Case> cases{
      {"an unknown op in a branch stops nothing else, and a carried tensor grows", kControlFlow,
       "? int64[] float[?,3] float[2 * N,3] float[N,3]"},
      {"an unknown condition joins both branches",
       R"(g (bool c, float[2,3] p, float[2,4] q) => (y, z) {
            y, z = If (c) <then_branch = t () => (p1, p2) { p1 = Neg (p) p2 = Neg (p) },
                           else_branch = e () => (q1, q2) { q1 = Neg (q) q2 = Abs (p) }> })",
       "float[2,?] float[2,3]"},
      {"a body's inputs are bound by position, and outer values by scope",
       R"(g (int64 n, float[2] a, float[3] b, float[5] outer) => (p, q, r) {
            p, q, r = Loop (n, "", a, b) <body = l (int64 i, bool c, b, a) => (bool c, b1, a1, s) {
              b1 = Neg (b) a1 = Neg (a) s = Neg (outer) }> })",
       "float[2] float[3] float[?,5]"},
      {"a declared type is a tensor, a sequence, an optional or a map",
       "g (float[N,?,2] a, seq(int32[N,3]) b, optional(bool[N]) c, map(int64, float) d) => (a, b, c, d) {}",
       "float[N,a[1],2] seq(int32[?,3]) optional(bool[c[0]]) map(int64, float[])"},
      {"a gradient is like its input",
       R"(g (float[N,3] x, double[3] w) => (dx, dw) {
            dx, dw = ai.onnx.preview.training.Gradient <xs = ["x", "w"], y = "x"> (x, w) })",
       "float[N,3] double[3]"},
      {"what MatMul requires is learned, for earlier nodes too",
       "g (float[N,K] x, float[4,2] w) => (e, y) { e = Neg (x) y = MatMul (x, w) }", "float[N,4] float[N,2]"},
      {"what Concat requires is learned",
       "g (float[N,2] a, float[M,3] b) => (e, y) { e = Neg (b) y = Concat <axis = 1> (a, b) }",
       "float[N,3] float[N,5]"},
      {"what broadcasting allows is not learned", "g (float[N] a, float[4] b) => (e, y) { e = Neg (a) y = Add (a, b) }",
       "float[N] float[4]"},
      {"nothing is learned from a node that nobody reads",
       "g (float[N,K] x, float[4,2] w) => (e) { e = Neg (x) y = MatMul (x, w) }", "float[N,K]"},
      {"nothing is learned from a branch",
       R"(g (bool c, float[N,K] x, float[4,4] w) => (e, y) { e = Neg (x)
            y = If (c) <then_branch = t () => (a) { a = MatMul (x, w) }, else_branch = f () => (b) { b = Neg (x) }> })",
       "float[N,K] float[N,?]"},
      {"each call has its own shapes and attributes",
       R"(g (float[N,3] x, int32[2,5] k) => (a, b) { a = my.Twice (x) b = my.Twice <along = 1> (k) }
          <domain: "my", opset_import: ["" : 18]>
          Twice <along: int = 0> (v) => (w) { w = Concat <axis: int = @along> (v, v) })",
       "float[2 * N,3] int32[2,10]"},
      {"contents are followed through a call",
       R"(g (float[N,3] x) => (y) { s = my.Sizes (x) y = ConstantOfShape (s) }
          <domain: "my", opset_import: ["" : 18]> Sizes (v) => (w) { w = Shape (v) })",
       "float[N,3]"},
  };
  for (const auto& [what, model, expected] : cases) {
    INFO(what);
    CHECK(inferred(model) == expected);
  }
}

TEST_CASE("sizes that two calls find in their data are not taken to be equal", "[analysis]") {
  Model model = parse(R"(g (float[4] p, float[4] q) => (a, b) { a = my.Find (p) b = my.Find (q) }
                         <domain: "my", opset_import: ["" : 18]> Find (v) => (w) { w = NonZero (v) })");
  CHECK(inferred(model) == "int64[1,?] int64[1,?]");
  CHECK(model.graph->outputs()[0]->abstract.dim(1) != model.graph->outputs()[1]->abstract.dim(1));
}

TEST_CASE("a conflict is an error only on a path that always runs", "[analysis]") {
  const auto with_condition = [](const char* inputs, const char* constants) {
    return lathe::format(R"(g (float[2] x, float[3] w{}) => (y) {} {{
      y = If (c) <then_branch = t () => (a) {{ a = Add (x, w) }}, else_branch = e () => (b) {{ b = Neg (x) }}> }})",
                         inputs, constants);
  };
  CHECK(inferred(with_condition(", bool c", "")) == "?");
  CHECK(inferred(with_condition("", "<bool c = {0}>")) == "float[2]");
  CHECK(error_of([&] {
          inferred(with_condition("", "<bool c = {1}>"));
        }).starts_with(R"(the Add that makes "a": cannot broadcast [2] with [3])"));
}

TEST_CASE("inference edits nothing, and a counter is not constant in its loop", "[analysis]") {
  Model model = parse(kControlFlow);
  const std::string before = print_model(model);
  infer_shapes(model);
  CHECK(print_model(model) == before);
  const Value& counter = *model.graph->nodes()[1]->subgraphs()[0]->inputs()[2];
  CHECK((to_string(counter.abstract) == "int64[]" && !counter.abstract.constant));
}

TEST_CASE("callees are subgraphs and bodies, and effects show through them", "[analysis]") {
  const Model model = parse(kControlFlow);
  std::vector<std::string> found;
  for (const Node& node : *model.graph) {
    found.push_back(
        lathe::format("{} {} {}", node.op_type, callees(node).size(), has_effects(node) ? "effects" : "pure"));
  }
  CHECK(join(found, ", ") == "If 2 effects, Loop 1 pure, Twice 1 pure, RandomUniformLike 0 effects");
  CHECK(callees(*model.graph->nodes()[2])[0] == model.functions[0]->body);
}

TEST_CASE("equal random nodes are not merged, folded or swapped", "[analysis]") {
  Model model = parse(R"(g () => (float[2] y) {
    a = RandomUniform <shape = [2]> () b = RandomUniform <shape = [2]> () y = Sub (b, a) })");
  optimize(model);
  std::vector<std::string> names;
  for (const Node& node : *model.graph) names.push_back(node.output()->name);
  CHECK(join(names, " ") == "a b y");
}

TEST_CASE("an output keeps its name when the Transpose that made it goes", "[analysis]") {
  Model model = parse("g (float[2,3] x) => (float[2,3] y) { a = Neg (x) b = Transpose (a) y = Transpose (b) }");
  optimize(model);
  CHECK((model.graph->size() == 1 && model.graph->outputs()[0]->name == "y"));
}

TEST_CASE("a sparse tensor is inferred as the dense one that it stands for", "[analysis]") {
  const SparseTensor sparse{Tensor::of<float>({2}, {5, 7}), Tensor::list({1, 5}), {3, 2}};
  Model model = parse("g (float[N,3] x, float[3,2] w) => (y, c) { y = MatMul (x, w) c = Constant <value_int = 1> () }");
  Graph& graph = *model.graph;
  graph.nodes()[0]->set_input(1, &graph.add_sparse_initializer("sparse", sparse));
  graph.nodes()[1]->attributes = {{"sparse_value", sparse}};
  CHECK(inferred(model) == "float[N,2] float[3,2]");
  CHECK(to_doubles(to_dense(sparse)) == std::vector<double>{0, 5, 0, 0, 0, 7});
  const std::vector<Weight> weights = list_weights(model);
  REQUIRE(weights.size() == 2);
  CHECK((weights[0].parameters == 2 && weights[0].bytes == 24));
}

TEST_CASE("two analyses at once do not affect each other", "[analysis]") {
  // They learn different sizes for one name, and make symbols and calls.
  const auto run = [](int size) {
    Model learner = parse(lathe::format("g (float[K] x, float[{}] w) => (x, y) {{ y = MatMul (x, w) }}", size));
    Model other = parse(kControlFlow);
    std::string text;
    for (int i = 0; i < 100; ++i) {
      text += inferred(learner) + inferred(other) + to_string(other.graph->outputs()[2]->abstract);
    }
    return text;
  };
  std::string theirs;
  std::thread thread([&] { theirs = run(4); });
  const std::string ours = run(5);
  thread.join();
  CHECK((theirs.starts_with("float[4]") && ours.starts_with("float[5]")));
  CHECK((theirs == run(4) && ours == run(5)));
}

}  // namespace lathe
