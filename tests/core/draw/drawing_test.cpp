#include "api/drawing.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "api/json.h"
#include "draw/statistics.h"
#include "draw/text.h"
#include "error_of.h"
#include "support/random.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view kBlock = R"(<ir_version: 10, opset_import: ["" : 18]>
  block (float[N,2,H,8] x) => (y) <float[4,2,1,1] w = {1, 2, 3, 4, 0, 0, -1, -1}> {
    c = Conv <strides = [2, 2], group = 1> (x, w)
    half = Constant <value_float = 0.5> ()
    m = Mul (c, half)
    sizes = Shape <end = 2> (x)
    t = Transpose <perm = [0, 2, 3, 1]> (m)
    h = Cast <to = 10> (t)
    y = Expand (h, sizes)
  })";

constexpr std::string_view kNested = R"(<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
  nested (float[N] x, bool c) => (y) {
    n = Neg (x)
    r = If (c) <else_branch = e () => (b) { b = local.Twice (n) }, then_branch = t () => (a) { a = Abs (n) }>
    y = local.Twice (r)
  }
  <domain: "local", opset_import: ["" : 18]>
  Twice (p) => (q) { q = Add (p, p) })";

Json drawn(Model& model, std::string_view options = "{}") { return Json::parse(draw_json(model, options)); }

Texts texts_of(const Json& list, const char* key) {
  Texts texts;
  for (const Json& item : list) texts.push_back(item[key]);
  return texts;
}

const Json& box_titled(const Json& drawing, std::string_view title) {
  const Json& boxes = drawing["boxes"];
  const auto found = std::ranges::find_if(boxes, [&](const Json& box) { return box["title"] == title; });
  REQUIRE(found != boxes.end());
  return *found;
}

Json described(Model& model, const Json& box) {
  return Json::parse(describe_json(model, box["key"].get<std::string>()));
}

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

TEST_CASE("constants are rows of their readers, and edges have symbolic shapes", "[draw]") {
  Model model = parse_model(kBlock);
  const Json drawing = drawn(model);
  CHECK(texts_of(drawing["boxes"], "title") == Texts{"x", "Conv", "Mul", "Shape", "Transpose", "Cast", "Expand", "y"});
  CHECK(box_titled(drawing, "Conv")["rows"].dump() == R"([["W","‹4×2×1×1›"],["strides","[2, 2]"]])");
  CHECK(box_titled(drawing, "Mul")["rows"].dump() == R"([["B","0.5"]])");
  CHECK(box_titled(drawing, "Cast")["rows"].dump() == R"([["to","float16"]])");
  CHECK(box_titled(drawing, "Conv")["node"] == (*model.graph->begin()).id());

  const Texts labels = texts_of(drawing["labels"], "text");
  CHECK(labels[0] == "float N×2×H×8");
  CHECK(labels[1] == "N×4×((H+1)//2)×4");
  CHECK(labels[3] == "= [N, 2]");
  CHECK(labels[5] == "float16 N×((H+1)//2)×4×4");
  for (const Json& edge : drawing["edges"]) CHECK(edge.contains("light") == (edge["value"] == "sizes"));

  const auto family = [&](const char* op) {
    return drawing["families"][box_titled(drawing, op)["family"].get<int>()]["name"];
  };
  CHECK(family("Conv") == "product");
  CHECK(family("Transpose") == "conversion");
}

