// Written straight out, since building a tree of it first takes longer than the layout. A drawing's text needs no more
// than its quotes and backslashes escaped, as in ONNX's syntax.
#include "draw/json.h"

#include <utility>

#include "text/print_literal.h"

namespace lathe::draw {
namespace {

class Writer {
 public:
  std::string take() { return std::move(json_); }

  void write(const Drawing& drawing) {
    begin("{");
    field("width", drawing.size.width);
    field("height", drawing.size.height);
    field("spine", drawing.spine);
    list("families", family_styles());
    list("boxes", drawing.boxes);
    list("edges", drawing.edges);
    list("labels", drawing.labels);
    end("}");
  }

 private:
  // Puts a comma before any item but the first of its object or array.
  void begin(std::string_view text) {
    if (!std::exchange(is_first_, true)) json_.append(",");
    json_.append(text);
  }

  void end(std::string_view text) {
    json_.append(text);
    is_first_ = false;
  }

  void literal(std::string_view text) {
    begin(text);
    is_first_ = false;
  }

  void key(std::string_view name) {
    begin("\"");
    json_.append(name).append("\":");
  }

  void write(int64_t number) { literal(std::to_string(number)); }
  void write(std::string_view text) { literal(print_string(text)); }

  template <class T>
  void field(std::string_view name, const T& value) {
    key(name);
    write(value);
  }

  void flag(std::string_view name, bool value) {
    key(name);
    literal(value ? "true" : "false");
  }

  template <class Items>
  void list(std::string_view name, const Items& items) {
    key(name);
    begin("[");
    for (const auto& item : items) write(item);
    end("]");
  }

  void rectangle(Point corner, Size size) {
    field("x", corner.x);
    field("y", corner.y);
    field("width", size.width);
    field("height", size.height);
  }

  void write(const FamilyStyle& family) {
    begin("{");
    field("name", family.name);
    field("light", family.light);
    field("dark", family.dark);
    end("}");
  }

  void write(const Row& row) {
    begin("[");
    write(row.label);
    write(row.text);
    end("]");
  }

  void write(const Frame& frame) {
    begin("{");
    field("title", frame.title);
    rectangle(frame.corner, frame.size);
    end("}");
  }

  void write(const Box& box) {
    begin("{");
    field("key", box.key);
    field("kind", to_string(box.subject.kind));
    if (box.subject.node) field("node", box.subject.node->id());
    field("title", box.title);
    field("name", box.name);
    field("family", static_cast<int>(box.family));
    rectangle(box.corner, box.size);
    list("rows", box.rows);
    if (box.is_open) flag("open", *box.is_open);
    if (box.parent) field("parent", *box.parent);
    if (!box.frames.empty()) list("frames", box.frames);
    end("}");
  }

  void write(Point point) {
    write(point.x);
    write(point.y);
  }

  void write(const Edge& edge) {
    begin("{");
    field("from", edge.from);
    field("to", edge.to);
    field("value", edge.value);
    list("points", edge.route);
    if (edge.is_light) flag("light", true);
    end("}");
  }

  void write(const Label& label) {
    begin("{");
    field("x", label.start.x);
    field("y", label.start.y);
    field("text", label.text);
    end("}");
  }

  std::string json_;
  bool is_first_ = true;
};

}  // namespace

std::string to_json(const Drawing& drawing) {
  Writer writer;
  writer.write(drawing);
  return writer.take();
}

}  // namespace lathe::draw
