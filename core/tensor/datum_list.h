// The elements of a sequence at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace lathe {

struct Datum;
struct DatumListNode;

// A persistent list: copies share their elements, and an edit leaves other copies unchanged. Copying takes constant
// time, and indexing, insertion and erasure take logarithmic time, so a Loop may edit a long sequence in each
// iteration.
class DatumList {
 public:
  class Iterator {
   public:
    using value_type = Datum;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const DatumList& list, size_t index) : list_(&list), index_(index) {}

    const Datum& operator*() const { return (*list_)[index_]; }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    Iterator operator++(int) { return {*list_, index_++}; }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    const DatumList* list_ = nullptr;
    size_t index_ = 0;
  };

  DatumList() = default;
  explicit DatumList(std::vector<Datum> items);

  size_t size() const;
  bool empty() const { return root_ == nullptr; }
  const Datum& operator[](size_t index) const;
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

  // `index` may be `size()`, to append.
  void insert(size_t index, Datum item);
  void erase(size_t index);

 private:
  std::shared_ptr<const DatumListNode> root_;
};

}  // namespace lathe
