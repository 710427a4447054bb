// Translates MindIR's graphs by walking them as if to run them. Tuples, monads and functions exist only here: a call is
// inlined, a choice between functions becomes an If, and a function that calls itself becomes a Loop.
#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/mindir/file.h"

namespace lathe::mindir {

// The values of one call of a graph.
struct Frame {
  const Frame* outer = nullptr;
  std::unordered_map<std::string_view, Item> items;
};

// Calls within calls. Whatever follows an `if` or a `while` is a function of its own, so they go deeper than in ONNX.
inline constexpr int kMostCallDepth = 256;
// How many more nodes than the file has may be walked or made.
inline constexpr size_t kMostInlined = 200'000;
// How many look-ups take as long as translating a node does.
inline constexpr size_t kLookupsPerStep = 16;

class Translator {
 public:
  Translator(const File& file, Import& import);

  // The result of the main graph.
  Item translate(std::span<const Item> inputs) { return walk(file_.graphs[0], nullptr, inputs, import_.graph()); }

 private:
  // A function that calls itself, while its Loop is being made.
  struct OpenLoop {
    const FileGraph* function;
    bool seeks_fork;
  };
  // A loop's function, walked as far as its test.
  struct Fork {
    Item condition;
    bool repeats_if_true;
    Item trip;
    Item exit;
  };

  Item walk(const FileGraph& graph, const Frame* outer, std::span<const Item> arguments, ImportGraph& g);
  Item translate_node(const FileNode& node, Frame& frame, ImportGraph& g);
  Item find(const std::string& name, Frame& frame, ImportGraph& g);
  void descend();
  Item shared_constant(const Item& item, std::string_view name);
  void spend(size_t steps);

  // In control.cpp.
  Item call(const Item& callee, ImportGraph& g);
  Item branch(const Item& choice, ImportGraph& g);
  Item loop(const Item& callee, ImportGraph& g);
  Fork walk_to_fork(const Item& callee, ImportGraph& g);
  bool is_open_loop(const FileGraph* function) const;
  bool reaches(const FileGraph& from, const FileGraph& target);
  bool leads_to(const Item& callee, const FileGraph& target);

  const File& file_;
  Import& import_;
  std::deque<Frame> frames_;
  std::unordered_map<std::string_view, const FileNode*> nodes_;
  std::unordered_map<const Item*, Value*> constants_;
  std::unordered_map<const FileGraph*, std::vector<const FileGraph*>> mentions_;
  std::vector<OpenLoop> loops_;
  size_t node_count_ = 0;
  size_t steps_ = 0;
  int depth_ = 0;
};

// A name without the graph's, which the file puts before it.
std::string_view short_name(std::string_view name);

}  // namespace lathe::mindir