TEST_CASE("subgraphs and calls open and close", "[draw]") {
  Model model = parse_model(kNested);
  const Json open = drawn(model);
  const Json& boxes = open["boxes"];
  CHECK(texts_of(box_titled(open, "If")["frames"], "title") == Texts{"then_branch", "else_branch"});
  CHECK(std::ranges::count(texts_of(boxes, "title"), "Add") == 2);
  CHECK(std::ranges::count(texts_of(boxes, "kind"), "outer") == 2);
  const Texts keys = texts_of(boxes, "key");
  CHECK(std::set(keys.begin(), keys.end()).size() == keys.size());
  for (const Json& box : boxes) {
    INFO(box);
    CHECK(described(model, box)["kind"] == box["kind"]);
    CHECK(described(model, box)["title"].get<std::string>().ends_with(box["title"].get<std::string>()));
    if (!box.contains("parent")) continue;
    const Json& parent = boxes[box["parent"].get<int>()];
    for (const auto& [start, length] : {std::pair("x", "width"), std::pair("y", "height")}) {
      CHECK(box[start] > parent[start]);
      CHECK(box[start].get<int>() + box[length].get<int>() < parent[start].get<int>() + parent[length].get<int>());
    }
  }

  const Json closing{{"open", {{box_titled(open, "If")["key"], false}}}};
  const Json closed = drawn(model, closing.dump());
  CHECK(texts_of(closed["boxes"], "title") == Texts{"x", "c", "Neg", "If", "Twice", "p", "Add", "q", "y"});
  // What the branches read from outside still leads to the If.
  CHECK(std::ranges::count(texts_of(closed["edges"], "value"), "n") == 1);
}

TEST_CASE("a node is described with its attributes, values and weights", "[draw]") {
  Model model = parse_model(kBlock);
  const Json conv = described(model, box_titled(drawn(model), "Conv"));
  CHECK(conv["opset"] == 18);
  CHECK(conv["attributes"].dump() == R"([{"name":"strides","value":"[2, 2]"},{"name":"group","value":"1"}])");
  CHECK(texts_of(conv["inputs"], "role") == Texts{"X", "W"});
  CHECK(conv["outputs"][0]["type"] == "float[N,4,(H + 1) // 2,4]");
  const Json& weight = conv["inputs"][1];
  CHECK(weight["bytes"] == 32);
  CHECK(weight["statistics"]["min"] == -1);
  CHECK(weight["statistics"]["max"] == 4);
  CHECK(weight["statistics"]["mean"] == 1);
  CHECK(weight["statistics"]["deviation"] == std::sqrt(3.0));
  CHECK(weight["statistics"]["zeros"] == 2);
}

TEST_CASE("a model that cannot run, or has unknown ops or odd outputs, is drawn", "[draw]") {
  Model model = parse_model(R"(<ir_version: 10, opset_import: ["" : 18, "vendor" : 1]>
    odd (float[2] a, float[3] b, float unread) => (y, a, k, y) <float k = {1}> { s = Add (a, b)  y = vendor.Add (s, k) })");
  const Json drawing = drawn(model);
  CHECK(texts_of(drawing["boxes"], "kind") ==
        Texts{"input", "input", "input", "node", "node", "output", "output", "constant", "output", "output"});
  CHECK(described(model, drawing["boxes"][3])["problem"].get<std::string>().starts_with("It cannot run"));
  CHECK(described(model, drawing["boxes"][4])["problem"].get<std::string>().starts_with("The op is unknown"));
  CHECK(drawing["boxes"][4]["rows"].dump() == R"([["k","1"]])");
}

TEST_CASE("bad options and keys are refused by name", "[draw]") {
  Model model = parse_model(kBlock);
  CHECK(error_of([&] { draw_json(model, R"({"marks": {}})"); }).starts_with(R"(a drawing has no option "marks")"));
  CHECK(error_of([&] { draw_json(model, R"({"open": [1]})"); }).starts_with(R"(the option "open" must)"));
  CHECK(error_of([&] { svg_text(model, R"({"marks": {"added": [-1]}})"); }).starts_with(R"(the option "marks" must)"));
  CHECK(error_of([&] { describe_json(model, "999"); }).starts_with(R"(the model has no box "999")"));
}

