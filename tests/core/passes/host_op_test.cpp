#include <catch2/catch_test_macros.hpp>
#include <stdexcept>

#include "error_of.h"
#include "passes/optimize.h"
#include "runtime/compare.h"
#include "runtime/executor.h"
#include "tensor/convert.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

using Data = std::span<const Datum* const>;
using Facts = std::span<const Abstract* const>;

Model model_of(const std::string& text) {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "demo" : 1, "local" : 1]> )" + text);
}

std::vector<Datum> echo(const Operation& /*op*/, Data inputs) { return {*inputs[0]}; }
std::vector<Abstract> like_input(const Operation& /*op*/, Facts inputs) { return {*inputs[0]}; }

// `demo.Widen` gives doubles without saying so, and `demo.Echo` has a shape rule.
Options with_demo_ops() {
  Options options;
  options.host_ops.add({"demo.Widen", [](const Operation&, Data inputs) {
                          return std::vector<Datum>{cast(inputs[0]->tensor, DataType::Double)};
                        }});
  options.host_ops.add({"demo.Echo", echo, like_input});
  return options;
}

Tensor run_once(const Model& model) { return Executor(model).run({Tensor::of<float>({2}, {1, 2})})[0].tensor; }

std::string ops_of(const Model& model) {
  std::vector<std::string> ops;
  for_each_node(*model.graph, [&](const Node& node) { ops.push_back(node.op_type); });
  return join(ops, " ");
}

std::string failure_of(const HostOp& op) {
  return error_of([&] {
    HostOps ops;
    ops.add(op);
    Model model = model_of("g (float[2] x) => (float[2] y) { [mine] y = demo.Op (x) }");
    attach_host_ops(model, ops);
    run_once(model);
  });
}

const std::string kTwoOps = "g (float[2] x) => (float[2] y, float[2] z) { y = demo.Widen (x) z = demo.Echo (x) }";

}  // namespace

TEST_CASE("only a result whose type is in doubt gets a Cast, once", "[host]") {
  const Options options = with_demo_ops();
  Model model = model_of(kTwoOps);
  optimize(model, options);
  CHECK(ops_of(model) == "Widen Cast Echo");
  CHECK(model.graph->outputs()[0]->name == "y");
  CHECK(model.graph->outputs()[1]->name == "z");
  CHECK(same_bits(run_once(model), Tensor::of<float>({2}, {1, 2})));

  Model again = parse_model(print_model(model));
  CHECK(optimize(again, options).rewrites == 0);
  CHECK(print_model(again) == print_model(model));
}

TEST_CASE("the Cast follows the declaration, wherever the host op is", "[host]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"g (float[2] x) => (float[2] y) <float[2] w> { w = demo.Widen (x) y = Add (w, x) }", "Widen Cast Add"},
      {"g (float[2] x) => (int32[2] y) { y = demo.Echo (x) }", "Echo Cast"},
      {"g (float[2] x) => (double[2] y) { w = demo.Widen (x) y = Neg (w) }", "Widen Neg"},
      {"g (float[2] x) => (seq(float) y) { y = demo.Widen (x) }", "Widen"},
      {"g (float[2] x) => (float[2] y) { y = demo.Other (x) }", "Other"},
      {"g (float[2] x, bool c) => (float[2] y) { y = If (c) <then_branch = a () => (float[2] w) { w = demo.Widen (x, "
       "c) },"
       " else_branch = b () => (float[2] n) { n = Neg (x) }> }",
       "If Widen Cast Neg"},
  };
  const Options options = with_demo_ops();
  for (const auto& [text, ops] : cases) {
    Model model = model_of(text);
    optimize(model, options);
    CHECK(ops_of(model) == ops);
  }
}

TEST_CASE("a cast factory is called once for each Cast", "[host]") {
  Options options = with_demo_ops();
  std::vector<std::string> calls;
  options.make_host_cast = [&](Rewriter& rw, Value& result, DataType type) -> Value& {
    calls.push_back(lathe::format("{} to {}", result.name, type));
    return *rw.make_node({.op_type = "Convert", .domain = "demo"}, {&result}).output();
  };
  Model model = model_of(kTwoOps);
  optimize(model, options);
  optimize(model, options);
  CHECK(join(calls, ", ") == "y to float");
  CHECK(ops_of(model) == "Widen Convert Echo");
}

TEST_CASE("host ops run in order, and are neither folded, merged nor dropped", "[host]") {
  const std::string text = R"(g (float[2] x) => (float[2] y) <float[2] k = {3, 4}> {
      a = demo.Note <tag = "a"> (k)  unread = demo.Note <tag = "b"> (x)  b = demo.Note <tag = "a"> (k)
      c = local.F (x)  y = Sum (a, b, c) }
    <domain: "local", opset_import: ["" : 18, "demo" : 1]> F (p) => (q) { q = demo.Note <tag = "c"> (p) })";
  std::string tags;
  Options options;
  options.host_ops.add({"demo.Note",
                        [&](const Operation& op, Data inputs) {
                          tags += op.text("tag");
                          return echo(op, inputs);
                        },
                        like_input});
  Model before = model_of(text);
  attach_host_ops(before, options.host_ops);
  Model after = model_of(text);
  optimize(after, options);
  CHECK(tags.empty());
  for (const Model* model : {&before, &after}) {
    CHECK(same_bits(run_once(*model), Tensor::of<float>({2}, {7, 10})));
    CHECK(std::exchange(tags, {}) == "abac");
  }
  CHECK(compare_models(before, after).verdict == Comparison::Verdict::Equal);
  CHECK(tags.starts_with("abacabac"));
}

TEST_CASE("a shape rule lets shapes be folded", "[host]") {
  Model model = model_of("g (float[2] x) => (int64[1] y) { e = demo.Echo (x) y = Shape (e) }");
  const Options options = with_demo_ops();
  optimize(model, options);
  CHECK(ops_of(model) == "Echo");
}

TEST_CASE("a faulty host op gives an error that names the node", "[host]") {
  const auto throws = [](const Operation&, Data) -> std::vector<Datum> { throw std::runtime_error("no luck"); };
  const auto rule_throws = [](const Operation&, Facts) -> std::vector<Abstract> { throw Error("no rule"); };
  const auto nothing = [](const Operation&, Data) { return std::vector<Datum>(); };
  const auto three = [](const Operation&, Facts) { return std::vector{Abstract::tensor(DataType::Float, Dims{3})}; };
  const std::string node = R"(node "mine" (demo.Op): )";
  const std::vector<std::pair<HostOp, std::string>> cases{
      {{"demo.Op", throws}, "its callback failed: no luck"},
      {{"demo.Op", nothing}, "its callback failed: it gave 0 results for 1 outputs"},
      {{"demo.Op", echo, rule_throws}, "its shape rule failed: no rule"},
      {{"demo.Op", echo, three}, "its callback gave float[2] for output 0, where its shape rule says float[3]"},
  };
  for (const auto& [op, words] : cases) {
    const std::string error = failure_of(op);
    CHECK(error.substr(0, error.find('\n')) == node + words);
  }
  for (const char* name : {"Op", ".Op", "demo.", "ai.onnx.Op", "com.microsoft.Op"})
    CHECK(failure_of({name, echo}).starts_with("cannot add the host op"));
  CHECK(failure_of({"demo.Op"}).starts_with("cannot add the host op"));
}

}  // namespace lathe
