#include "passes/shapes/size_table.h"

#include <algorithm>

#include "support/hash.h"

namespace lathe {
namespace {

uint64_t hash_of(std::span<const Dim> elements) {
  uint64_t hash = 0;
  for (const Dim& element : elements) hash = mix(hash, element.hash());
  return hash;
}

}  // namespace

bool holds_sizes(const Value& value) {
  const Abstract& facts = value.abstract;
  return facts.symbolic && !facts.constant && facts.shape && std::ranges::all_of(*facts.symbolic, &Dim::is_known);
}

Value* SizeTable::find(DataType dtype, const Dims& shape, std::span<const Dim> elements) const {
  const auto bucket = by_hash_.find(hash_of(elements));
  if (bucket == by_hash_.end()) return nullptr;
  for (const size_t index : bucket->second) {
    const Entry& entry = entries_[index];
    if (entry.dtype == dtype && entry.shape == shape && std::ranges::equal(entry.elements, elements))
      return entry.value;
  }
  return nullptr;
}

void SizeTable::add(DataType dtype, Dims shape, Dims elements, Value& value) {
  if (find(dtype, shape, elements)) return;
  by_hash_[hash_of(elements)].push_back(entries_.size());
  entries_.push_back({dtype, std::move(shape), std::move(elements), &value});
}

void SizeTable::truncate(size_t size) {
  for (; entries_.size() > size; entries_.pop_back()) by_hash_[hash_of(entries_.back().elements)].pop_back();
}

}  // namespace lathe