TEST_CASE("an SVG has each box and edge, and the marks", "[draw]") {
  Model model = parse_model(kBlock);
  const Json drawing = drawn(model);
  const Json options{{"marks", {{"removed", {box_titled(drawing, "Mul")["node"]}}}}};
  const std::string svg = svg_text(model, options.dump());
  CHECK(occurrences(svg, R"(class="title")") == drawing["boxes"].size());
  CHECK(occurrences(svg, R"(class="arrow")") == drawing["edges"].size());
  CHECK(occurrences(svg, ">N×4×((H+1)//2)×4</text>") == 2);
  CHECK(occurrences(svg, R"(class="mark)") == 1);
  CHECK(svg.contains("<title>Mul</title><rect class=\"mark removed\""));
}

TEST_CASE("names stay text in an SVG, whatever they hold", "[draw]") {
  const Texts pieces{
      "<script>", "]]>",          "&amp;",        "\"",       "'",  "{}", std::string(1, '\0'),  "\x1B", "\xFF",
      "\xC2\x9B", "\xED\xA0\x80", "\xEF\xBF\xBF", "\xE2\x82", "層", "🙂", std::string(5000, 'w')};
  Model plain = parse_model(kNested);
  const size_t tags = occurrences(svg_text(plain, "{}"), "<");
  Random random(7);
  for (int trial = 0; trial < 50; ++trial) {
    const auto name = [&] {
      std::string text;
      for (int i = 0; i < 3; ++i) text += pieces[random.next() % pieces.size()];
      return text;
    };
    Model model = parse_model(kNested);
    model.graph->inputs()[0]->annotation.type->shape->front().size = name();
    for (Value* value : values_of(*model.graph)) value->name = name();
    for_each_node(*model.graph, [&](Node& node) {
      node.name = name();
      if (node.callee) node.op_type = name();
    });
    const std::string svg = svg_text(model, "{}");
    CHECK(occurrences(svg, "<") == tags);
    CHECK(occurrences(svg, ">") == tags);
    CHECK(occurrences(svg, "&") == occurrences(svg, "&amp;") + occurrences(svg, "&lt;") + occurrences(svg, "&gt;"));
    CHECK(std::ranges::none_of(svg, [](char c) { return c >= 0 && c < ' ' && c != '\n'; }));
    CHECK(occurrences(svg, "\xEF\xBF\xBF") == 0);
    CHECK(svg.size() < 30'000);
    // Writing JSON refuses what is not UTF-8.
    CHECK_NOTHROW(Json(svg).dump());
    const Json drawing = drawn(model);
    for (const Json& box : drawing["boxes"]) CHECK(described(model, box)["kind"] == box["kind"]);
  }
}

TEST_CASE("text is cut between characters", "[draw]") {
  CHECK(draw::shorten("層層層", 3) == "層層層");
  CHECK(draw::shorten("層層層層", 3) == "層層…");
  CHECK(draw::shorten("a\n\xFF", 9) == "a\\x0a\uFFFD");
}

TEST_CASE("statistics take every numeric type, in any number of chunks", "[draw]") {
  for (const DataType type : {DataType::Float16, DataType::Double, DataType::Int4, DataType::Int64}) {
    INFO(to_string(type));
    std::vector<double> values(300'003);
    for (size_t i = 0; i < values.size(); ++i) values[i] = 3 * static_cast<double>(i % 3) - 3;
    const auto found = draw::statistics_of(from_doubles(type, {std::ssize(values)}, values)).value();
    CHECK(found.count == values.size());
    CHECK(found.zeros == values.size() / 3);
    CHECK(std::pair(found.min, found.max) == std::pair(-3.0, 3.0));
    CHECK(found.mean == 0);
    CHECK(found.deviation == std::sqrt(6.0));
    const uint32_t sampled = std::reduce(found.histogram.begin(), found.histogram.end());
    CHECK(found.histogram.front() + found.histogram[20] + found.histogram.back() == sampled);
    CHECK(std::abs(found.histogram.front() / static_cast<double>(sampled) - 1.0 / 3) < 0.02);
  }

  constexpr double kHuge = std::numeric_limits<double>::max();
  const auto extreme = draw::statistics_of(Tensor::of<double>({4}, {NAN, -kHuge, INFINITY, kHuge})).value();
  CHECK(extreme.non_finite == 2);
  CHECK(extreme.histogram.front() + extreme.histogram.back() == 2);
  CHECK(draw::statistics_of(Tensor::of<float>({0}, {})).value().histogram.empty());
  CHECK(!draw::statistics_of(Tensor::from_strings({1}, {"a"})));
}

}  // namespace lathe
