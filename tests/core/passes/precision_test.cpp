// What the before/after tests of mixed precision cannot show: samples, the report, and the rounding of the executor.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "api/job.h"
#include "error_of.h"
#include "runtime/executor.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

Model model_of(const std::string& graph, int opset = 18) {
  return parse_model(lathe::format("<ir_version: 10, opset_import: [\"\" : {}, \"local\" : 1]>\n{}", opset, graph));
}

Job job_of(const std::string& options) { return read_job(parse_options(options, "the options")); }

Tensor pair(float a, float b) { return Tensor::of<float>({1, 2}, {a, b}); }

// The nodes between two products that stay float32, with the reasons.
std::string wide_nodes(const std::string& middle, const std::vector<Tensor>& samples = {}) {
  Model model = model_of(
      "g (float[1,2] x) => (float[1,2] y) <float[2,2] w = {0, 1, 1, 0}, float[2,2] v = {0.01, 0, 0.01, 0.01}> {"
      "h = MatMul (x, w) " +
      middle + " y = MatMul (m, v) }");
  Job job = job_of(R"({"precision": "fp16"})");
  if (!samples.empty()) {
    job.options.precision.samples = [&](const Graph&) {
      std::vector<PrecisionOptions::Sample> sets;
      sets.reserve(samples.size());
      for (const Tensor& sample : samples) sets.push_back({sample});
      return sets;
    };
  }
  std::string text;
  for (const WideNode& node : run_job(model, job, {}).float32.value_or(std::vector<WideNode>()))
    text += lathe::format("{}: {}\n", node.value, node.reason);
  return text;
}

bool mentions(const std::string& text, std::string_view part) { return text.contains(part); }

}  // namespace

TEST_CASE("samples free a square that is small, and hold an activation that is large", "[precision]") {
  CHECK(mentions(wide_nodes("m = Mul (h, h)"), R"(m: "m" may reach 1e+06 as a power, and float16 ends at 65504)"));
  CHECK(wide_nodes("m = Mul (h, h)", {pair(1, -3)}).empty());
  CHECK(mentions(wide_nodes("m = Mul (h, h)", {pair(1, -3), pair(1e-3F, 2e-3F)}), R"(m: "m" matters down to)"));
  CHECK(wide_nodes("m = Relu (h)").empty());
  CHECK(mentions(wide_nodes("m = Relu (h)", {pair(1, 2), pair(5e4F, 1)}), R"(m: "m" may reach 2e+05 going by)"));
}

TEST_CASE("samples show where a difference cancels", "[precision]") {
  const std::string centre = "c = ReduceMean (h)  m = Sub (h, c)";
  CHECK(wide_nodes(centre, {pair(1, 3)}).empty());
  CHECK(mentions(wide_nodes(centre, {pair(1000.1F, 1000.7F)}), R"(m: on the samples, rounding "h" gives)"));
}

TEST_CASE("an embedding is an activation, whose norm is ordinary", "[precision]") {
  Model model = model_of(
      lathe::format("g (int64[N] ids) => (float[N,2] y) <float[100,2] table = {{{}}}, float[2,2] w = {{1, 2, 3, 4}}> {{"
                    "e = Gather (table, ids)  q = Mul (e, e)  r = Sqrt (q)  n = Div (e, r)  y = MatMul (n, w) }}",
                    join(std::vector<int>(200, 3), ",")));
  const Report report = run_job(model, job_of(R"({"precision": "fp16"})"), {});
  for (const WideNode& node : report.float32.value_or(std::vector<WideNode>())) CHECK(node.op != "MatMul");
  CHECK(mentions(to_json(report), R"(\"q\" may reach 1e+06)"));
}

TEST_CASE("a function that is called many times runs in float16, and its weight converts lazily", "[precision]") {
  std::string calls, body;
  for (int i = 0; i < 40; ++i) {
    calls += lathe::format("x{} = local.f (x{}, w)\n", i + 1, i);
    body += lathe::format("a{} = MatMul (a{}, k)\n", i + 1, i);
  }
  Model model = model_of("g (float[1,128] x0, float[128,128] w) => (float[1,128] x40) {" + calls +
                         R"(} <domain: "local", opset_import: ["" : 18]> f (a0, k) => (a40) {)" + body + "}");
  Value& weight = *model.graph->inputs()[1];
  model.graph->set_initializer(weight, Tensor::zeros(DataType::Float, {128, 128}));
  model.graph->remove_input(weight);
  const Report report = run_job(model, job_of(R"({"precision": "fp16"})"), {});
  CHECK(report.after.ops == std::map<std::string, uint64_t>{{"Cast", 2}, {"MatMul", 1600}});
  REQUIRE(model.graph->initializers().size() == 1);
  CHECK(model.graph->initializers()[0]->initializer.dtype() == DataType::Float16);
  CHECK(model.graph->initializers()[0]->initializer.has_recipe());
}

TEST_CASE("the executor rounds after each op, so that a check sees an overflow", "[precision]") {
  Model wide = model_of("g (float[1,2] x) => (float[1,2] y) { q = Mul (x, x)  y = Sqrt (q) }");
  Model narrow = model_of(R"(g (float[1,2] x) => (float[1,2] y) {
                               h = Cast <to = 10> (x)  q = Mul (h, h)  r = Sqrt (q)  y = Cast <to = 1> (r) })");
  for (const bool plain : {false, true}) {
    const std::vector<Datum> outputs = Executor(narrow, {.plain = plain}).run({pair(300, 1e-4F)});
    CHECK(to_doubles(outputs[0].tensor) == std::vector<double>{HUGE_VAL, 0});
  }
  const auto verdict = [&](float x) { return compare_models(wide, narrow, {.inputs = {{pair(x, 1)}}}).verdict; };
  CHECK(verdict(300) == Comparison::Verdict::Different);
  CHECK(verdict(200) == Comparison::Verdict::Equal);
}

TEST_CASE("a check blames the value that overflows, not the first that changed its type", "[precision]") {
  const std::string text =
      "g (float[1,2] x) => (float[1,2] y) <float[2,2] w = {200, 1, 1, 200}> {"
      "a = MatMul (x, w)  b = MatMul (a, w)  y = MatMul (b, w) }";
  Model model = model_of(text), reference = model_of(text);
  run_job(model, job_of(R"({"precision": "fp16"})"), {});
  CHECK(compare_models(reference, model, {.inputs = {{pair(2, 2)}}}).value == "b");
}

TEST_CASE("a converted interface can be checked", "[precision]") {
  const std::string text = "g (float[2,2] x) => (float[2,2] y) { y = MatMul (x, x) }";
  const Job job = job_of(R"({"precision": "fp16", "precisionIo": true})");
  Model model = model_of(text), reference = as_reference(model_of(text), job);
  CHECK(run_job(model, job, {}).after.nodes == 1);
  CHECK(compare_models(reference, model).verdict == Comparison::Verdict::Equal);
}

TEST_CASE("options of precision that make no sense are refused", "[precision]") {
  CHECK(mentions(error_of([] { job_of(R"({"precision": "int8"})"); }), R"("fp16" or "bf16")"));
  CHECK(mentions(error_of([] { job_of(R"({"calibrate": "samples"})"); }), R"(needs "precision")"));
  Model old = model_of("g (float[2,2] x) => (float[2,2] y) { y = MatMul (x, x) }", 11);
  CHECK(mentions(error_of([&] { run_job(old, job_of(R"({"precision": "bf16"})"), {}); }), "--opset"));
}

}  // namespace lathe
