// Looking values up by the sizes that they hold.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// Whether every element is a known expression, and not all are numbers.
bool holds_sizes(const Value& value);

class SizeTable {
 public:
  // The value that was first entered with these elements, in a tensor of the same type and shape.
  Value* find(DataType dtype, const Dims& shape, std::span<const Dim> elements) const;
  Value* find(const Value& like) const { return find(like.dtype(), *like.shape(), *like.abstract.symbolic); }

  void add(DataType dtype, Dims shape, Dims elements, Value& value);
  void add(const Value& like, Value& value) { add(like.dtype(), *like.shape(), *like.abstract.symbolic, value); }

  size_t size() const { return entries_.size(); }
  // Forgets all but the first entries.
  void truncate(size_t size);

 private:
  struct Entry {
    DataType dtype;
    Dims shape;
    Dims elements;
    Value* value;
  };

  std::vector<Entry> entries_;
  std::unordered_map<uint64_t, std::vector<size_t>> by_hash_;
};

}  // namespace lathe
