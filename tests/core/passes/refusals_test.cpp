// What cannot be upgraded or cut. What can is in tests/passes/opset.onnxtxt and cut.onnxtxt.
#include <catch2/catch_test_macros.hpp>

#include "api/job.h"
#include "error_of.h"
#include "formats/proto.h"
#include "passes/cut.h"
#include "passes/opset/upgrade.h"
#include "text/parser.h"

namespace lathe {
namespace {

Model parse(int opset, const std::string& text) {
  return parse_model(lathe::format(R"(<ir_version: 3, opset_import: ["" : {}, "my" : 1]> {})", opset, text));
}

const char* const kPlain = "g (float[2] x) => (float[2] y) { u = my.Op (x) y = Neg (u) }";

}  // namespace

TEST_CASE("an upgrade is refused by name", "[opset]") {
  struct Case {
    int from;
    uint64_t to;
    const char* model;
    const char* expected;
  };
  const std::vector<Case> cases{
      {13, 12, kPlain, "cannot downgrade the model from opset 13 to 12"},
      {6, 13, kPlain, "cannot upgrade the model from opset 6"},
      {13, 1000, kPlain, "cannot write opset 1000"},
      {9, 13, "g (int32[2] x) => (y) { y = Erf (x) }", R"(the Erf that makes "y": cannot be upgraded to opset 13)"},
      {11, 12, "g (float[2] x) => (y, m) { y, m = Dropout (x) }", R"("m" is used)"},
      {10, 11, "g (float[2] x, float[1] s) => (y) { y = Resize (x, s) }", "scales, which are not constant"},
      {10, 11, "g (float[2,2] x) => (y) <float[2] s = {2, 0.5}> { y = Resize (x, s) }", "shrinks another"},
      {7, 9, "g (float[1,2] x, float[2] p) => (y) { y = BatchNormalization <spatial = 0> (x, p, p, p, p) }",
       "statistics for each position"},
      {9, 14, "g (float[1,2] x, float[2] p) => (y, d) { y, a, b, c, d = BatchNormalization (x, p, p, p, p) }",
       R"("d" is used)"},
      {8, 9,
       R"(g (float[1,2] x) => (y) { y = Scan <num_scan_inputs = 1, body = b (v) => (w) { w = Neg (v) }> ("", x) })",
       "its batch axis"},
      {7, 21, "g (float[2] x) => (y) { y = GRUUnit (x, x, x, x) }", "the op was withdrawn"},
      {11, 13, "g (float[2] x) => (y) { y = Upsample (x, x) }", "the op was withdrawn"},
      {7, 21, "g (float[2] x) => (y) { y = ScaledTanh (x) }", "is missing"},
      {18, 28, "g (int32[2] x) => (y) { y = ReduceLogSum (x) }", "cannot be int32"},
      {11, 20, "g (float[2] x) => (y) { y = Gelu (x) }", "opset 11 has no such op"},
      {11, 13, "g (float[2] x) => (y) { y = Softmax <plugin = 1> (x) }", "does not fit the op's schema"},
      {11, 13, R"(g (float[1] x) => (y) { y = my.F <a = [0]> (x) }
         <domain: "my", opset_import: ["" : 11]> F <a> (v) => (w) { w = Squeeze <axes: ints = @a> (v) })",
       R"(its attribute "axes" changes form)"},
  };
  for (const Case& one : cases) {
    Model model = parse(one.from, one.model);
    const std::string error = error_of([&] { upgrade_opset(model, one.to); });
    INFO(error);
    CHECK(error.contains(one.expected));
  }
}

TEST_CASE("graphs for training are not left behind at the old opset", "[opset]") {
  Model model = parse(13, kPlain);
  model.extra = proto::field(20, "");
  CHECK(error_of([&] { run_job(model, {.options = {.opset = 13}}, {}); }) == "no error");
  CHECK(error_of([&] { run_job(model, {.options = {.opset = 14}}, {}); }).starts_with("cannot change the opset"));
}

TEST_CASE("an upgrade raises the IR version no further than the opset needs", "[opset]") {
  Ints found;
  for (const uint64_t opset : {8, 9, 14, 15, 20, 21, 23, 27, 28}) {
    Model model = parse(7, kPlain);
    upgrade_opset(model, opset);
    CHECK((find_opset(model.opsets, "") == static_cast<int64_t>(opset) && find_opset(model.opsets, "my") == 1));
    found.push_back(model.ir_version);
  }
  CHECK(found == Ints{3, 4, 7, 8, 9, 10, 11, 13, 14});
}

TEST_CASE("a cut is refused by name", "[cut]") {
  const auto cut = [](const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
    Model model = parse(13, kPlain);
    return error_of([&] { cut_model(model, inputs, outputs); });
  };
  CHECK(cut({}, {"nothing"}).starts_with("cannot make \"nothing\" an output\n  cause:  the main graph has no value"));
  CHECK(cut({"u"}, {}).starts_with("cannot make \"u\" an input\n  cause:  its type is unknown"));
  CHECK(cut({}, {"y", "y"}) == R"("y" is listed twice as an output)");
}

}  // namespace lathe
