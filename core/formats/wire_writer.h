// Encodes protobuf messages in memory, but for the elements of tensors, which are streamed when it is written out.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace lathe {

size_t varint_size(uint64_t value);

class WireWriter {
 public:
  void integer(uint32_t field, int64_t value);
  void real(uint32_t field, float value);
  void text(uint32_t field, std::string_view value);
  // Leaves out the field if it is empty.
  void optional_text(uint32_t field, std::string_view value);
  // Packed where that is shorter.
  void integers(uint32_t field, std::span<const int64_t> values);
  void reals(uint32_t field, std::span<const float> values);

  // A field that holds whatever `write_body` adds.
  template <class Body>
  void message(uint32_t field, const Body& write_body) {
    const Mark mark = open(field);
    write_body();
    close(mark);
  }

  // These add bytes without a field around them.
  void varint(uint64_t value);
  void raw(std::string_view bytes) { bytes_.append(bytes); }
  void elements(const Tensor& tensor);

  uint64_t size() const { return bytes_.size() + deferred_size_; }
  // Announces the size, then writes everything.
  void write_to(Sink& sink) const;
  std::string to_bytes() const;

 private:
  struct Deferred {
    size_t position;
    Tensor tensor;
  };
  // Where the body of a message begins.
  struct Mark {
    size_t position;
    size_t deferred_count;
    uint64_t size;
  };

  Mark open(uint32_t field);
  void close(const Mark& mark);

  std::string bytes_;
  std::vector<Deferred> deferred_;
  uint64_t deferred_size_ = 0;
};

}  // namespace lathe
