// Strings the items into columns, gives long wires a lane, and lists the links between columns.
#include <algorithm>
#include <numeric>

#include "draw/layout/plan.h"

namespace lathe::draw {
namespace {

// Upward or downward.
struct Direction {
  Indices Seat::* wires;
  uint32_t Wire::* far_end;
};

constexpr Direction kUp{&Seat::in, &Wire::source};
constexpr Direction kDown{&Seat::out, &Wire::sink};

class Chains {
 public:
  explicit Chains(Plan& plan) : plan_(plan), above_(plan.items.size()), below_(plan.items.size()) {
    const auto count = static_cast<uint32_t>(plan.items.size());
    for (uint32_t item = 0; item < count; ++item) weigh(item, kUp, above_);
    for (uint32_t item = count; item-- > 0;) weigh(item, kDown, below_);
  }

  void form() {
    const auto merit = [this](uint32_t item) {
      return std::pair(is_heavy(item), above_[item] + below_[item] - weight(item));
    };
    Indices seeds(plan_.items.size());
    std::iota(seeds.begin(), seeds.end(), 0);
    std::ranges::stable_sort(seeds, std::greater(), merit);
    for (const uint32_t seed : seeds) {
      if (plan_.seats[seed].column != kNone) continue;
      plan_.seats[seed].column = static_cast<uint32_t>(plan_.columns.size());
      plan_.columns.push_back({extend(seed, kUp, above_), extend(seed, kDown, below_)});
    }
  }

 private:
  bool is_heavy(uint32_t item) const { return plan_.items[item].weight > 0; }
  int weight(uint32_t item) const { return std::max(plan_.items[item].weight, 1); }

  // The weight of the heaviest path from the item in that direction, among items of its own kind.
  void weigh(uint32_t item, Direction direction, std::vector<int>& paths) const {
    for (const uint32_t wire : plan_.seats[item].*direction.wires) {
      const uint32_t next = plan_.wires[wire].*direction.far_end;
      if (is_heavy(next) == is_heavy(item)) paths[item] = std::max(paths[item], paths[next]);
    }
    paths[item] += weight(item);
  }

  // The wire along which a column goes on from the item, if any.
  uint32_t best_wire(uint32_t item, Direction direction, const std::vector<int>& paths) const {
    const Indices& wires = plan_.seats[item].*direction.wires;
    const auto far_end = [&](uint32_t wire) { return plan_.wires[wire].*direction.far_end; };
    const auto is_alike = [&](uint32_t wire) { return is_heavy(far_end(wire)) == is_heavy(item); };
    const bool has_alike = std::ranges::any_of(wires, is_alike);
    uint32_t best = kNone;
    for (const uint32_t wire : wires) {
      if (plan_.seats[far_end(wire)].column != kNone || is_alike(wire) != has_alike) continue;
      if (best == kNone || paths[far_end(wire)] > paths[far_end(best)]) best = wire;
    }
    return best;
  }

  // Takes free items into the column of `item`, and returns the layer at which it ends.
  int extend(uint32_t item, Direction direction, const std::vector<int>& paths) {
    for (uint32_t best = 0; (best = best_wire(item, direction, paths)) != kNone;) {
      const Wire& wire = plan_.wires[best];
      plan_.seats[wire.sink].straight_in = best;
      plan_.seats[wire.source].straight_out = wire.net;
      plan_.nets[wire.net].turn = plan_.seats[wire.sink].layer - 1;
      plan_.seats[wire.*direction.far_end].column = plan_.seats[item].column;
      item = wire.*direction.far_end;
    }
    return plan_.seats[item].layer;
  }

  Plan& plan_;
  std::vector<int> above_;
  std::vector<int> below_;
};

// Finds the net a way to its last reader: on from the foot of a column, into the head of one, or in one of its own.
void give_lane(Plan& plan, uint32_t index) {
  Net& net = plan.nets[index];
  const auto sink_layer = [&](uint32_t wire) { return plan.seats[plan.wires[wire].sink].layer; };
  const uint32_t last_wire = std::ranges::max(net.wires, {}, sink_layer);
  Seat& source = plan.seats[plan.wires[last_wire].source];
  Seat& sink = plan.seats[plan.wires[last_wire].sink];
  const int end = sink.layer - 1;
  net.turn = std::max(net.turn, source.layer);
  if (end <= net.turn) return;
  if (source.straight_out == kNone) {
    source.straight_out = index;
    plan.columns[source.column].bottom = net.turn = end;
    return;
  }
  if (sink.straight_in == kNone) {
    sink.straight_in = last_wire;
    net.lane = sink.column;
    plan.columns[net.lane].top = net.turn + 1;
  } else {
    net.lane = static_cast<uint32_t>(plan.columns.size());
    plan.columns.push_back({net.turn + 1, end});
  }
  plan.links.push_back({net.turn, source.column, net.lane});
}

}  // namespace

void form_columns(Plan& plan) {
  Chains(plan).form();
  for (uint32_t net = 0; net < plan.nets.size(); ++net) {
    if (!plan.nets[net].wires.empty()) give_lane(plan, net);
  }
  for (uint32_t i = 0; i < plan.wires.size(); ++i) {
    const Seat& sink = plan.seats[plan.wires[i].sink];
    const uint32_t from = plan.last_column(plan.wires[i]);
    if (from == sink.column) continue;
    plan.links.push_back({sink.layer - 1, from, sink.column});
    // Where it costs nothing, operands arrive in their order.
    plan.columns[from].prefers_left = i < sink.straight_in;
  }
}

}  // namespace lathe::draw
