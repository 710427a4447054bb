// Numbers in a row, in which one can be moved and two can be compared without walking the row.
#pragma once

#include <cstdint>
#include <vector>

namespace lathe::draw {

// A ring of links whose labels rise. Where two labels leave no room, the next few are spread out (Dietz and Sleator).
class Sequence {
 public:
  explicit Sequence(uint32_t capacity) : entries_(capacity + 1, {capacity, capacity}), head_(capacity) {}

  // Stands before the first and after the last.
  uint32_t head() const { return head_; }
  uint32_t next(uint32_t item) const { return entries_[item].next; }
  uint32_t previous(uint32_t item) const { return entries_[item].previous; }
  bool contains(uint32_t item) const { return entries_[item].label != 0; }
  bool precedes(uint32_t a, uint32_t b) const { return entries_[a].label < entries_[b].label; }

  void insert_after(uint32_t place, uint32_t item) {
    entries_[item] = {place, next(place)};
    entries_[next(place)].previous = item;
    entries_[place].next = item;

    const uint64_t base = entries_[place].label;
    uint64_t count = 2;
    uint32_t end = next(item);
    for (; end != head_ && entries_[end].label - base < count * count; end = next(end)) ++count;
    const uint64_t step = end == head_ ? kStep : (entries_[end].label - base) / count;
    for (uint32_t at = item; at != end; at = next(at)) entries_[at].label = entries_[previous(at)].label + step;
  }

  void remove(uint32_t item) {
    entries_[previous(item)].next = next(item);
    entries_[next(item)].previous = previous(item);
    entries_[item].label = 0;
  }

 private:
  static constexpr uint64_t kStep = uint64_t{1} << 36;

  struct Entry {
    uint32_t previous;
    uint32_t next;
    uint64_t label = 0;
  };

  std::vector<Entry> entries_;
  uint32_t head_;
};

}  // namespace lathe::draw
