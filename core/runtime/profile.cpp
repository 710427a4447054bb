#include "runtime/profile.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <utility>

#include "ir/graph.h"
#include "support/format.h"

namespace lathe {
namespace {

struct Line {
  std::string label;
  double seconds = 0;
};

std::string section(std::string_view title, std::vector<Line> lines, size_t most, double total, uint64_t runs) {
  std::ranges::stable_sort(lines, std::greater(), &Line::seconds);
  lines.resize(std::min(lines.size(), most));
  std::string text = lathe::format("        ms   share  {}\n", title);
  for (const Line& line : lines) {
    std::array<char, 64> figures{};
    std::snprintf(figures.data(), figures.size(), "%10.3f  %5.1f%%  ", line.seconds * 1e3 / static_cast<double>(runs),
                  total > 0 ? 100 * line.seconds / total : 0);
    text += figures.data() + line.label + "\n";
  }
  return text;
}

}  // namespace

Activity Profiler::switch_to(Activity next) {
  if (running_.node)
    times_[place_].seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - since_).count();
  if (next.node) {
    place_ = places_.try_emplace({next.node, next.work}, times_.size()).first->second;
    if (place_ == times_.size()) times_.push_back({next});
    since_ = std::chrono::steady_clock::now();
  }
  return std::exchange(running_, next);
}

std::string profile_table(std::span<const NodeTime> times, uint64_t runs) {
  constexpr size_t kMostNodes = 20;
  std::map<std::string, double> by_op;
  std::vector<Line> nodes;
  double total = 0;
  for (const auto& [activity, seconds] : times) {
    const bool is_transfer = activity.work == Work::Transfer;
    const char* mark = is_transfer ? ", transfer" : activity.work == Work::Plain ? ", plain kernel" : "";
    by_op[is_transfer ? "transfers to and from tensors" : escape_controls(activity.node->op_type) + mark] += seconds;
    nodes.push_back({to_string(*activity.node) + mark, seconds});
    total += seconds;
  }
  std::vector<Line> ops{{"all", total}};
  for (const auto& [label, seconds] : by_op) ops.push_back({label, seconds});
  return section("op", ops, ops.size(), total, runs) + "\n" +
         section("node", std::move(nodes), kMostNodes, total, runs);
}

}  // namespace lathe
