#include "support/bytes.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace lathe {
namespace {

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }

  void read(uint64_t offset, MutableBytes out) const override {
    LATHE_ASSERT(offset <= size() && out.size() <= size() - offset);
    std::ranges::copy(bytes_of(bytes_).subspan(static_cast<size_t>(offset), out.size()), out.begin());
  }

 private:
  std::string bytes_;
};

}  // namespace

SourcePtr memory_source(std::string bytes) { return std::make_shared<MemorySource>(std::move(bytes)); }

std::string read_range(const Source& source, uint64_t offset, uint64_t size) {
  std::string text(addressable(size), '\0');
  source.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string read_all(const Source& source) { return read_range(source, 0, source.size()); }

void Sink::copy(const Source& source, uint64_t offset, uint64_t size) {
  const auto chunk = static_cast<size_t>(std::min<uint64_t>(size, 1 << 20));
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(chunk);
  for (uint64_t done = 0; done < size; done += chunk) {
    const MutableBytes part(buffer.get(), static_cast<size_t>(std::min<uint64_t>(chunk, size - done)));
    source.read(offset + done, part);
    write(part);
  }
}

void StringSink::expect(uint64_t size) { text_.reserve(addressable(size)); }

size_t addressable(uint64_t size) {
  if (size > static_cast<uint64_t>(std::numeric_limits<std::ptrdiff_t>::max())) {
    throw Error(lathe::format("cannot hold {} in memory", format_bytes(static_cast<double>(size))),
                "that is more than this build can address in one piece", "use the native command");
  }
  return static_cast<size_t>(size);
}

}  // namespace lathe
