// The rewriter's own checks, against rules that are wrong.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "rewrite/pass.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

Model create_model() {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>
    g (float[2] x, double[2] other_type, float[1,2] other_rank, float[3] other_size, float[2] same) => (float[2] y) {
      a = Relu (x)
      y = Neg (a)
    })");
}

// The reason for which replacing `a` by the input at `input_index` is declined, or "rewritten".
std::string try_replacement(size_t input_index) {
  Model model = create_model();
  const std::string original = print_model(model);
  Rewriter rw(model, {.log_entries = true});
  Node& relu = *model.graph->begin();
  if (rw.attempt("test", relu, [&] { return rw.replace(*relu.output(), *model.graph->inputs()[input_index]); })) {
    return "rewritten";
  }
  CHECK(print_model(model) == original);
  return rw.log().entries.back().declined;
}

}  // namespace

TEST_CASE("a replacement of another type, rank or static dimension is declined", "[rewrite]") {
  CHECK(try_replacement(1) == R"("a" is float[2], but its replacement is double[2])");
  CHECK(try_replacement(2) == R"("a" is float[2], but its replacement is float[1,2])");
  CHECK(try_replacement(3) == R"("a" is float[2], but its replacement is float[3])");
  CHECK(try_replacement(4) == "rewritten");
}

TEST_CASE("an edit that changes the output of a node in place is an internal error", "[rewrite]") {
  Model model = create_model();
  Rewriter rw(model);
  Node& relu = *model.graph->begin();
  CHECK(rw.attempt("test", relu, [&] { return rw.set_input(relu, 0, model.graph->inputs()[4]); }));
  CHECK_THROWS_WITH(rw.attempt("test", relu, [&] { return rw.set_input(relu, 0, model.graph->inputs()[3]); }),
                    Catch::Matchers::ContainsSubstring("its replacement is float[3]"));
}

}  // namespace lathe
