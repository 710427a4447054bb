// Reads a FlatBuffer from a byte source, a table at a time, so that the weights between its tables are never read.
//
// The library wants a buffer in memory. Each table is therefore copied, with its vtable, into a small buffer of its
// own, where the library verifies and reads its fields. Offsets that lead out of a table are checked against the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace lathe::tflite {

[[noreturn]] void throw_damaged(std::string cause);

// A part of the file that is known to lie within it.
struct Range {
  uint64_t offset = 0;
  uint64_t size = 0;
};

class FlatFile {
 public:
  explicit FlatFile(SourcePtr source);

  const SourcePtr& source() const { return source_; }
  // These throw an `Error` past the end of the file.
  Range range(uint64_t offset, uint64_t size) const;
  void read(uint64_t offset, MutableBytes out);
  std::string read(Range range);
  // Where the offset that is stored at `position` leads.
  uint64_t follow(uint64_t position);

 private:
  struct Page {
    uint64_t offset = 0;
    std::vector<std::byte> bytes;
  };

  SourcePtr source_;
  std::vector<Page> pages_;
  uint64_t bytes_left_;  // Tables may share their parts, so a small file could describe a huge model.
};

// Fields go by their place in the schema's table, from 0; a union takes two, its type and then its value.
class FlatTable {
 public:
  FlatTable() = default;  // An absent table, whose fields are all absent.
  FlatTable(FlatFile& file, uint64_t position);

  explicit operator bool() const { return file_ != nullptr; }

  // For uint8_t, int32_t, uint64_t and float.
  template <class T>
  T scalar(int field, T fallback = 0) const;
  int64_t integer(int field, int32_t fallback = 0) const { return scalar<int32_t>(field, fallback); }
  int byte(int field, uint8_t fallback = 0) const { return scalar<uint8_t>(field, fallback); }
  bool flag(int field) const { return byte(field) != 0; }
  float number(int field) const { return scalar<float>(field); }

  // An absent vector or string is empty.
  Range vector(int field, size_t element_size) const;
  std::string text(int field) const;
  template <class T>
  std::vector<T> scalars(int field) const {
    const Range range = vector(field, sizeof(T));
    std::vector<T> elements(addressable(range.size / sizeof(T)));
    if (file_) file_->read(range.offset, std::as_writable_bytes(std::span(elements)));
    return elements;
  }
  // A vector of int32.
  std::vector<int64_t> integers(int field) const;

  FlatTable table(int field) const;
  // For a vector of tables. `what` names an element, for the `Error` if there is none at `index`.
  size_t count(int field) const { return static_cast<size_t>(vector(field, sizeof(uint32_t)).size / sizeof(uint32_t)); }
  FlatTable element(int field, int64_t index, std::string_view what) const;

 private:
  // 0 if the field is absent.
  uint64_t target(int field) const;

  FlatFile* file_ = nullptr;
  uint64_t position_ = 0;
  std::vector<uint8_t> copy_;
};

}  // namespace lathe::tflite
