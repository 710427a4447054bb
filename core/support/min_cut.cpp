// Push-relabel with a queue, from `kFalse` to `kTrue`. Only its first phase is needed: the variables that can still
// reach `kTrue` once no more can flow are the true ones.
#include "support/min_cut.h"

#include <algorithm>
#include <utility>

namespace lathe {

MinCut::Variable MinCut::add_variable() {
  first_arc_.push_back(kNoArc);
  return static_cast<Variable>(first_arc_.size() - 1);
}

void MinCut::add_arc(Variable from, Variable to, Cost room) {
  arcs_.push_back({to, std::exchange(first_arc_[from], static_cast<uint32_t>(arcs_.size())), room});
}

void MinCut::pay_if(Variable unset, Variable set, Cost cost) {
  if (cost <= 0 || unset == set || unset == kTrue || set == kFalse) return;
  add_arc(unset, set, cost);
  add_arc(set, unset, 0);
}

void MinCut::pay_if_any_set(Variable unset, std::span<const Variable> set, Cost cost) {
  if (set.empty() || unset == kTrue) return;
  if (std::ranges::contains(set, kTrue)) return pay_if(unset, kTrue, cost);
  if (set.size() == 1) return pay_if(unset, set[0], cost);
  const Variable any = add_variable();
  for (const Variable variable : set) pay_if(any, variable, kForbidden);
  pay_if(unset, any, cost);
}

void MinCut::pay_if_any_unset(std::span<const Variable> unset, Variable set, Cost cost) {
  if (unset.empty() || set == kFalse) return;
  if (std::ranges::contains(unset, kFalse)) return pay_if(kFalse, set, cost);
  if (unset.size() == 1) return pay_if(unset[0], set, cost);
  const Variable all = add_variable();
  for (const Variable variable : unset) pay_if(variable, all, kForbidden);
  pay_if(all, set, cost);
}

// The distance to `kTrue` along arcs with room, or the number of variables where there is no such path.
void MinCut::measure_heights() {
  const auto cut_off = static_cast<uint32_t>(first_arc_.size());
  height_.assign(cut_off, cut_off);
  current_arc_ = first_arc_;
  height_[kTrue] = 0;
  std::vector<Variable> reached{kTrue};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (uint32_t arc = first_arc_[reached[i]]; arc != kNoArc; arc = arcs_[arc].next) {
      const Variable from = arcs_[arc].to;
      if (arcs_[arc ^ 1].room == 0 || from == kFalse || height_[from] != cut_off) continue;
      height_[from] = height_[reached[i]] + 1;
      reached.push_back(from);
    }
  }
}

void MinCut::push(Variable from, uint32_t arc, Cost amount) {
  const Variable to = arcs_[arc].to;
  arcs_[arc].room -= amount;
  arcs_[arc ^ 1].room += amount;
  if (from != kFalse) excess_[from] -= amount;
  if (to == kTrue) return;
  if (excess_[to] == 0) active_.push_back(to);
  // Any excess of this size saturates all that is finite, so more of it need not be counted.
  excess_[to] = std::min(excess_[to] + amount, 2 * kForbidden);
}

// Pushes the excess on until it is gone or cut off. Returns the number of arcs that relabelling looked at.
size_t MinCut::discharge(Variable variable) {
  const auto cut_off = static_cast<uint32_t>(height_.size());
  size_t work = 0;
  uint32_t& arc = current_arc_[variable];
  while (excess_[variable] > 0 && height_[variable] < cut_off) {
    if (arc == kNoArc) {
      uint32_t lowest = cut_off - 1;
      for (arc = first_arc_[variable]; arc != kNoArc; arc = arcs_[arc].next, ++work) {
        if (arcs_[arc].room > 0) lowest = std::min(lowest, height_[arcs_[arc].to]);
      }
      height_[variable] = lowest + 1;
      arc = first_arc_[variable];
    } else if (arcs_[arc].room > 0 && height_[variable] == height_[arcs_[arc].to] + 1) {
      push(variable, arc, std::min(excess_[variable], arcs_[arc].room));
    } else {
      arc = arcs_[arc].next;
    }
  }
  return work;
}

std::vector<bool> MinCut::solve() {
  excess_.assign(first_arc_.size(), 0);
  for (uint32_t arc = first_arc_[kFalse]; arc != kNoArc; arc = arcs_[arc].next) push(kFalse, arc, arcs_[arc].room);
  measure_heights();
  size_t work = 0;
  while (!active_.empty()) {
    for (const Variable variable : std::exchange(active_, {})) {
      // Heights drift from the true distances, and excess that is cut off would climb for ever.
      if ((work += discharge(variable)) <= arcs_.size()) continue;
      measure_heights();
      work = 0;
    }
  }
  measure_heights();
  std::vector<bool> values(height_.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = height_[i] < height_.size();
  return values;
}

}  // namespace lathe
