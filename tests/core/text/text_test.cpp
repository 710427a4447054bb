#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "error_of.h"
#include "support/hash.h"
#include "tensor/convert.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kHeader = "<ir_version: 10, opset_import: [\"\" : 21]>\n";

std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

Model parse_graph(const std::string& text) { return parse_model(std::string(kHeader) + text); }

Tensor constant(const std::string& declaration) {
  return parse_graph("g () => () <" + declaration + "> {}").graph->initializers()[0]->initializer;
}

TEST_CASE("text in the printed form is printed unchanged", "[text]") {
  const std::string text = read_text("tests/core/text/every_form.onnxtxt");
  CHECK(print_model(parse_model(text)) == text);
}

TEST_CASE("every acceptance case survives printing and parsing", "[text]") {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/acceptance/cases")) {
    INFO(entry.path().string());
    const std::string text = read_text(entry.path());
    const Model model = parse_model(text);
    const std::string printed = print_model(model);
    const Model again = parse_model(printed);
    CHECK(print_model(again) == printed);
    CHECK(again.arena->node_count() == model.arena->node_count());
    CHECK(std::ranges::equal(again.graph->initializers(), model.graph->initializers(),
                             [](const Value* a, const Value* b) { return same_bits(a->initializer, b->initializer); }));
    ++count;
  }
  CHECK(count > 0);
}

TEST_CASE("other spellings mean the same", "[text]") {
  const std::pair<const char*, const char*> cases[] = {
      {"y = Clip(x,,x,) # remark\r\n", R"(y = Clip (x, "", x))"},
      {R"("y" = ai.onnx.Elu("\x") <alpha: float = 2>)", "y = Elu <alpha = 2.0> (x)"},
      {"[] y = Op <a = [1.5, 2, -Infinity, NaN, 1E2, 3.]> ()", "y = Op <a = [1.5, 2.0, -inf, nan, 100.0, 3.0]> ()"},
      {"y = Constant <value = float16[1] name = {-1}> ()", "y = Constant <value = float16[1] {65535}> ()"},
      {R"(y = Op <g = "inf 1" => (x) {}> ())", "y = Op <g = graph_inf_1 {...}> ()"},
      {"y = Sum (x,x,x,x,x,x,x,x,x,x,x,x,x,x,x,x,x)", "y = Sum (x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, ...)"},
      {"a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,y = Split (x)",
       "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ... = Split (x)"},
      {"y = Op <a = [1,2,3,4,5,6,7,8,9], t = int8[9] {1,2,3,4,5,6,7,8,9}, s = \"\n\", l = [float {1}]> ()",
       R"(y = Op <a = [1, 2, 3, 4, 5, 6, 7, 8, ...], t = int8[9] {...}, s = "\x0a", l = ...> ())"},
  };
  for (const auto& [text, expected] : cases) {
    const Model model = parse_model(lathe::format("\xEF\xBB\xBF{}g (float x) => (y) {{ {} }}", kHeader, text));
    CHECK(print_node(*model.graph->begin()) == expected);
  }
}

TEST_CASE("the values that a Gradient names are kept", "[text]") {
  const Model model = parse_graph(R"(g (float x, float z, float w) => (d) {
    y = Sum (x, z, w)
    d = ai.onnx.preview.training.Gradient <xs = ["x"], zs = ["z"], y = "y"> (x, z)
  })");
  for (const Value* value : values_of(*model.graph)) CHECK(value->kept == (value->name != "w" && value->name != "d"));
}

TEST_CASE("small types are read as bits and packed bytes", "[text]") {
  CHECK(to_doubles(constant("float16[2] c = {15360, 49152}")) == std::vector{1.0, -2.0});
  CHECK(to_integers(constant("int4[3] c = {241, 7}")) == Ints{1, -1, 7});
  CHECK(to_integers(constant("float6e3m2[4] c = {12, 31, 48, 0}")) == Ints{1, 28, -2, 0});
  CHECK(to_integers(constant("uint2[4] c = {228}")) == Ints{0, 1, 2, 3});
}

TEST_CASE("floats keep their bits", "[text]") {
  for (const DataType type : {DataType::Float, DataType::Double}) {
    std::vector<uint64_t> bits(2000);
    for (uint64_t i = 0; i < bits.size(); ++i) bits[i] = mix(1, i) >> (i % 64);
    const auto count = static_cast<int64_t>(bits.size() * sizeof(uint64_t) / element_size(type));
    std::vector<double> values = to_doubles(Tensor::from_stored(type, {count}, std::as_bytes(std::span(bits))));
    std::erase_if(values, [](double value) { return std::isnan(value); });
    const Model model = parse_graph("g () => () {}");
    const Value& value = model.graph->add_initializer("c", from_doubles(type, {std::ssize(values)}, values));
    CHECK(same_bits(parse_model(print_model(model)).graph->initializers()[0]->initializer, value.initializer));
  }
}

