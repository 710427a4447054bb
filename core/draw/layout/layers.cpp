// Puts each item in a layer below those of its sources.
#include <algorithm>
#include <optional>
#include <ranges>

#include "draw/layout/plan.h"

namespace lathe::draw {
namespace {

// An item with this little play rises to its sources, so that parallel branches start side by side. One with more
// stays by its readers: a mask that each block slices then passes the blocks as one wire, and not as one for each.
constexpr int kMaxRise = 16;

int earliest_layer(const Plan& plan, const Seat& seat) {
  int layer = 0;
  for (const uint32_t wire : seat.in) layer = std::max(layer, plan.seats[plan.wires[wire].source].layer + 1);
  return layer;
}

// Readers that nothing reads in turn do not count, since they follow wherever the item goes.
std::optional<int> latest_layer(const Plan& plan, const Seat& seat) {
  std::optional<int> layer;
  for (const uint32_t wire : seat.out) {
    const Seat& reader = plan.seats[plan.wires[wire].sink];
    if (!reader.out.empty()) layer = std::min(layer.value_or(reader.layer), reader.layer - 1);
  }
  return layer;
}

}  // namespace

void assign_layers(Plan& plan) {
  for (Seat& seat : plan.seats) seat.layer = earliest_layer(plan, seat);
  for (Seat& seat : std::views::reverse(plan.seats)) seat.layer = latest_layer(plan, seat).value_or(seat.layer);
  for (Seat& seat : plan.seats) {
    const int earliest = earliest_layer(plan, seat);
    if (!seat.in.empty() && (seat.out.empty() || seat.layer - earliest <= kMaxRise)) seat.layer = earliest;
    plan.layers = std::max(plan.layers, static_cast<size_t>(seat.layer) + 1);
  }
}

}  // namespace lathe::draw
