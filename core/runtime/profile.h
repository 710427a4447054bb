// Where the time of a run goes.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace lathe {

class Node;

enum class Work : uint8_t {
  Tuned,
  Plain,
  Transfer,  // Between a tensor and a plan's memory, or just bookkeeping.
};

struct Activity {
  const Node* node = nullptr;  // Valid as long as the executor.
  Work work = Work::Tuned;
};

struct NodeTime {
  Activity activity;
  double seconds = 0;  // With the nodes that were fused into it, and without those of its subgraphs.
};

class Profiler {
 public:
  // Charges the time since the last call to what was running, if it has a node, and returns that.
  Activity switch_to(Activity next);
  // In the order in which they first ran.
  const std::vector<NodeTime>& times() const { return times_; }

 private:
  Activity running_;
  size_t place_ = 0;
  std::chrono::steady_clock::time_point since_;
  std::vector<NodeTime> times_;
  std::map<std::pair<const Node*, Work>, size_t> places_;
};

// The mean time of a run, by op and for the slowest nodes.
std::string profile_table(std::span<const NodeTime> times, uint64_t runs);

}  // namespace lathe
