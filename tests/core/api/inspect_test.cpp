// Runs tests/inspect: each case is a model, perhaps `# shape: NAME:SHAPE` lines, and what `inspect` prints.
#include <catch2/catch_test_macros.hpp>

#include "api/api.h"
#include "api/inspection.h"
#include "error_of.h"
#include "golden.h"
#include "text/parser.h"

namespace lathe {
namespace {

std::string outcome(const std::string& input) {
  InterfaceChanges::ByName shapes;
  for (const std::string& entry : directive(input, "shape")) {
    shapes.emplace_back(entry.substr(0, entry.find(':')), entry.substr(entry.find(':') + 1));
  }
  Model model = parse_model(input);
  try {
    const Inspection inspection = inspect(model, shapes);
    if (!directive(input, "json").empty()) return to_json(inspection);
    const std::string table = to_table(inspection);
    // `# only: A, B` keeps the text from A up to B.
    const std::vector<std::string> part = directive(input, "only");
    const std::string head = table.substr(0, part.size() > 1 ? table.find("\n" + part[1]) : std::string::npos);
    return part.empty() ? table : head.substr(head.find(part[0]));
  } catch (const Error& error) {
    return "error: " + to_string(error) + "\n";
  }
}

}  // namespace

TEST_CASE("inspect prints what its text tests expect", "[inspect][golden]") { check_goldens("tests/inspect", outcome); }

TEST_CASE("inspect shows names as text, and takes only input shapes", "[inspect]") {
  const std::string text = R"(<ir_version: 10, opset_import: ["" : 18]> g (float[N] x) => (y) { y = Neg (x) })";
  Model model = parse_model(text);
  model.graph->inputs()[0]->name = model.graph->outputs()[0]->name = model.producer_name = "\x1B[2J";
  model.graph->inputs()[0]->annotation.type->shape->front().size = "\x1B[2J";
  CHECK(to_table(inspect(model)).find('\x1B') == std::string::npos);

  const auto json = [&](const char* options) {
    Model fresh = parse_model(text);
    return inspect_json(fresh, options);
  };
  CHECK(json(R"({"inputShapes": {"x": [7]}})").find("float[7]") != std::string::npos);
  CHECK(error_of([&] { json(R"({"log": true})"); }).starts_with(R"(inspect has no option "log")"));
}

}  // namespace lathe
