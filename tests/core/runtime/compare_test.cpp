#include "runtime/compare.h"

#include <catch2/catch_test_macros.hpp>

#include "error_of.h"
#include "golden.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

Model parse(const std::string& graph) {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "my" : 1]>)" + graph);
}

// A case holds one graph, or two with a line `# against:` between them. `# precision: fp16` allows the second
// that type, and `# equal-dims: A, B` lists the names that it declares equal.
std::string verdict(const std::string& input) {
  const size_t split = input.find("# against:");
  Model a = parse(input.substr(0, split));
  Model b = parse(split == std::string::npos ? input : input.substr(split));
  const std::string before = print_model(a) + print_model(b);
  b.equal_dim_names.insert_range(directive(input, "equal-dims"));
  CompareOptions options;
  if (!directive(input, "precision").empty()) options.rounding.float_precision = DataType::Float16;
  const Comparison comparison = compare_models(a, b, options);
  if (comparison.verdict == Comparison::Verdict::Equal) CHECK(comparison.error <= comparison.tolerance);
  CHECK(print_model(a) + print_model(b) == before);
  return to_string(comparison);
}

}  // namespace

TEST_CASE("comparisons reach the verdicts that their cases expect", "[compare][golden]") {
  check_goldens("tests/compare", verdict);
}

TEST_CASE("given inputs are the only ones that are tried", "[compare]") {
  Model a = parse("g (float[N] x) => (float[N] y) { y = Relu (x) }");
  Model b = parse("g (float[N] x) => (float[N] y) { y = Abs (x) }");
  const auto on = [&](float value) { return compare_models(a, b, {.inputs = {{Tensor::of<float>({1}, {value})}}}); };
  CHECK(to_string(on(3)) == "equal: largest error 0, tolerance 0.0001\n  on x: float[1]\n");
  CHECK(on(-3).reason == R"(output "y": element [0] is 0 against 3)");
  CHECK(on(-3).value == "y");
}

TEST_CASE("given inputs may have different sizes on axes of one name", "[compare]") {
  Model model = parse("g (float[N] past, float[N] x) => (float[?] y) { y = Concat <axis = 0> (past, x) }");
  const std::vector<Datum> inputs{Tensor::of<float>({3}, {1, 2, 3}), Tensor::of<float>({1}, {4})};
  CHECK(to_string(compare_models(model, model, {.inputs = inputs})) ==
        "equal: largest error 0, tolerance 0.0001\n  on past: float[3], x: float[1]\n");
}

TEST_CASE("a given tolerance also bounds what sensitivity may account for", "[compare]") {
  Model a = parse("g (float[90] x) => (float[90] y) <float c = {9000}> { t = Add (x, c) y = Sub (t, c) }");
  Model b = parse("g (float[90] x) => (float[90] y) { y = Identity (x) }");
  CHECK(compare_models(a, b, {.tolerance = 1e-3}).verdict == Comparison::Verdict::Equal);
  CHECK(compare_models(a, b, {.tolerance = 1e-5}).verdict == Comparison::Verdict::Different);
}

TEST_CASE("a comparison names the 16-bit type that only the second model uses", "[compare]") {
  Model a = parse("g (float[90] x) => (float[90] y) { y = Neg (x) }");
  Model b = parse("g (float[90] x) => (float[90] y) { h = Cast <to = 10> (x) n = Neg (h) y = Cast <to = 1> (n) }");
  Model c = parse("g (float[90] x) => (float[90] y) { unused = Cast <to = 10> (x) y = Abs (x) }");
  CHECK(compare_models(a, b).unrequested_precision == DataType::Float16);
  CHECK(compare_models(a, c).unrequested_precision == DataType::Undefined);
}

TEST_CASE("a comparison reports its progress after each trial", "[compare]") {
  Model model = parse("g (float[N] x, float k) => (float[N] y) <float k = {2}> { y = Mul (x, k) }");
  ComparisonRun run(model, model, {});
  std::vector<std::pair<int, int>> progress;
  for (; !run.is_done(); run.step())
    progress.emplace_back(run.get_progress().finished_trials, run.get_progress().remaining_trials);
  CHECK(progress == std::vector<std::pair<int, int>>{{0, 2}, {1, 1}, {2, 2}, {3, 1}});
  CHECK(run.finish().verdict == Comparison::Verdict::Equal);
}

TEST_CASE("inputs that do not fit are refused by name", "[compare]") {
  Model model = parse("g (float[N,2] x, int64[N] k) => (float[N,2] y) { y = Gather (x, k) }");
  const Tensor x = Tensor::zeros(DataType::Float, {3, 2});
  const std::vector<std::pair<std::vector<Datum>, std::string>> cases{
      {{x}, "the model takes 2 inputs, not 1"},
      {{x, x}, R"(the data for input "k" is float[3,2])"},
      {{x.reshaped({2, 3}), Tensor::list({0, 0})}, R"(the data for input "x" is float[2,3])"},
      {{x, Datum::sequence({x})}, R"(the data for input "k" is seq)"},
  };
  for (const auto& [inputs, start] : cases) {
    CHECK(error_of([&] { compare_models(model, model, {.inputs = inputs}); }).substr(0, start.size()) == start);
  }
}

}  // namespace lathe