TEST_CASE("faults in the text are located and explained", "[text]") {
  std::string deep_type, deep_graph;
  for (int i = 0; i < 1000; ++i) {
    deep_type += "seq(";
    deep_graph += "g () => () { = Op <a = ";
  }
  const std::pair<std::string, const char*> cases[] = {
      {"g () => () {\r\n  \"é\" = Neg (1)", "line 3, column 14: expected the name of a value, but found \"1\""},
      {"g () => () {", "found the end of the text"},
      {"g (float32[2] x) => () {}", "line 2, column 4: expected a type, but found \"float32\""},
      {"g () => () <float[3] c = {1, 2}> {}", "float[3] takes 3 in braces, not 2"},
      {"g () => () <float[1000000000000] c = {1}> {}", "wrong number of elements"},
      {"g () => () <float[9999999999,9999999999] c = {}> {}", "no tensor of a fixed shape"},
      {"g () => () <float[N] c = {1}> {}", "no tensor of a fixed shape"},
      {"g () => () <float16 c = {1.5}> {}", "15360 is 1.0"},
      {"g () => () <int8 c = {128}> {}", "128 is out of range"},
      {"g () => () <uint64 c = {-1}> {}", "out of range"},
      {"g () => () <float c = {1e39}> {}", "out of range"},
      {R"(g () => () <float c = ["location" : "w"]> {})", "external data"},
      {R"(g () => () { = Op <a = "b> () })", "line 2, column 24: this string never ends"},
      {"g () => () { = Op <a = []> () }", "axes: ints = []"},
      {"g () => () { = Op <a = [1, 2.5]> () }", "start a list of floats"},
      {"g () => () { = Op <a = b> () }", "expected the value of an attribute"},
      {"g () => () { = Op <a = 1, a = 2> () }", "given twice"},
      {"g () => () {} <domian: \"a\">", "unknown key \"domian\""},
      {"g (float[" + join(Ints(kMaxRank + 1, 1), ",") + "] x) => () {}", "more than 64 axes"},
      {"g (" + deep_type, "types are nested too deeply"},
      {deep_graph + "g ()", "subgraphs are nested too deeply"},
  };
  for (const auto& [text, expected] : cases)
    CHECK_THAT(error_of([&] { parse_graph(text); }), ContainsSubstring(expected));
  CHECK_THAT(error_of([] { parse_model("\x1b[0m<"); }), ContainsSubstring("expected the header of a model"));
  CHECK_THAT(error_of([] { parse_model("<>"); }), ContainsSubstring("gives no ir_version"));
  CHECK_THAT(error_of([] { parse_model("\xFF\xFE<"); }), ContainsSubstring("UTF-16"));
}

TEST_CASE("an IR version that no binary file may have is refused", "[text]") {
  CHECK_THAT(error_of([] { parse_model(R"(<ir_version: 2, opset_import: ["" : 7]> g () => () {})"); }),
             ContainsSubstring("the ir_version is too old"));
}

TEST_CASE("text that is cut short is refused", "[text]") {
  const std::string text = read_text("tests/core/text/every_form.onnxtxt");
  size_t refused = 0;
  const size_t end = text.find("}\n\n");
  for (size_t size = 0; size < end; ++size)
    refused += error_of([&] { parse_model(text.substr(0, size)); }).starts_with("line ");
  CHECK(refused == end);
}

TEST_CASE("constants are printed where the file format has a place for them", "[text]") {
  const std::string old = "<ir_version: 3, opset_import: [\"\" : 8]>\ng (float x, float c = {1.0}) => (c) {\n}\n";
  CHECK(parse_model(old).graph->inputs().size() == 1);
  CHECK(print_model(parse_model(old)) == old);

  const Model model = parse_graph("g () => () {} f () => () {}");
  model.functions[0]->body->add_initializer("c", Tensor::list({4}));
  CHECK_THAT(print_model(model), ContainsSubstring("f () => () {\n  c = Constant <value = int64[1] {4}> ()\n}"));
}

TEST_CASE("a model names its dimensions with identifiers alone", "[text]") {
  const std::string graph = R"(g (float["a.b",a_b,"a.b"] x) => (float["a.b","a_b + 1",a_b] x) {)";
  const Model model = parse_graph(graph + "}");
  CHECK(print_graph(*model.graph) == graph + "\n}\n");
  CHECK_THAT(print_model(model), ContainsSubstring("g (float[a_b_0,a_b,a_b_0] x) => (float[a_b_0,?,a_b] x)"));
  CHECK(print_model(model).starts_with("# The dimension \"a.b\" is written a_b_0.\n"));
}

TEST_CASE("what the syntax cannot say is refused", "[text]") {
  const Model model = parse_graph("g () => () { y = Op () }");
  const auto print = [&] { print_model(model); };
  Node& node = *model.graph->begin();
  node.domain = "my-lib";
  CHECK_THAT(error_of(print), ContainsSubstring("cannot write the op \"my-lib.Op\""));
  node.domain = "";
  node.set({"a", std::string(1, '\0')});
  CHECK_THAT(error_of(print), ContainsSubstring("zero byte"));
  node.set({"a", std::vector{Tensor::list({1})}});
  CHECK_THAT(error_of(print), ContainsSubstring("a list of tensors"));
  model.graph->add_sparse_initializer("s", {Tensor::list({1}), Tensor::list({0}), {2}});
  CHECK_THAT(error_of(print), ContainsSubstring("no sparse tensors"));
}

}  // namespace
}  // namespace lathe
