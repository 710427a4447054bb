// Gives each column its x: packed against the main chain, and then moved toward the columns that it is linked to.
#include <algorithm>
#include <limits>
#include <set>

#include "draw/layout/plan.h"

namespace lathe::draw {
namespace {

constexpr int kLaneMargin = 7;
constexpr int kItemMargin = 13;
constexpr int kRounds = 3;

// The room that a column takes on each side of its x, in one layer.
struct Extent {
  int left = kLaneMargin;
  int right = kLaneMargin;
};

Extent extent_of(const Item& item, const Seat& seat) {
  const int half = (item.size.width + 1) / 2;
  const int further_ports = std::clamp(static_cast<int>(seat.nets.size()) - 1, 0, half / kPortSpacing + 1);
  const int label_end = further_ports * kPortSpacing + kLabelIndent + item.label.width;
  return {half + kItemMargin, std::max(half + kItemMargin, label_end)};
}

struct Neighbour {
  uint32_t rank;
  int distance;  // The least that may lie between the two.
};

// A column, under its rank.
struct Post {
  std::vector<Neighbour> left;
  std::vector<Neighbour> right;
  Indices linked;
  int x = 0;
};

// Goes down the layers with the columns that are present. Neighbours change only at an item or where a column starts.
void find_neighbours(const Plan& plan, std::vector<Post>& posts) {
  struct Layer {
    Indices items;
    Indices starting;
    Indices ending;
  };
  std::vector<Layer> layers(plan.layers);
  for (uint32_t item = 0; item < plan.items.size(); ++item) layers[plan.seats[item].layer].items.push_back(item);
  for (const Column& column : plan.columns) {
    layers[column.top].starting.push_back(column.rank);
    layers[column.bottom].ending.push_back(column.rank);
  }

  std::set<uint32_t> present;
  std::vector<Extent> extents(posts.size());
  const auto rank_of = [&](uint32_t item) { return plan.columns[plan.seats[item].column].rank; };
  const auto separate = [&](uint32_t left, uint32_t right) {
    const int distance = extents[left].right + extents[right].left;
    posts[left].right.push_back({right, distance});
    posts[right].left.push_back({left, distance});
  };
  const auto separate_from_neighbours = [&](uint32_t rank) {
    const auto at = present.find(rank);
    if (at != present.begin()) separate(*std::prev(at), rank);
    if (std::next(at) != present.end()) separate(rank, *std::next(at));
  };
  for (const Layer& layer : layers) {
    for (const uint32_t rank : layer.starting) present.insert(rank);
    for (const uint32_t item : layer.items) extents[rank_of(item)] = extent_of(plan.items[item], plan.seats[item]);
    for (const uint32_t item : layer.items) separate_from_neighbours(rank_of(item));
    for (const uint32_t rank : layer.starting) separate_from_neighbours(rank);
    for (const uint32_t item : layer.items) extents[rank_of(item)] = {};
    for (const uint32_t rank : layer.ending) present.erase(rank);
  }
}

int leftmost(const Post& post, const std::vector<Post>& posts) {
  int x = std::numeric_limits<int>::min();
  for (const auto [rank, distance] : post.left) x = std::max(x, posts[rank].x + distance);
  return x;
}

int rightmost(const Post& post, const std::vector<Post>& posts) {
  int x = std::numeric_limits<int>::max();
  for (const auto [rank, distance] : post.right) x = std::min(x, posts[rank].x - distance);
  return x;
}

// Any x between the two middle ones of the linked columns makes the links shortest.
void relax(Post& post, const std::vector<Post>& posts) {
  if (post.linked.empty()) return;
  std::vector<int> xs;
  for (const uint32_t rank : post.linked) xs.push_back(posts[rank].x);
  std::ranges::sort(xs);
  const int wanted = std::clamp(post.x, xs[(xs.size() - 1) / 2], xs[xs.size() / 2]);
  post.x = std::clamp(wanted, leftmost(post, posts), rightmost(post, posts));
}

}  // namespace

void place_columns(Plan& plan) {
  std::vector<Post> posts(plan.columns.size());
  find_neighbours(plan, posts);
  for (const Link& link : plan.links) {
    const uint32_t upper = plan.columns[link.upper].rank;
    const uint32_t lower = plan.columns[link.lower].rank;
    posts[upper].linked.push_back(lower);
    posts[lower].linked.push_back(upper);
  }

  const size_t main = plan.columns[0].rank;
  for (size_t rank = 0; rank < main; ++rank) posts[rank].x = std::numeric_limits<int>::min();
  for (size_t rank = main + 1; rank < posts.size(); ++rank) posts[rank].x = std::max(0, leftmost(posts[rank], posts));
  for (size_t rank = main; rank-- > 0;) posts[rank].x = std::min(0, rightmost(posts[rank], posts));
  for (int round = 0; round < kRounds; ++round) {
    for (size_t rank = posts.size(); --rank > main;) relax(posts[rank], posts);
    for (size_t rank = 0; rank < main; ++rank) relax(posts[rank], posts);
  }
  for (Column& column : plan.columns) column.x = posts[column.rank].x;
}

}  // namespace lathe::draw
