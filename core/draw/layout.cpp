#include "draw/layout.h"

#include "draw/layout/plan.h"
#include "support/error.h"

namespace lathe::draw {

Layout lay_out(const std::vector<Item>& items, const std::vector<Wire>& wires) {
  if (items.empty()) return {};
  Plan plan{items, wires, std::vector<Seat>(items.size())};
  for (uint32_t i = 0; i < wires.size(); ++i) {
    const auto [source, sink, net] = wires[i];
    LATHE_ASSERT(source < sink && sink < items.size());
    if (net >= plan.nets.size()) plan.nets.resize(net + 1);
    if (plan.nets[net].wires.empty()) plan.seats[source].nets.push_back(net);
    plan.nets[net].wires.push_back(i);
    plan.seats[source].out.push_back(i);
    plan.seats[sink].in.push_back(i);
  }
  assign_layers(plan);
  form_columns(plan);
  order_columns(plan);
  place_columns(plan);
  return route_wires(plan);
}

}  // namespace lathe::draw
