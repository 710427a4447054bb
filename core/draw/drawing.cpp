// Each graph is drawn on a sheet of its own, the innermost first, since an open box is as large as its sheets.
#include "draw/drawing.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "draw/captions.h"
#include "draw/keys.h"
#include "draw/text.h"

namespace lathe::draw {
namespace {

constexpr size_t kMaxTitle = 30;
constexpr size_t kMaxName = 200;
constexpr int kLeastNodeWidth = 76;
constexpr int kLeastValueWidth = 44;
constexpr int kOpenerWidth = 18;  // At each end of the title, for the sign that a box opens.
constexpr int kLabelHeight = 13;
constexpr int kLabelDrop = 3;
constexpr size_t kMaxLabels = 3;
constexpr int64_t kMaxLightCount = 16;
constexpr int kFramePadding = 14;
constexpr int kFrameGap = 8;
// A model of no more nodes, with those of its functions, shows what it calls.
constexpr size_t kSmallModel = 24;
// Past this many boxes, calls are not opened: each may open many more.
constexpr size_t kMaxBoxes = 100'000;

Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

// Copies `sheet` into `drawing`, within the box `parent`.
void paste(Drawing& drawing, Drawing sheet, Point offset, uint32_t parent) {
  const auto first = static_cast<uint32_t>(drawing.boxes.size());
  for (Box& box : sheet.boxes) {
    box.corner = box.corner + offset;
    box.parent = box.parent ? *box.parent + first : parent;
    drawing.boxes.push_back(std::move(box));
  }
  for (Edge& edge : sheet.edges) {
    edge.from += first;
    edge.to += first;
    for (Point& point : edge.route) point = point + offset;
    drawing.edges.push_back(std::move(edge));
  }
  for (Label& label : sheet.labels) drawing.labels.push_back({std::move(label.text), label.start + offset});
}

// What all sheets share.
struct Context {
  const Openings& openings;
  bool opens_calls = false;
  std::vector<bool> is_light;  // By the ids of values.
  size_t boxes = 0;
};

// A graph within an open box.
struct Panel {
  Frame frame;
  Drawing sheet;
};

// A box, with what is placed along with it.
struct Piece {
  Box box;
  std::vector<std::string> captions;
  std::vector<Panel> panels;
  int weight = 1;
};

Size size_of_text(const Box& box) {
  const bool is_node = box.subject.kind == BoxKind::Node;
  int width = title_width(box.title) + 2 * (box.is_open ? kOpenerWidth : 0) + 6;
  for (const Row& row : box.rows) {
    const int label = small_width(row.label);
    const int text = small_width(row.text);
    width = std::max(width, kRowGap + (box.is_open.value_or(false) ? 2 * std::max(label, text) : label + text));
  }
  width = std::max(width + 2 * kTextInset, is_node ? kLeastNodeWidth : kLeastValueWidth);
  const auto rows = static_cast<int>(box.rows.size());
  return {width + width % 2, kTitleHeight + (rows > 0 ? rows * kRowHeight + 2 * kRowsPadding : 0)};
}

// Sets the frames side by side below the box's text, all of one height, and grows the box around them.
void arrange_panels(Piece& piece) {
  Size& size = piece.box.size;
  int width = kFrameGap;
  int height = 0;
  for (auto& [frame, sheet] : piece.panels) {
    frame.size.width = std::max(sheet.size.width, small_width(frame.title)) + 2 * kFramePadding;
    width += frame.size.width + kFrameGap;
    height = std::max(height, kFrameTitleHeight + sheet.size.height + kFramePadding);
  }
  piece.panels.back().frame.size.width += std::max(size.width - width, width % 2);
  int x = kFrameGap;
  for (auto& [frame, sheet] : piece.panels) {
    frame.corner = {x, size.height + kFrameGap};
    frame.size.height = height;
    x += frame.size.width + kFrameGap;
  }
  size = {x, size.height + height + 2 * kFrameGap};
}

class Sheet {
 public:
  Sheet(const Graph& graph, std::string prefix, Context& context)
      : graph_(graph), prefix_(std::move(prefix)), context_(context) {}

