// Turns layers and columns into coordinates. Wires run straight through layers, and curve only in the gaps between.
#include <algorithm>
#include <cstdlib>
#include <functional>

#include "draw/layout/plan.h"

namespace lathe::draw {
namespace {

constexpr int kArrow = 7;  // The straight end of a wire.
constexpr int kStraightGap = 6;
constexpr int kLeastCurve = 20;
constexpr int kTallestCurve = 64;
constexpr int kPortInset = 12;

struct Band {
  int top = 0;
  int bottom = 0;
};

class Router {
 public:
  explicit Router(const Plan& plan)
      : plan_(plan), bands_(plan.layers), departures_(plan.nets.size()), arrivals_(plan.wires.size()) {}

  Layout run() {
    stack_layers();
    Layout layout;
    for (uint32_t item = 0; item < plan_.items.size(); ++item) {
      const Seat& seat = plan_.seats[item];
      const Size size = plan_.items[item].size;
      const int top = bands_[seat.layer].top;
      place_ports(item, seat.in, seat.straight_in, arrivals_,
                  [this](uint32_t wire) { return x_of(plan_.last_column(plan_.wires[wire])); });
      place_ports(item, seat.nets, seat.straight_out, departures_, [this](uint32_t net) { return heading_of(net); });
      int last_port = x_of(seat.column);
      for (const uint32_t net : seat.nets) last_port = std::max(last_port, departures_[net]);
      layout.corners.push_back({x_of(seat.column) - size.width / 2, top});
      layout.labels.push_back({last_port + kLabelIndent, top + size.height});
    }
    for (uint32_t wire = 0; wire < plan_.wires.size(); ++wire) layout.routes.push_back(route(wire));
    move_to_origin(layout);
    return layout;
  }

 private:
  int x_of(uint32_t column) const { return plan_.columns[column].x; }

  // The x of the first column that the net turns to.
  int heading_of(uint32_t index) const {
    const Net& net = plan_.nets[index];
    return x_of(net.lane != kNone ? net.lane : plan_.seats[plan_.wires[net.wires[0]].sink].column);
  }

  // A gap is the taller the further its wires go sideways.
  void stack_layers() {
    std::vector<int> heights(plan_.layers);
    std::vector<int> gaps(plan_.layers, kStraightGap);
    for (size_t i = 0; i < plan_.items.size(); ++i) {
      const Seat& seat = plan_.seats[i];
      heights[seat.layer] = std::max(heights[seat.layer], plan_.items[i].size.height + plan_.items[i].label.height);
      if (seat.in.size() > 1) gaps[seat.layer - 1] = kLeastCurve;
    }
    for (const Link& link : plan_.links) {
      const int wanted = kLeastCurve + std::abs(x_of(link.upper) - x_of(link.lower)) / 10;
      gaps[link.gap] = std::max(gaps[link.gap], std::min(wanted, kTallestCurve));
    }
    for (size_t layer = 0; layer < plan_.layers; ++layer) {
      if (layer > 0) bands_[layer].top = bands_[layer - 1].bottom + gaps[layer - 1] + kArrow;
      bands_[layer].bottom = bands_[layer].top + heights[layer];
    }
  }

  // Spreads wires or nets along one side of the item in the order of their far ends, with `straight` in the middle.
  void place_ports(uint32_t item, Indices ports, uint32_t straight, std::vector<int>& xs,
                   const std::function<int(uint32_t)>& far_x) const {
    const int middle = x_of(plan_.seats[item].column);
    std::ranges::stable_sort(ports, {}, [&](uint32_t port) { return port == straight ? middle : far_x(port); });
    // Counted in half steps.
    const int64_t last = 2 * (std::ssize(ports) - 1);
    const int64_t centre = straight == kNone ? last / 2 : 2 * (std::ranges::find(ports, straight) - ports.begin());
    const int64_t furthest = std::max<int64_t>({centre, last - centre, 1});
    const int64_t room = std::max(plan_.items[item].size.width / 2 - kPortInset, 0);
    const int64_t reach = std::min(room, furthest * kPortSpacing / 2);
    for (int64_t i = 0; i < std::ssize(ports); ++i)
      xs[ports[i]] = middle + static_cast<int>((2 * i - centre) * reach / furthest);
  }

  // Goes down to the foot of the layer `gap`, and from there over to `x`.
  void turn(Route& route, int gap, int x) const {
    if (route.back().x == x) return;
    const Point start{route.back().x, bands_[gap].bottom};
    if (start != route.back()) route.push_back(start);
    route.push_back({x, bands_[gap + 1].top - kArrow});
  }

  Route route(uint32_t index) const {
    const Wire& wire = plan_.wires[index];
    const Net& net = plan_.nets[wire.net];
    const int layer = plan_.seats[wire.sink].layer;
    const int start = bands_[plan_.seats[wire.source].layer].top + plan_.items[wire.source].size.height;
    Route route{{departures_[wire.net], start}};
    if (layer - 1 > net.turn) turn(route, net.turn, x_of(net.lane));
    turn(route, layer - 1, arrivals_[index]);
    route.push_back({arrivals_[index], bands_[layer].top});
    return route;
  }

  void move_to_origin(Layout& layout) const {
    int left = 0;
    int right = 0;
    for (const Column& column : plan_.columns) {
      left = std::min(left, column.x);
      right = std::max(right, column.x);
    }
    for (size_t i = 0; i < plan_.items.size(); ++i) {
      const Item& item = plan_.items[i];
      left = std::min(left, layout.corners[i].x);
      right = std::max({right, layout.corners[i].x + item.size.width, layout.labels[i].x + item.label.width});
    }
    const auto shift = [left](std::vector<Point>& points) {
      for (Point& point : points) point.x -= left;
    };
    shift(layout.corners);
    shift(layout.labels);
    std::ranges::for_each(layout.routes, shift);
    layout.spine = -left;
    layout.size = {right - left, bands_.back().bottom};
  }

  const Plan& plan_;
  std::vector<Band> bands_;
  std::vector<int> departures_;  // The x at which each net leaves its source,
  std::vector<int> arrivals_;    // and each wire reaches its sink.
};

}  // namespace

Layout route_wires(const Plan& plan) { return Router(plan).run(); }

}  // namespace lathe::draw
