// The C++ that docs/cpp.md and docs/host-ops.md quote.
#include <catch2/catch_test_macros.hpp>

#include "formats/model_file.h"
#include "passes/optimize.h"
#include "runtime/executor.h"
#include "scratch_folder.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

Model model_of(const std::string& nodes) {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "demo" : 1]> g (float[2] x) => (float[2] y) {)" +
                     nodes + "}");
}

}  // namespace

TEST_CASE("a program optimizes a file", "[library]") {
  const ScratchFolder folder;
  const std::string in = "examples/cluttered.onnxtxt";
  const std::string out = folder / "out.onnx";

  const auto system = native_system();
  Model model = load_model(*system, in);

  Options options;
  options.rewrite.skip.insert("merge-projections");
  const Log log = optimize(model, options);

  save_model(*system, model, out, /*external_data=*/false);

  CHECK(log.rewrites_by_rule.contains("merge-transposes"));
  Model saved = load_model(*system, out);
  CHECK(optimize(saved).rewrites == 0);
}

TEST_CASE("a program runs a model", "[library]") {
  const Model model = model_of("y = Relu (x)");

  Executor executor(model, {.threads = 2});
  const std::vector<Datum> outputs = executor.run({Tensor::of<float>({2}, {-1, 2})});
  const std::vector<double> y = to_doubles(outputs[0].tensor);

  CHECK(y == std::vector<double>{0, 2});
}

TEST_CASE("a program implements an op", "[library]") {
  Options options;
  const auto echo = [](const Operation&, std::span<const Datum* const> inputs) { return std::vector{*inputs[0]}; };
  options.host_ops.add({"demo.Echo", echo});

  Model model = model_of("y = demo.Echo (x)");
  optimize(model, options);
  const std::vector<Datum> outputs = Executor(model).run({Tensor::of<float>({2}, {-1, 2})});

  CHECK(to_doubles(outputs[0].tensor) == std::vector<double>{-1, 2});
}

}  // namespace lathe
