// Walks protobuf messages over a `Source`. What is skipped is never read, so a message may be of any size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace lathe {

// The part of a source that was read last.
class ReadWindow {
 public:
  explicit ReadWindow(SourcePtr source) : source_(std::move(source)), source_size_(source_->size()) {}

  const SourcePtr& source() const { return source_; }
  // For a range within the source. Valid until the next call.
  std::string_view view(uint64_t offset, size_t size) {
    if (offset < start_ || offset + size > start_ + size_) fill(offset, size);
    return {buffer_.data() + (offset - start_), size};
  }

 private:
  void fill(uint64_t offset, size_t size);

  SourcePtr source_;
  uint64_t source_size_;
  std::string buffer_;
  uint64_t start_ = 0;
  size_t size_ = 0;
};

// A cursor over the fields of one message. Copies are cheap and independent. Unsound bytes give an `Error`.
class WireReader {
 public:
  // The whole source as one message.
  explicit WireReader(ReadWindow& window) : window_(&window), end_(window.source()->size()) {}

  // Moves to the next field, if there is one. The other calls are about that field.
  bool next();
  uint32_t number() const { return number_; }

  int64_t integer() const;
  float real() const;
  std::string text() const { return std::string(view()); }
  // Valid until anything else is read.
  std::string_view view() const;
  WireReader message() const;

  // For repeated fields, packed or not. These append.
  void integers(std::vector<int64_t>& out) const;
  void reals(std::vector<float>& out) const;
  // Appends the low `width` bytes of each integer.
  void truncated_integers(size_t width, std::string& out) const;
  // Appends numbers of `width` bytes as they are.
  void fixed_numbers(size_t width, std::string& out) const;

  // Where the field's value lies in the source.
  bool has_length() const { return type_ == kLength; }
  const SourcePtr& source() const { return window_->source(); }
  uint64_t offset() const { return payload_; }
  uint64_t size() const { return position_ - payload_; }

  // Appends the whole field, still encoded.
  void copy_to(std::string& out) const;

 private:
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kLength = 2, kFixed32 = 5 };

  uint64_t varint(uint64_t& position, uint64_t end) const;
  template <class Visit>
  void each_integer(const Visit& visit) const;
  void require(WireType type) const;
  [[noreturn]] void throw_overrun(uint64_t missing) const;
  [[noreturn]] void throw_damaged(std::string_view what) const;

  ReadWindow* window_;
  uint64_t position_ = 0;
  uint64_t end_;
  uint64_t start_ = 0;
  uint64_t payload_ = 0;
  uint64_t integer_ = 0;
  uint32_t number_ = 0;
  uint8_t type_ = kVarint;
  bool is_outermost_ = true;
};

}  // namespace lathe
