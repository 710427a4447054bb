#include "formats/wire_reader.h"

#include <algorithm>
#include <cstring>
#include <protozero/varint.hpp>

#include "support/error.h"

namespace lathe {
namespace {

constexpr size_t kSmallestRead = size_t{1} << 12;
constexpr size_t kLargestRead = size_t{1} << 17;
constexpr uint64_t kLargestTag = 0xFFFFFFFF;
constexpr const char* kRemedy = "download or export it again";

}  // namespace

// Reads grow while they follow each other, and start small again after a weight has been skipped.
void ReadWindow::fill(uint64_t offset, size_t size) {
  const bool follows = offset >= start_ && offset <= start_ + size_ + kSmallestRead;
  const size_t ahead = follows ? std::clamp(size_, kSmallestRead, kLargestRead / 2) * 2 : kSmallestRead;
  const auto wanted = static_cast<size_t>(std::min<uint64_t>(std::max(size, ahead), source_size_ - offset));
  LATHE_ASSERT(size <= wanted);
  if (buffer_.size() < wanted) buffer_.resize(wanted);
  size_ = 0;
  source_->read(offset, std::as_writable_bytes(std::span(buffer_.data(), wanted)));
  start_ = offset;
  size_ = wanted;
}

uint64_t WireReader::varint(uint64_t& position, uint64_t end) const {
  const std::string_view bytes =
      window_->view(position, static_cast<size_t>(std::min<uint64_t>(protozero::max_varint_length, end - position)));
  const char* cursor = bytes.data();
  try {
    const uint64_t value = protozero::decode_varint(&cursor, cursor + bytes.size());
    position += static_cast<uint64_t>(cursor - bytes.data());
    return value;
  } catch (const protozero::end_of_buffer_exception&) {
    throw_overrun(1);
  } catch (const protozero::varint_too_long_exception&) {
    throw_damaged("has a number that is too long");
  }
}

bool WireReader::next() {
  if (position_ == end_) return false;
  start_ = position_;
  const uint64_t tag = varint(position_, end_);
  number_ = static_cast<uint32_t>(tag >> 3);
  type_ = tag & 7;
  if (number_ == 0 || tag > kLargestTag) throw_damaged("has no valid number");
  uint64_t size = 0;
  switch (type_) {
    case kVarint: integer_ = varint(position_, end_); break;
    case kFixed64: size = 8; break;
    case kFixed32: size = 4; break;
    case kLength: size = varint(position_, end_); break;
    default: throw_damaged("has no valid encoding");
  }
  if (size > end_ - position_) throw_overrun(size - (end_ - position_));
  payload_ = position_;
  position_ += size;
  return true;
}

int64_t WireReader::integer() const {
  require(kVarint);
  return static_cast<int64_t>(integer_);
}

float WireReader::real() const {
  require(kFixed32);
  float value = 0;
  std::memcpy(&value, window_->view(payload_, sizeof value).data(), sizeof value);
  return value;
}

std::string_view WireReader::view() const {
  require(kLength);
  return window_->view(payload_, addressable(size()));
}

WireReader WireReader::message() const {
  require(kLength);
  WireReader inner = *this;
  inner.position_ = payload_;
  inner.end_ = position_;
  inner.is_outermost_ = false;
  return inner;
}

template <class Visit>
void WireReader::each_integer(const Visit& visit) const {
  if (type_ == kVarint) return visit(integer_);
  for (WireReader packed = message(); packed.position_ < packed.end_;) {
    visit(packed.varint(packed.position_, packed.end_));
  }
}

void WireReader::integers(std::vector<int64_t>& out) const {
  each_integer([&](uint64_t value) { out.push_back(static_cast<int64_t>(value)); });
}

void WireReader::truncated_integers(size_t width, std::string& out) const {
  each_integer([&](uint64_t value) { out.append(reinterpret_cast<const char*>(&value), width); });
}

void WireReader::fixed_numbers(size_t width, std::string& out) const {
  if (type_ != kLength) require(width == 4 ? kFixed32 : kFixed64);
  if (size() % width != 0) throw_damaged("ends in the middle of a number");
  out.append(window_->view(payload_, addressable(size())));
}

void WireReader::reals(std::vector<float>& out) const {
  std::string bytes;
  fixed_numbers(sizeof(float), bytes);
  const size_t count = bytes.size() / sizeof(float);
  out.resize(out.size() + count);
  std::ranges::copy(bytes_of(bytes), std::as_writable_bytes(std::span(out).last(count)).begin());
}

void WireReader::copy_to(std::string& out) const { out.append(window_->view(start_, addressable(position_ - start_))); }

void WireReader::require(WireType type) const {
  if (type_ != type) throw_damaged("has the wrong encoding");
}

void WireReader::throw_overrun(uint64_t missing) const {
  if (!is_outermost_) throw_damaged("runs past the end of its message");
  throw Error("the file is truncated",
              lathe::format("it ends after {}, at least {} too soon", format_bytes(static_cast<double>(end_)),
                            format_bytes(static_cast<double>(missing))),
              kRemedy);
}

void WireReader::throw_damaged(std::string_view what) const {
  throw Error("the file is damaged, or in another format", lathe::format("the field at byte {} {}", start_, what),
              kRemedy);
}

}  // namespace lathe
