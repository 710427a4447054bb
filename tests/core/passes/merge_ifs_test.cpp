// What a golden file is too small to show of merge-ifs.
#include <catch2/catch_test_macros.hpp>

#include "passes/optimize.h"
#include "text/parser.h"

namespace lathe {

TEST_CASE("a thousand Ifs on one condition merge in a few rewrites", "[merge_ifs]") {
  constexpr size_t kIfCount = 1000;
  std::string nodes;
  std::vector<std::string> names;
  for (size_t i = 0; i < kIfCount; ++i) {
    names.push_back(lathe::format("v{}", i));
    nodes += lathe::format(
        "v{} = If (c) <then_branch = t () => (p) {{ p = Neg (x) }}, else_branch = e () => (q) {{ q = Abs (x) }}> ", i);
  }
  Model model = parse_model(lathe::format(
      R"(<ir_version: 9, opset_import: ["" : 18]> g (float[2] x, bool c) => (y) {{ {} y = Concat <axis = 0> ({}) }})",
      nodes, join(names, ", ")));
  Options options;
  options.rewrite.only = {"merge-ifs"};
  // Each rewrite rebuilds the whole merged If, so their number decides whether the time is linear.
  CHECK(optimize(model, options).rewrites < 10);
  CHECK(model.graph->size() == 2);
  CHECK((*model.graph->begin()).outputs().size() == kIfCount);
}

}  // namespace lathe
