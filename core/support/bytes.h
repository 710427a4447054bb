// Where bytes come from and where they go. Offsets have 64 bits on every target: a file may outsize memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace lathe {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Bytes that can be read at any position and do not change.
class Source {
 public:
  virtual ~Source() = default;
  virtual uint64_t size() const = 0;
  // Fills `out`, or throws an `Error`.
  virtual void read(uint64_t offset, MutableBytes out) const = 0;
};

using SourcePtr = std::shared_ptr<const Source>;

SourcePtr memory_source(std::string bytes);
std::string read_range(const Source& source, uint64_t offset, uint64_t size);
std::string read_all(const Source& source);

class Sink {
 public:
  virtual ~Sink() = default;
  // Called at most once, before any write, with the number of bytes that will follow.
  virtual void expect(uint64_t /*size*/) {}
  virtual void write(Bytes bytes) = 0;
  // Appends a range of `source`. The default goes through a buffer; a sink that knows the source can do better.
  virtual void copy(const Source& source, uint64_t offset, uint64_t size);
  // Reports any write that failed late.
  virtual void close() {}
};

class StringSink final : public Sink {
 public:
  void expect(uint64_t size) override;
  void write(Bytes bytes) override { text_.append(text_of(bytes)); }
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// `size` as a `size_t`, or an `Error` where this build cannot address that much.
size_t addressable(uint64_t size);

}  // namespace lathe
