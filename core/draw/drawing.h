// A model as boxes, edges and labels with their places. The SVG writer and the page's canvas both paint this.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draw/families.h"
#include "draw/layout.h"
#include "ir/model.h"

namespace lathe::draw {

// Whoever paints a drawing sets its text by these: titles in 12.5 pixels, the rest in a fixed-width font of 10.5.
inline constexpr int kTitleHeight = 26;
inline constexpr int kRowHeight = 15;
inline constexpr int kRowsPadding = 4;  // Above the first row, and below the last.
inline constexpr int kTextInset = 9;
inline constexpr int kFrameTitleHeight = 24;
inline constexpr int kRowGap = 10;  // The least between a label and its text. In an open box it is at the middle.

// `Outer` stands within a subgraph for a value from outside it.
enum class BoxKind : uint8_t { Node, Input, Output, Outer, Constant };

std::string_view to_string(BoxKind kind);

// What a box stands for: a node, or else a value.
struct Subject {
  BoxKind kind = BoxKind::Node;
  const Node* node = nullptr;
  const Value* value = nullptr;
};

struct Row {
  std::string label;
  std::string text;
};

// The outline of one graph within an open box.
struct Frame {
  std::string title;
  Point corner;  // From that of the box.
  Size size;
};

struct Box {
  // Made of ids, so that it lasts through rewrites. Within a function it starts with the key of the call and a slash.
  std::string key;
  Subject subject;
  std::string title;
  std::string name;
  Family family = Family::Value;
  std::vector<Row> rows;
  std::optional<bool> is_open;     // For a node with subgraphs, or a call.
  std::optional<uint32_t> parent;  // The open box around it.
  Point corner;
  Size size;
  std::vector<Frame> frames;
};

struct Edge {
  uint32_t from;
  uint32_t to;
  std::string value;
  Route route;
  bool is_light;  // It carries only sizes or indices.
};

struct Label {
  std::string text;
  Point start;  // The left end, at half height.
};

// All of its text is valid UTF-8 without control characters, and of bounded length. It points into the model.
struct Drawing {
  Size size;
  int spine = 0;
  std::vector<Box> boxes;
  std::vector<Edge> edges;
  std::vector<Label> labels;
};

// By the keys of boxes. Subgraphs are open by default, and so are the calls of a small model.
using Openings = std::map<std::string, bool, std::less<>>;

// The model must have been inferred. Constants are rows of the nodes that read them.
Drawing draw_model(const Model& model, const Openings& openings = {});

}  // namespace lathe::draw
