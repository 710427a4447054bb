#include "formats/wire_writer.h"

#include <array>
#include <bit>
#include <iterator>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

namespace lathe {
namespace {

using protozero::pbf_wire_type;

// A packed list saves a tag for each element, and spends one tag and a length.
constexpr size_t kShortestPacked = 3;

uint64_t tag(uint32_t field, pbf_wire_type type) { return protozero::tag_and_type(field, type); }

}  // namespace

size_t varint_size(uint64_t value) { return (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7; }

void WireWriter::varint(uint64_t value) { protozero::write_varint(std::back_inserter(bytes_), value); }

void WireWriter::integer(uint32_t field, int64_t value) {
  varint(tag(field, pbf_wire_type::varint));
  varint(static_cast<uint64_t>(value));
}

void WireWriter::real(uint32_t field, float value) {
  varint(tag(field, pbf_wire_type::fixed32));
  raw(text_of(std::as_bytes(std::span(&value, 1))));
}

void WireWriter::text(uint32_t field, std::string_view value) {
  varint(tag(field, pbf_wire_type::length_delimited));
  varint(value.size());
  raw(value);
}

void WireWriter::optional_text(uint32_t field, std::string_view value) {
  if (!value.empty()) text(field, value);
}

void WireWriter::integers(uint32_t field, std::span<const int64_t> values) {
  if (values.size() < kShortestPacked) {
    for (const int64_t value : values) integer(field, value);
    return;
  }
  message(field, [&] {
    for (const int64_t value : values) varint(static_cast<uint64_t>(value));
  });
}

void WireWriter::reals(uint32_t field, std::span<const float> values) {
  if (values.size() >= kShortestPacked) return text(field, text_of(std::as_bytes(values)));
  for (const float value : values) real(field, value);
}

void WireWriter::elements(const Tensor& tensor) {
  deferred_.push_back({bytes_.size(), tensor});
  deferred_size_ += tensor.stored_size();
}

// One byte is left for the length, which is enough for most messages.
WireWriter::Mark WireWriter::open(uint32_t field) {
  varint(tag(field, pbf_wire_type::length_delimited));
  bytes_.push_back(0);
  return {bytes_.size(), deferred_.size(), size()};
}

void WireWriter::close(const Mark& mark) {
  std::array<char, protozero::max_varint_length> length;
  const auto longer_by = static_cast<size_t>(protozero::write_varint(length.data(), size() - mark.size) - 1);
  bytes_[mark.position - 1] = length[0];
  if (longer_by == 0) return;
  bytes_.insert(mark.position, &length[1], longer_by);
  for (size_t i = mark.deferred_count; i < deferred_.size(); ++i) deferred_[i].position += longer_by;
}

void WireWriter::write_to(Sink& sink) const {
  sink.expect(size());
  size_t done = 0;
  const auto write_until = [&](size_t position) {
    if (position > done) sink.write(bytes_of(bytes_).subspan(done, position - done));
    done = position;
  };
  for (const Deferred& deferred : deferred_) {
    write_until(deferred.position);
    deferred.tensor.write_to(sink);
  }
  write_until(bytes_.size());
}

std::string WireWriter::to_bytes() const {
  StringSink sink;
  write_to(sink);
  return sink.take();
}

}  // namespace lathe