  Drawing draw() {
    for (const Value* input : graph_.inputs()) {
      if (!is_shown_inside(*input) || input->uses().empty()) add_source(*input);
    }
    for (const Node& node : graph_) {
      const Value* output = node.output();
      const bool is_row = output && is_shown_inside(*output) && !output->uses().empty() && !output->is_output();
      if (!is_row) add_node(node);
    }
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      const Value& value = *graph_.outputs()[i];
      add_source(value);
      add_wire(value, add_value_box(output_key(graph_, i), BoxKind::Output, value));
    }
    context_.boxes += pieces_.size();
    return place();
  }

 private:
  struct Source {
    uint32_t piece;
    uint32_t net;
  };

  void set_source(const Value& value, uint32_t piece) {
    sources_.emplace(value.id(), Source{piece, static_cast<uint32_t>(net_values_.size())});
    net_values_.push_back(&value);
  }

  void add_wire(const Value& value, uint32_t sink) {
    const Source& source = sources_.at(value.id());
    wires_.push_back({source.piece, sink, source.net});
  }

  uint32_t add_piece(Piece piece) {
    pieces_.push_back(std::move(piece));
    return static_cast<uint32_t>(pieces_.size() - 1);
  }

  uint32_t add_value_box(const std::string& key, BoxKind kind, const Value& value) {
    Box box{prefix_ + key, {kind, nullptr, &value}, shorten(value.name, kMaxTitle), shorten(value.name, kMaxName)};
    box.size = size_of_text(box);
    return add_piece({.box = std::move(box), .weight = context_.is_light[value.id()] ? 0 : 1});
  }

  // Gives the value a box, unless something on this sheet makes it.
  void add_source(const Value& value) {
    if (sources_.contains(value.id())) return;
    const uint32_t piece = add_value_box(value_key(value, graph_), kind_within(value, graph_), value);
    add_caption(pieces_[piece], value, true);
    set_source(value, piece);
  }

  static void add_caption(Piece& piece, const Value& value, bool with_type) {
    if (piece.captions.size() == kMaxLabels || value.uses().empty()) return;
    std::string caption = edge_caption(value.abstract, with_type);
    if (!caption.empty() && !std::ranges::contains(piece.captions, caption))
      piece.captions.push_back(std::move(caption));
  }

  // Whether the output is a few numbers that come from shapes and constants alone.
  bool is_light(const Node& node, const Values& sources, const Value& output) const {
    if (node.domain.empty() && (node.op_type == "Shape" || node.op_type == "Size")) return true;
    const Dim count = output.abstract.count();
    if (output.shape() && (output.shape()->size() > 2 || !always_at_most(count, kMaxLightCount))) return false;
    return std::ranges::all_of(sources, [this](const Value* source) { return context_.is_light[source->id()]; });
  }

  void add_node(const Node& node) {
    Values sources = node.inputs();
    for (Value* captured : captures(node)) {
      if (!std::ranges::contains(node.inputs(), captured)) sources.push_back(captured);
    }
    std::erase_if(sources, [](const Value* value) { return !value || is_shown_inside(*value); });
    for (const Value* source : sources) add_source(*source);

    Piece piece{{prefix_ + node_key(node),
                 {BoxKind::Node, &node},
                 shorten(node.op_type, kMaxTitle),
                 shorten(node.name, kMaxName),
                 family_of(node),
                 rows_of(node)}};
    add_panels(piece, node);
    piece.weight = 0;
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      context_.is_light[output->id()] = is_light(node, sources, *output);
      if (!context_.is_light[output->id()]) piece.weight = piece.box.family == Family::Product ? 6 : 2;
      // The element type is told where it changes.
      const DataType before = sources.empty() ? DataType::Float : sources[0]->dtype();
      add_caption(piece, *output, output->dtype() != before);
    }

    const uint32_t index = add_piece(std::move(piece));
    for (const Value* source : sources) add_wire(*source, index);
    for (const Value* output : node.outputs()) {
      if (output) set_source(*output, index);
    }
  }

