// Minimizes a cost over boolean variables, as a minimum cut. Placing layouts and placing precisions are both this.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lathe {

class MinCut {
 public:
  using Variable = uint32_t;
  using Cost = int64_t;

  static constexpr Variable kFalse = 0;
  static constexpr Variable kTrue = 1;
  // Never paid, as long as the finite costs add up to less and setting every variable to false avoids it.
  static constexpr Cost kForbidden = Cost{1} << 60;

  Variable add_variable();

  // `cost` is paid if `unset` is false and `set` is true.
  void pay_if(Variable unset, Variable set, Cost cost);
  // `cost` is paid once if `unset` is false and any of `set` is true.
  void pay_if_any_set(Variable unset, std::span<const Variable> set, Cost cost);
  // `cost` is paid once if any of `unset` is false and `set` is true.
  void pay_if_any_unset(std::span<const Variable> unset, Variable set, Cost cost);

  // By variable, the cheapest assignment. Among equals, the one with the fewest true. Call it once.
  std::vector<bool> solve();

 private:
  // Arcs come in pairs, each the reverse of the other.
  struct Arc {
    Variable to;
    uint32_t next;
    Cost room;
  };
  static constexpr uint32_t kNoArc = UINT32_MAX;

  void add_arc(Variable from, Variable to, Cost room);
  void measure_heights();
  void push(Variable from, uint32_t arc, Cost amount);
  size_t discharge(Variable variable);

  std::vector<Arc> arcs_;
  std::vector<uint32_t> first_arc_{kNoArc, kNoArc};
  std::vector<uint32_t> current_arc_;
  std::vector<uint32_t> height_;
  std::vector<Cost> excess_;
  std::vector<Variable> active_;
};

}  // namespace lathe
