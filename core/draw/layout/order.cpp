// Orders the columns from left to right. Each is put where it crosses the fewest of those before it, the main chain
// first, and is then moved for as long as that helps.
#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

#include "draw/layout/plan.h"
#include "draw/layout/sequence.h"

namespace lathe::draw {
namespace {

// Only so many links and columns in one gap are looked at, which keeps the work linear however wide the graph is.
constexpr size_t kMaxCompared = 96;
constexpr int kMaxRounds = 4;

class Sifter {
 public:
  explicit Sifter(Plan& plan)
      : plan_(plan),
        count_(static_cast<uint32_t>(plan.columns.size())),
        row_(count_),
        gaps_(plan.layers),
        pieces_(count_),
        change_(count_),
        is_met_(count_) {
    for (const Link& link : plan.links) {
      Gap& gap = gaps_[link.gap];
      if (gap.links.size() < kMaxCompared) gap.links.push_back(link);
      pieces_[link.upper].push_back(link);
      pieces_[link.lower].push_back(link);
    }
    list_passing_columns();
  }

  void run() {
    for (uint32_t column = 0; column < count_; ++column) insert_connected(column);
    for (int round = 0; round < kMaxRounds; ++round) {
      bool has_moved = false;
      for (uint32_t column = 1; column < count_; ++column) has_moved |= sift(column);
      if (!has_moved) break;
    }
    uint32_t rank = 0;
    for (uint32_t at = row_.next(row_.head()); at != row_.head(); at = row_.next(at)) plan_.columns[at].rank = rank++;
  }

 private:
  struct Gap {
    std::vector<Link> links;
    std::vector<Link> passing;  // Columns, each as a link to itself.
  };

  void list_passing_columns() {
    // Leads past the gaps that have no links to cross, or are full.
    std::vector<int> skip(plan_.layers + 1);
    for (int gap = 0; gap < std::ssize(skip); ++gap)
      skip[gap] = gap < std::ssize(gaps_) && gaps_[gap].links.empty() ? gap + 1 : gap;
    const auto first_open = [&](int gap) {
      while (skip[gap] != gap) gap = skip[gap] = skip[skip[gap]];
      return gap;
    };
    for (uint32_t index = 0; index < count_; ++index) {
      const Column& column = plan_.columns[index];
      for (int gap = first_open(column.top); gap < column.bottom; gap = first_open(gap + 1)) {
        gaps_[gap].passing.push_back(pieces_[index].emplace_back(Link{gap, index, index}));
        if (gaps_[gap].passing.size() == kMaxCompared) skip[gap] = gap + 1;
      }
    }
  }

  static uint32_t other_end(const Link& link, uint32_t column) {
    return link.upper == column ? link.lower : link.upper;
  }

  // Inserts what can be reached from `start`, each column after one that it is linked to.
  void insert_connected(uint32_t start) {
    std::priority_queue<uint32_t, Indices, std::greater<>> waiting;
    for (waiting.push(start); !waiting.empty();) {
      const uint32_t column = waiting.top();
      waiting.pop();
      if (row_.contains(column)) continue;
      sift(column);
      for (const Link& piece : pieces_[column]) {
        if (!row_.contains(other_end(piece, column))) waiting.push(other_end(piece, column));
      }
    }
  }

  void meet(uint32_t other, int change) {
    if (!is_met_[other]) met_.push_back(other);
    is_met_[other] = true;
    change_[other] += change;
  }

  // Two links cross if their upper ends are not in the order of their lower ends. As `column` moves from the far left
  // to the right, that changes whenever it passes the column that one of its ends is compared with.
  void compare(uint32_t column, const Link& own, const Link& other) {
    if (own.upper == other.upper || own.lower == other.lower) return;
    const auto is_absent = [&](uint32_t end) { return end != column && !row_.contains(end); };
    if (is_absent(other.upper) || is_absent(other.lower)) return;
    bool crosses = false;
    uint32_t first = kNone;
    uint32_t second = kNone;
    for (const auto& [a, b] : {std::pair(own.upper, other.upper), std::pair(own.lower, other.lower)}) {
      crosses ^= a == column || (b != column && row_.precedes(a, b));
      if (a == column || b == column) second = std::exchange(first, a == column ? b : a);
    }
    if (second != kNone && row_.precedes(second, first)) std::swap(first, second);
    meet(first, crosses ? -1 : 1);
    if (second != kNone) meet(second, crosses ? 1 : -1);
  }

  // Fills `met_` with the columns whose order with `column` matters, from left to right. Returns one that it is
  // linked to, if any.
  uint32_t survey(uint32_t column) {
    for (const uint32_t other : std::exchange(met_, {})) {
      is_met_[other] = false;
      change_[other] = 0;
    }
    uint32_t anchor = kNone;
    for (const Link& piece : pieces_[column]) {
      const Gap& gap = gaps_[piece.gap];
      if (const uint32_t neighbour = other_end(piece, column); neighbour != column) {
        if (!row_.contains(neighbour)) continue;
        anchor = std::min(anchor, neighbour);
        meet(neighbour, 0);
        for (const Link& other : gap.passing) compare(column, piece, other);
      }
      for (const Link& other : gap.links) compare(column, piece, other);
    }
    std::ranges::sort(met_, [this](uint32_t a, uint32_t b) { return row_.precedes(a, b); });
    return anchor;
  }

  // Puts the column in the best place, unless it already has one that is as good.
  bool sift(uint32_t column) {
    const uint32_t anchor = survey(column);
    const bool is_placed = row_.contains(column);
    if (anchor == kNone) {
      if (!is_placed) row_.insert_after(row_.previous(row_.head()), column);
      return false;
    }
    // Place i is just left of met_[i].
    const auto places = static_cast<int>(met_.size());
    std::vector<int> crossings(met_.size() + 1);
    for (int i = 0; i < places; ++i) crossings[i + 1] = crossings[i] + change_[met_[i]];
    const auto left_of = [&](uint32_t other) {
      return static_cast<int>(std::ranges::count_if(met_, [&](uint32_t met) { return row_.precedes(met, other); }));
    };
    const int middle = left_of(anchor);
    const auto cost = [&](int place) {
      const bool is_left = place <= middle;
      const int distance = is_left ? middle - place : place - middle - 1;
      const int crowd = is_left ? middle : places - middle - 1;
      return std::tuple(crossings[place], distance, crowd, is_left != plan_.columns[column].prefers_left);
    };
    int best = 0;
    for (int place = 1; place <= places; ++place) {
      if (cost(place) < cost(best)) best = place;
    }
    if (is_placed) {
      if (crossings[left_of(column)] == crossings[best]) return false;
      row_.remove(column);
    }
    row_.insert_after(best <= middle ? row_.previous(met_[best]) : met_[best - 1], column);
    return true;
  }

  Plan& plan_;
  uint32_t count_;
  Sequence row_;
  std::vector<Gap> gaps_;
  std::vector<std::vector<Link>> pieces_;  // Of each column: its links, and itself in each gap that it passes.

  Indices met_;
  std::vector<int> change_;  // In the number of crossings, on passing each column from left to right.
  std::vector<bool> is_met_;
};

}  // namespace

void order_columns(Plan& plan) { Sifter(plan).run(); }

}  // namespace lathe::draw