  void add_panels(Piece& piece, const Node& node) {
    Box& box = piece.box;
    if (node.callee || !node.subgraphs().empty()) {
      const auto chosen = context_.openings.find(box.key);
      box.is_open = chosen != context_.openings.end() ? chosen->second : !node.callee || context_.opens_calls;
      if (node.callee && context_.boxes > kMaxBoxes) box.is_open = false;
    }
    box.size = size_of_text(box);
    if (!box.is_open.value_or(false)) return;

    const auto add = [&](std::string_view title, const Graph& graph, const std::string& prefix) {
      piece.panels.push_back({{shorten(title, kMaxTitle)}, Sheet(graph, prefix, context_).draw()});
    };
    for (const Attribute& attribute : node.attributes) {
      if (const auto* graph = std::get_if<Graph*>(&attribute.value); graph && *graph)
        add(attribute.name, **graph, prefix_);
      if (const auto* graphs = std::get_if<std::vector<Graph*>>(&attribute.value)) {
        for (const Graph* graph : *graphs) add(attribute.name, *graph, prefix_);
      }
    }
    // Exporters list an If's branches either way round.
    if (piece.panels.size() == 2 && piece.panels[1].frame.title == "then_branch")
      std::swap(piece.panels[0], piece.panels[1]);
    if (node.callee) add("function", *node.callee->body, box.key + "/");
    arrange_panels(piece);
  }

  Drawing place() {
    std::vector<Item> items;
    for (const Piece& piece : pieces_) {
      Size label{0, kLabelDrop + std::max(static_cast<int>(piece.captions.size()), 1) * kLabelHeight};
      for (const std::string& caption : piece.captions) label.width = std::max(label.width, small_width(caption));
      items.push_back({piece.box.size, piece.box.subject.kind == BoxKind::Output ? Size{} : label, piece.weight});
    }
    Layout layout = lay_out(items, wires_);

    Drawing drawing{layout.size, layout.spine};
    std::vector<uint32_t> box_of;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      box_of.push_back(static_cast<uint32_t>(drawing.boxes.size()));
      put(drawing, std::move(pieces_[i]), layout.corners[i], layout.labels[i]);
    }
    for (size_t i = 0; i < wires_.size(); ++i) {
      const Value& value = *net_values_[wires_[i].net];
      drawing.edges.push_back({box_of[wires_[i].source], box_of[wires_[i].sink], shorten(value.name, kMaxName),
                               std::move(layout.routes[i]), context_.is_light[value.id()]});
    }
    return drawing;
  }

  static void put(Drawing& drawing, Piece piece, Point corner, Point label) {
    const auto index = static_cast<uint32_t>(drawing.boxes.size());
    piece.box.corner = corner;
    drawing.boxes.push_back(std::move(piece.box));
    label.y += kLabelDrop + kLabelHeight / 2 + 1;
    for (std::string& caption : piece.captions) {
      drawing.labels.push_back({std::move(caption), label});
      label.y += kLabelHeight;
    }
    for (auto& [frame, sheet] : piece.panels) {
      const Point offset = corner + frame.corner + Point{(frame.size.width - sheet.size.width) / 2, kFrameTitleHeight};
      drawing.boxes[index].frames.push_back(std::move(frame));
      paste(drawing, std::move(sheet), offset, index);
    }
  }

  const Graph& graph_;
  std::string prefix_;
  Context& context_;
  std::vector<Piece> pieces_;
  std::vector<Wire> wires_;
  std::unordered_map<uint32_t, Source> sources_;  // By the ids of values.
  std::vector<const Value*> net_values_;
};

}  // namespace

std::string_view to_string(BoxKind kind) {
  constexpr std::array kNames{"node", "input", "output", "outer", "constant"};
  return kNames[static_cast<size_t>(kind)];
}

Drawing draw_model(const Model& model, const Openings& openings) {
  size_t nodes = 0;
  for (const Graph* root : model.roots()) for_each_node(*root, [&](const Node&) { ++nodes; });
  Context context{openings, nodes <= kSmallModel, std::vector<bool>(model.arena->value_count())};
  return Sheet(*model.graph, "", context).draw();
}

}  // namespace lathe::draw
