#include "draw/svg.h"

#include <array>
#include <utility>

#include "support/format.h"

namespace lathe::draw {
namespace {

constexpr int kMargin = 24;
constexpr int kRadius = 6;

constexpr std::string_view kStyle = R"(
text{font:10.5px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre}
.title{font:600 12.5px Inter,system-ui,sans-serif;text-anchor:middle;fill:currentColor}
.end{text-anchor:end}
.tint{fill:currentColor;fill-opacity:.12}
.outline{fill:none;stroke:currentColor;stroke-opacity:.5}
.outer .outline{stroke-dasharray:3 3}
.edge{fill:none;stroke:currentColor;stroke-width:1.25}
.arrow{fill:currentColor}
.mark{fill:currentColor;fill-opacity:.16;stroke:currentColor;stroke-width:1.5}
)";

struct Theme {
  std::string_view ground, surface, text, muted, edge, light_edge, added, removed, changed;
  std::string_view FamilyStyle::* family;
};

constexpr Theme kLight{"#fafaf8", "#fff",    "#1a2120", "#5b6664", "#788280",
                       "#b3bab8", "#1a8a45", "#d03530", "#b87700", &FamilyStyle::light};
constexpr Theme kDark{"#0f1414", "#171e1e", "#e6ecea", "#98a6a3", "#7f8c89",
                      "#485352", "#4cc97a", "#ff7b72", "#e3b341", &FamilyStyle::dark};

std::string style_of(const Theme& theme) {
  std::string style = lathe::format(
      ".ground{{fill:{}}}.surface{{fill:{}}}.text{{fill:{}}}.muted{{fill:{}}}.data{{color:{}}}.light{{color:{}}}"
      ".added{{color:{}}}.removed{{color:{}}}.changed{{color:{}}}",
      theme.ground, theme.surface, theme.text, theme.muted, theme.edge, theme.light_edge, theme.added, theme.removed,
      theme.changed);
  for (const FamilyStyle& family : family_styles())
    style += lathe::format(".{}{{color:{}}}", family.name, family.*theme.family);
  return style;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      default: result += c;
    }
  }
  return result;
}

// Text from the model is only ever the content of an element, never an attribute.
std::string text_at(Point at, std::string_view style, std::string_view text) {
  return lathe::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, at.x, at.y, escaped(text));
}

std::string rectangle(Point corner, Size size, int radius, std::string_view style) {
  return lathe::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="{}"/>)", style, corner.x, corner.y,
                       size.width, size.height, radius);
}

std::string box_element(const Box& box, const Marks& marks) {
  const auto [width, height] = box.size;
  const int radius = box.subject.node ? kRadius : height / 2;
  std::string svg = lathe::format(R"svg(<g class="{} {}" transform="translate({} {})"><title>{}</title>)svg",
                                  box.subject.kind, family_styles()[static_cast<size_t>(box.family)].name, box.corner.x,
                                  box.corner.y, escaped(box.name.empty() ? box.title : box.name));
  if (const auto mark = box.subject.node ? marks.find(box.subject.node->id()) : marks.end(); mark != marks.end()) {
    constexpr std::array kStyles{"mark added", "mark removed", "mark changed"};
    svg += rectangle({-4, -4}, {width + 8, height + 8}, radius + 4, kStyles[static_cast<size_t>(mark->second)]);
  }
  svg += rectangle({}, box.size, radius, "surface");
  if (height > kTitleHeight) {
    svg += lathe::format(R"(<path class="tint" d="M0 {0}V{1}a{1} {1} 0 0 1 {1} -{1}H{2}a{1} {1} 0 0 1 {1} {1}V{0}z"/>)",
                         kTitleHeight, radius, width - radius);
  } else if (box.subject.node) {
    svg += rectangle({}, box.size, radius, "tint");
  }
  svg += rectangle({}, box.size, radius, "outline") + text_at({width / 2, kTitleHeight / 2 + 4}, "title", box.title);
  int y = kTitleHeight + kRowsPadding + kRowHeight / 2 + 4;
  for (const Row& row : box.rows) {
    if (box.frames.empty()) {
      svg += text_at({kTextInset, y}, "muted", row.label) + text_at({width - kTextInset, y}, "text end", row.text);
    } else {
      svg += text_at({(width - kRowGap) / 2, y}, "muted end", row.label) +
             text_at({(width + kRowGap) / 2, y}, "text", row.text);
    }
    y += kRowHeight;
  }
  for (const Frame& frame : box.frames) {
    svg += rectangle(frame.corner, frame.size, kRadius - 2, "ground") +
           text_at({frame.corner.x + kTextInset, frame.corner.y + kFrameTitleHeight / 2 + 3}, "muted", frame.title);
  }
  return svg + "</g>\n";
}

// Leaves out the start of the route as far as an earlier one from that point has drawn it, since a line that is drawn
// twice is darker. `reached` has the lowest y so far of each vertical that starts at a point.
std::string edge_element(const Edge& edge, std::map<std::pair<int, int>, int>& reached) {
  const Point tip = edge.route.back();
  std::string path;
  for (size_t i = 1; i < edge.route.size(); ++i) {
    const Point from = edge.route[i - 1];
    const Point to = i + 1 < edge.route.size() ? edge.route[i] : Point{tip.x, tip.y - 5};
    if (from.x != to.x) {
      if (i + 2 < edge.route.size() && reached.contains({to.x, to.y})) continue;
      path += lathe::format("M{0} {1}C{0} {2} {3} {2} {3} {4}", from.x, from.y, (from.y + to.y) / 2, to.x, to.y);
    } else if (int& y = reached.try_emplace({from.x, from.y}, from.y).first->second; y < to.y) {
      path += lathe::format("M{} {}V{}", from.x, std::exchange(y, to.y), to.y);
    }
  }
  return lathe::format(R"(<g class="{}"><path class="edge" d="{}"/><path class="arrow" d="M{} {}l-3.5 -6h7z"/></g>)",
                       edge.is_light ? "light" : "data", path, tip.x, tip.y) +
         "\n";
}

}  // namespace

std::string to_svg(const Drawing& drawing, const Marks& marks) {
  const Size whole{drawing.size.width + 2 * kMargin, drawing.size.height + 2 * kMargin};
  std::string svg =
      lathe::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="-{2} -{2} {0} {1}">)"
                    "\n<style>{3}{4}\n@media (prefers-color-scheme:dark){{{5}}}\n</style>\n",
                    whole.width, whole.height, kMargin, kStyle, style_of(kLight), style_of(kDark));
  svg += rectangle({-kMargin, -kMargin}, whole, 0, "ground") + "\n";
  for (const Box& box : drawing.boxes) svg += box_element(box, marks);
  std::map<std::pair<int, int>, int> reached;
  for (const Edge& edge : drawing.edges) svg += edge_element(edge, reached);
  for (const Label& label : drawing.labels)
    svg += text_at({label.start.x, label.start.y + 4}, "muted", label.text) + "\n";
  return svg + "</svg>\n";
}

}  // namespace lathe::draw
