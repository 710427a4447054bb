#include "api/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/dim_names.h"
#include "api/json.h"
#include "api/options.h"
#include "draw/captions.h"
#include "draw/json.h"
#include "draw/keys.h"
#include "draw/statistics.h"
#include "draw/svg.h"
#include "draw/text.h"
#include "rewrite/pattern.h"

namespace lathe {
namespace {

constexpr size_t kMaxText = 2000;

struct PictureOptions {
  draw::Openings openings;
  draw::Marks marks;
};

draw::Openings read_openings(const Json& given) {
  if (!given.is_object() || !std::ranges::all_of(given, &Json::is_boolean))
    fail(R"(the option "open" must give true or false by the keys of boxes, such as {{"12": true}})");
  return given.get<draw::Openings>();
}

draw::Marks read_marks(const Json& given) {
  constexpr std::array<std::string_view, 3> kNames{"added", "removed", "changed"};
  const auto refuse = [] {
    fail(R"(the option "marks" must give ids of nodes under "added", "removed" or "changed")");
  };
  if (!given.is_object()) refuse();
  draw::Marks marks;
  for (const auto& [name, ids] : given.items()) {
    const auto mark = std::ranges::find(kNames, name);
    if (mark == kNames.end() || !ids.is_array() || !std::ranges::all_of(ids, &Json::is_number_unsigned)) refuse();
    for (const Json& id : ids) marks[id.get<uint32_t>()] = static_cast<draw::Mark>(mark - kNames.begin());
  }
  return marks;
}

PictureOptions read_options(std::string_view text, bool takes_marks) {
  PictureOptions options;
  const Json given = parse_options(text, "the options");
  for (const auto& [key, value] : given.items()) {
    if (key == "open") {
      options.openings = read_openings(value);
    } else if (key == "marks" && takes_marks) {
      options.marks = read_marks(value);
    } else {
      fail(R"(a drawing has no option {}, only "open"{})", quote(key), takes_marks ? R"( and "marks")" : "");
    }
  }
  return options;
}

Json json_of(const draw::Statistics& found) {
  Json json{{"count", found.count}, {"zeros", found.zeros}, {"nonFinite", found.non_finite}};
  if (found.histogram.empty()) return json;
  json["min"] = found.min;
  json["max"] = found.max;
  if (std::isfinite(found.mean)) json["mean"] = found.mean;
  if (std::isfinite(found.deviation)) json["deviation"] = found.deviation;
  json["histogram"] = found.histogram;
  return json;
}

Json json_of(const Value& value) {
  const Abstract shown =
      map_dims(value.abstract, [](const Dim& dim) { return dim.is_resolved() ? dim : Dim::unknown(); });
  Json json{{"name", draw::shorten(value.name, kMaxText)}, {"type", draw::shorten(to_string(shown), kMaxText)}};
  const Tensor& tensor = value.initializer ? value.initializer : value.abstract.constant;
  if (const auto contents = draw::contents_text(tensor ? Abstract::of(tensor) : value.abstract, draw::kFull))
    json["contents"] = draw::shorten(*contents, kMaxText);
  if (!tensor || !draw::is_shown_inside(value)) return json;
  json["bytes"] = tensor.stored_size();
  if (const auto statistics = draw::statistics_of(tensor)) json["statistics"] = json_of(*statistics);
  return json;
}

void describe_node(Json& json, const Node& node, const Analyzer& analyzer) {
  json["title"] = draw::shorten(qualified_op(node), kMaxText);
  json["name"] = draw::shorten(node.name, kMaxText);
  json["node"] = node.id();
  if (node.opset > 0) json["opset"] = node.opset;
  const bool awaits_call = std::ranges::any_of(node.attributes, [](const auto& a) { return !a.reference.empty(); });
  if (const auto conflict = analyzer.conflicts().find(node.id()); conflict != analyzer.conflicts().end()) {
    json["problem"] = "It cannot run: " + conflict->second.error.message;
  } else if (!node.def && !node.callee && !awaits_call) {
    json["problem"] = "The op is unknown in this form, so the node is left as it is";
  }
  for (const Attribute& attribute : node.attributes) {
    const std::string text = draw::attribute_text(node, attribute, draw::kFull);
    json["attributes"].push_back(
        {{"name", draw::shorten(attribute.name, kMaxText)}, {"value", draw::shorten(text, kMaxText)}});
  }
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!node.input(i)) continue;
    Json& input = json["inputs"].emplace_back(json_of(*node.input(i)));
    if (const std::string role = draw::input_role(node, i); !role.empty()) input["role"] = role;
  }
  for (const Value* output : node.outputs()) {
    if (output) json["outputs"].push_back(json_of(*output));
  }
}

}  // namespace

std::string draw_json(Model& model, std::string_view options) {
  const draw::Openings openings = read_options(options, false).openings;
  Analyzer analyzer(model);
  infer_for_display(model, analyzer);
  return draw::to_json(draw::draw_model(model, openings));
}

std::string svg_text(Model& model, std::string_view options) {
  const auto [openings, marks] = read_options(options, true);
  Analyzer analyzer(model);
  infer_for_display(model, analyzer);
  return draw::to_svg(draw::draw_model(model, openings), marks);
}

std::string describe_json(Model& model, std::string_view key) {
  const draw::Subject subject = draw::find_subject(model, key);
  Analyzer analyzer(model);
  infer_for_display(model, analyzer);
  Json json{{"kind", to_string(subject.kind)}};
  for (const char* list : {"attributes", "inputs", "outputs"}) json[list] = Json::array();
  if (subject.node) {
    describe_node(json, *subject.node, analyzer);
  } else {
    const std::string name = draw::shorten(subject.value->name, kMaxText);
    json["title"] = name;
    json["name"] = name;
    json["outputs"].push_back(json_of(*subject.value));
  }
  return to_text(json);
}

}  // namespace lathe
