#include "formats/tflite/flat_file.h"

#include <flatbuffers/table.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/error.h"

namespace lathe::tflite {
namespace {

using flatbuffers::soffset_t, flatbuffers::uoffset_t, flatbuffers::voffset_t;

constexpr uint64_t kPageSize = 1 << 13;
constexpr size_t kPageCount = 64;
// Reading a sound file takes each of its bytes a few times at most.
constexpr uint64_t kReadsPerByte = 16, kSpareBytes = 1 << 20;

// A vtable has its own size and the table's, then the place of each field. We read no table past its 14th field.
constexpr size_t kFirstField = 2, kVtableEntries = 16;
constexpr size_t kVtableSize = kVtableEntries * sizeof(voffset_t);
constexpr size_t kWidestScalar = 8;

template <class T>
T read_scalar(FlatFile& file, uint64_t position) {
  T value;
  file.read(position, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

voffset_t entry_of(int field) { return static_cast<voffset_t>((kFirstField + field) * sizeof(voffset_t)); }

// The copy is aligned as the table is in the file.
size_t start_of_copy(uint64_t position) { return kVtableSize + position % kWidestScalar; }

const flatbuffers::Table& table_in(const std::vector<uint8_t>& copy, uint64_t position) {
  return *reinterpret_cast<const flatbuffers::Table*>(copy.data() + start_of_copy(position));
}

void require_sound(bool is_sound, uint64_t position) {
  if (!is_sound) throw_damaged(lathe::format("the table at byte {} is malformed", position));
}

}  // namespace

void throw_damaged(std::string cause) {
  throw Error("the TFLite file is damaged", std::move(cause), "download or export it again");
}

FlatFile::FlatFile(SourcePtr source)
    : source_(std::move(source)), pages_(kPageCount), bytes_left_(source_->size() * kReadsPerByte + kSpareBytes) {}

Range FlatFile::range(uint64_t offset, uint64_t size) const {
  if (offset > source_->size() || size > source_->size() - offset) {
    throw_damaged(lathe::format("it refers to {} bytes at byte {}, but has only {}, so it may be truncated", size,
                                offset, source_->size()));
  }
  return {offset, size};
}

void FlatFile::read(uint64_t offset, MutableBytes out) {
  range(offset, out.size());
  if (out.size() > bytes_left_) throw_damaged("its tables refer to the same parts over and over");
  bytes_left_ -= out.size();
  while (!out.empty()) {
    Page& page = pages_[offset / kPageSize % kPageCount];
    const uint64_t start = offset - offset % kPageSize;
    if (page.bytes.empty() || page.offset != start) {
      page.offset = start;
      page.bytes.resize(static_cast<size_t>(std::min(kPageSize, source_->size() - start)));
      source_->read(start, page.bytes);
    }
    const Bytes rest = Bytes(page.bytes).subspan(static_cast<size_t>(offset - start));
    const size_t size = std::min(rest.size(), out.size());
    std::memcpy(out.data(), rest.data(), size);
    out = out.subspan(size);
    offset += size;
  }
}

std::string FlatFile::read(Range range) {
  std::string bytes(addressable(range.size), '\0');
  read(range.offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

uint64_t FlatFile::follow(uint64_t position) {
  const auto distance = read_scalar<uoffset_t>(*this, position);
  if (distance == 0) throw_damaged(lathe::format("the offset at byte {} leads nowhere", position));
  return position + distance;
}

FlatTable::FlatTable(FlatFile& file, uint64_t position) : file_(&file), position_(position) {
  const int64_t vtable_position = static_cast<int64_t>(position) - read_scalar<soffset_t>(file, position);
  require_sound(vtable_position >= 0, position);
  std::array<voffset_t, kVtableEntries> vtable{};
  const auto size = std::min<voffset_t>(read_scalar<voffset_t>(file, vtable_position), kVtableSize);
  file.read(vtable_position, std::as_writable_bytes(std::span(vtable)).first(size));
  vtable[0] = size;

  const uint64_t reach = *std::max_element(vtable.begin() + kFirstField, vtable.end()) + kWidestScalar;
  const auto start = static_cast<soffset_t>(start_of_copy(position));
  copy_.resize(start + static_cast<size_t>(std::min(reach, file.source()->size() - position)));
  std::memcpy(copy_.data(), vtable.data(), kVtableSize);
  file.read(position, std::as_writable_bytes(std::span(copy_).subspan(start)));
  std::memcpy(&copy_[start], &start, sizeof(start));

  flatbuffers::Verifier verifier(copy_.data(), copy_.size());
  require_sound(table_in(copy_, position_).VerifyTableStart(verifier), position_);
}

template <class T>
T FlatTable::scalar(int field, T fallback) const {
  if (!file_) return fallback;
  const flatbuffers::Table& table = table_in(copy_, position_);
  const flatbuffers::Verifier verifier(copy_.data(), copy_.size());
  require_sound(table.VerifyField<T>(verifier, entry_of(field), sizeof(T)), position_);
  return table.GetField<T>(entry_of(field), fallback);
}

template uint8_t FlatTable::scalar(int, uint8_t) const;
template int32_t FlatTable::scalar(int, int32_t) const;
template uint64_t FlatTable::scalar(int, uint64_t) const;
template float FlatTable::scalar(int, float) const;

uint64_t FlatTable::target(int field) const {
  if (integer(field) == 0) return 0;
  return file_->follow(position_ + table_in(copy_, position_).GetOptionalFieldOffset(entry_of(field)));
}

Range FlatTable::vector(int field, size_t element_size) const {
  const uint64_t position = target(field);
  if (position == 0) return {};
  return file_->range(position + sizeof(uoffset_t), uint64_t{read_scalar<uoffset_t>(*file_, position)} * element_size);
}

std::string FlatTable::text(int field) const { return file_ ? file_->read(vector(field, 1)) : ""; }

std::vector<int64_t> FlatTable::integers(int field) const {
  const std::vector<int32_t> elements = scalars<int32_t>(field);
  return {elements.begin(), elements.end()};
}

FlatTable FlatTable::table(int field) const {
  const uint64_t position = target(field);
  return position == 0 ? FlatTable() : FlatTable(*file_, position);
}

FlatTable FlatTable::element(int field, int64_t index, std::string_view what) const {
  const Range offsets = vector(field, sizeof(uoffset_t));
  if (index < 0 || std::cmp_greater_equal(index, offsets.size / sizeof(uoffset_t))) {
    throw_damaged(lathe::format("it refers to {} {}, but has only {}", what, index, count(field)));
  }
  return {*file_, file_->follow(offsets.offset + index * sizeof(uoffset_t))};
}

}  // namespace lathe::tflite
