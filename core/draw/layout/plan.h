// The steps of the layout, and what each hands to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "draw/layout.h"

namespace lathe::draw {

inline constexpr uint32_t kNone = ~uint32_t{0};
// Between the wires at the top or the bottom of an item, if it is wide enough.
inline constexpr int kPortSpacing = 18;
inline constexpr int kLabelIndent = 7;

using Indices = std::vector<uint32_t>;

// An item's place.
struct Seat {
  Indices in;    // Wires
  Indices out;   // Wires
  Indices nets;  // Those that leave it.
  int layer = 0;
  uint32_t column = kNone;
  uint32_t straight_in = kNone;   // The wire that arrives down its column,
  uint32_t straight_out = kNone;  // and the net that leaves so.
};

// A net runs down its source's column as far as the layer `turn`, and from there on, if it must, in the column `lane`.
struct Net {
  Indices wires;
  int turn = 0;
  uint32_t lane = kNone;
};

// A vertical line through the layers from `top` to `bottom`. Columns never cross; the first is the main chain.
struct Column {
  int top = 0;
  int bottom = 0;
  bool prefers_left = false;
  uint32_t rank = 0;  // From left to right.
  int x = 0;
};

// A step from one column to another, in the gap below the layer `gap`.
struct Link {
  int gap;
  uint32_t upper;
  uint32_t lower;
};

struct Plan {
  // The column from which a wire reaches its sink.
  uint32_t last_column(const Wire& wire) const {
    const Net& net = nets[wire.net];
    return seats[wire.sink].layer - 1 > net.turn ? net.lane : seats[wire.source].column;
  }

  const std::vector<Item>& items;
  const std::vector<Wire>& wires;
  std::vector<Seat> seats;
  std::vector<Net> nets;
  size_t layers = 0;
  std::vector<Column> columns;
  std::vector<Link> links;
};

void assign_layers(Plan& plan);
void form_columns(Plan& plan);
void order_columns(Plan& plan);
void place_columns(Plan& plan);
Layout route_wires(const Plan& plan);

}  // namespace lathe::draw
