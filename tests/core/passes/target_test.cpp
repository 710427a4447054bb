// What tests/passes/legalize-types.onnxtxt cannot show: tables, reports, and results at the ends of a type.
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "api/job.h"
#include "error_of.h"
#include "runtime/executor.h"
#include "support/random.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

const std::string kHeader = R"(<ir_version: 9, opset_import: ["" : 18, "demo" : 1]> )";

Job job_of(const std::string& options) { return read_job(parse_options(options, "the options")); }

std::string illegal_in(const std::string& graph, const std::string& options) {
  Model model = parse_model(kHeader + graph);
  const Report report = run_job(model, job_of(options), {});
  std::string text;
  for (const IllegalNode& illegal : report.illegal.value()) text += illegal.node + ": " + illegal.reason + "\n";
  return text;
}

// Each node reads two earlier values, and some values are outputs.
std::string random_graph(Random& random, const std::string& type) {
  const std::vector<std::string> forms{
      "Add (v{0}, v{1})", "Sub (v{0}, v{1})", "Mul (v{0}, v{1})", "Max (v{0}, v{1})", "Min (v{0}, v{1})",
      "Neg (v{0})",       "Abs (v{0})",       "Relu (v{0})",      "Transpose (v{0})", "Where (c, v{0}, v{1})"};
  std::string outputs = "bool[6] last";
  std::string body = "c = Less (v0, v1)\n";
  for (int64_t i = 2; i < 12; ++i) {
    const std::string& form = forms[static_cast<size_t>(random.between(0, 9))];
    const int64_t first = random.between(std::max<int64_t>(i - 3, 0), i - 1);
    body += lathe::format("v{} = {}\n", i, lathe::format(form, first, random.between(0, i - 1)));
    if (random.one_in(3)) outputs += lathe::format(", {}[6] v{}", type, i);
  }
  return lathe::format("g ({0}[6] v0, {0}[6] v1) => ({1}) {{ {2} last = Less (v11, v10) }}", type, outputs, body);
}

}  // namespace

TEST_CASE("a legalized graph wraps and rounds as the original does", "[target]") {
  const Job job =
      job_of(R"({"passes": ["legalize-types"], "target": {"ops": {"*": [{"types": ["int32", "float", "bool"]}],
      "Add": [{}], "Transpose": [{}], "Min": [{}], "Cast": [{}]}}})");
  const std::vector<double> first{-32768, 32767, -128, 127, 2049, -1};
  const std::vector<double> second{-32768, 1, 30000, 127, 3, 0};
  Random random(7);
  for (const DataType type : {DataType::Int8, DataType::Int16, DataType::Bfloat16}) {
    const std::vector<Datum> inputs{from_doubles(type, {6}, first), from_doubles(type, {6}, second)};
    for (int trial = 0; trial < 60; ++trial) {
      const std::string text = kHeader + random_graph(random, std::string(to_string(type)));
      INFO(text);
      const Model before = parse_model(text);
      Model after = parse_model(text);
      CHECK(run_job(after, job, {}).illegal.value().empty());
      const std::vector<Datum> expected = Executor(before, {.plain = true}).run(inputs);
      const std::vector<Datum> found = Executor(after, {.plain = true}).run(inputs);
      for (size_t i = 0; i < expected.size(); ++i) CHECK(same_bits(expected[i].tensor, found[i].tensor));
    }
  }
}

TEST_CASE("what stays illegal is listed by node", "[target]") {
  const std::string add = "g (int64[N] x) => (int64[N] y) { y = Add (x, x) }";
  const std::string lack = "the Add that makes \"y\": the target has no kernel for ";
  CHECK(illegal_in(add, R"({"target": "ort-cpu"})").empty());
  CHECK(illegal_in(add, R"({"target": "ort-webgpu", "narrow": true})").empty());
  CHECK(illegal_in(add, R"({"target": "ort-webgpu"})") ==
        lack + "int64; the option \"narrow\" mends that if the values fit 32 bits\n");
  CHECK(illegal_in(add, R"({"target": "ort-webgpu", "narrow": true, "keep": ["y"]})") ==
        lack + "int64, and the node is to be kept\n");
  CHECK(illegal_in(add, R"({"target": {"ops": {"Add": [{"types": ["int32"]}]}}, "narrow": true})") ==
        lack + "int64, and no Cast that it has would be exact\n");
  CHECK(illegal_in(add, R"({"target": {"extends": "ort-cpu", "ops": {"Add": [{"until": 17}]}}})") ==
        lack + "this op at opset 18\n");
  CHECK(illegal_in(add, R"({"target": {"ops": {"Add": [{"since": 18, "inputs": [null, ["int64"]]}]}}})").empty());
  CHECK(illegal_in("g (float[2] x) => (float[2] y) { y = demo.Op (x) }", R"({"target": {"ops": {}}})").empty());
}

TEST_CASE("a malformed target is refused", "[target]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("ort-cpus")", R"(did you mean "ort-cpu")"},
      {"3", "a name or a table"},
      {"{}", R"("ops" must be an object)"},
      {R"({"op": {}})", R"(did you mean "ops")"},
      {R"({"extends": 1, "ops": {}})", "must name a shipped target"},
      {R"({"hostSizes": 1, "ops": {}})", "true or false"},
      {R"({"ops": {"Soffmax": []}})", R"(did you mean "Softmax")"},
      {R"({"ops": {"Add": {}}})", "an array of kernels"},
      {R"({"ops": {"Add": ["float"]}})", "must be an object"},
      {R"({"ops": {"Add": [{"types": ["float32"]}]}})", R"(has the type "float32")"},
      {R"({"ops": {"Add": [{"inputs": ["float"]}]}})", "must list types"},
      {R"({"ops": {"Add": [{"since": -1}]}})", "a whole number"},
      {R"({"ops": {"Add": [{"since": 9, "until": 7}]}})", "ends before it starts"},
  };
  for (const auto& [target, words] : cases) {
    const std::string error = error_of([&] { job_of(R"({"target": )" + target + "}"); });
    INFO(error);
    CHECK(error.contains(words));
  }
  CHECK(error_of([] { job_of(R"({"narrow": true})"); }).starts_with(R"(the option "narrow" needs)"));
}

}  // namespace lathe
