// A layered layout of boxes and the wires between them, from top to bottom. It knows nothing of models.
//
// Boxes are strung into straight columns, the heaviest chain first, and a wire that skips layers runs in a column too.
// Only columns are ordered and placed, so a long wire costs no more than a short one. Lengths are whole pixels.
#pragma once

#include <cstdint>
#include <vector>

namespace lathe::draw {

struct Point {
  int x = 0;
  int y = 0;

  friend bool operator==(Point, Point) = default;
};

struct Size {
  int width = 0;
  int height = 0;
};

struct Item {
  Size size;
  // Kept clear below the item, to the right of its wires.
  Size label;
  // How much it deserves a place in the main chain. Items of weight 0 form chains of their own.
  int weight = 1;
};

// `source` is less than `sink`. The wires of one net have one source, and share their way as far as they can.
struct Wire {
  uint32_t source;
  uint32_t sink;
  uint32_t net;  // Numbered from 0.
};

// Two points with different x are joined by a curve that leaves and arrives vertically.
using Route = std::vector<Point>;

struct Layout {
  Size size;
  int spine = 0;               // The x of the main chain.
  std::vector<Point> corners;  // The top left of each item,
  std::vector<Point> labels;   // and of its label.
  std::vector<Route> routes;   // For each wire, from the bottom of its source to the top of its sink.
};

// An item's wires are given in the order of its operands.
Layout lay_out(const std::vector<Item>& items, const std::vector<Wire>& wires);

}  // namespace lathe::draw
