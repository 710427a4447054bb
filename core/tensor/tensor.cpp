#include "tensor/tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "support/error.h"
#include "support/hash.h"

namespace lathe {

static_assert(std::endian::native == std::endian::little, "elements are copied to and from files as they are");

struct Tensor::Storage {
  std::shared_ptr<std::byte> data;
  std::vector<std::string> strings;
  SourcePtr source;
  uint64_t offset = 0;
  Recipe recipe;
};

namespace {

// Leaves room to multiply by any element's bits.
constexpr int64_t kMaxCount = int64_t{1} << 55;

std::shared_ptr<std::byte> allocate_bytes(size_t size) {
  constexpr size_t kAlignment = 64;
  const size_t slack = size < kAlignment ? 0 : kAlignment;
  struct alignas(16) Block {
    std::array<std::byte, 16> bytes;
  };
  const auto blocks = std::make_shared_for_overwrite<Block[]>((size + slack) / sizeof(Block) + 1);
  void* start = blocks.get();
  size_t space = size + slack;
  if (slack != 0) std::align(kAlignment, size, start, space);
  return {blocks, static_cast<std::byte*>(start)};
}

bool is_packed(DataType type) { return bit_width(type).value_or(8) < 8; }

// Packed elements form a bit stream, least significant bit first. A 6-bit element may span two bytes.
void unpack(DataType type, Bytes packed, MutableBytes out) {
  const unsigned bits = *bit_width(type);
  const unsigned sign = is_signed_integer(type) ? 1U << (bits - 1) : 0;
  auto next = packed.begin();
  unsigned buffer = 0, buffered_bits = 0;
  for (std::byte& element : out) {
    if (buffered_bits < bits) {
      buffer |= static_cast<unsigned>(*next++) << buffered_bits;
      buffered_bits += 8;
    }
    element = static_cast<std::byte>(((buffer & ((1U << bits) - 1)) ^ sign) - sign);
    buffer >>= bits;
    buffered_bits -= bits;
  }
}

std::vector<std::byte> pack(const Tensor& tensor) {
  const unsigned bits = *bit_width(tensor.dtype());
  std::vector<std::byte> packed(addressable(tensor.stored_size()));
  auto next = packed.begin();
  unsigned buffer = 0, buffered_bits = 0;
  for (const std::byte element : tensor.bytes()) {
    buffer |= (static_cast<unsigned>(element) & ((1U << bits) - 1)) << buffered_bits;
    buffered_bits += bits;
    if (buffered_bits >= 8) {
      *next++ = static_cast<std::byte>(buffer);
      buffer >>= 8;
      buffered_bits -= 8;
    }
  }
  if (buffered_bits > 0) *next = static_cast<std::byte>(buffer);
  return packed;
}

}  // namespace

std::optional<int64_t> checked_count(std::span<const int64_t> dims) {
  // Sizes beside a zero are bounded too, so that strides cannot overflow.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : dims) {
    empty = empty || dim == 0;
    if (dim < 0 || (dim > 0 && __builtin_mul_overflow(count, dim, &count)) || count > kMaxCount) return std::nullopt;
  }
  return empty ? 0 : count;
}

int64_t element_count(std::span<const int64_t> dims) {
  const auto count = checked_count(dims);
  if (!count) fail("no tensor can have the shape {}", dims);
  return *count;
}

int64_t count_from(const Ints& dims, int64_t first) {
  return element_count(std::span(dims).subspan(static_cast<size_t>(first)));
}

uint64_t stored_size(DataType type, int64_t count) { return (static_cast<uint64_t>(count) * *bit_width(type) + 7) / 8; }

Tensor::Tensor(DataType type, Ints dims)
    : storage_(std::make_shared<Storage>()), dims_(std::move(dims)), count_(element_count(dims_)), dtype_(type) {
  LATHE_ASSERT(type != DataType::Undefined);
}

Tensor Tensor::allocate(DataType type, Ints dims) {
  Tensor tensor(type, std::move(dims));
  const auto count = static_cast<uint64_t>(tensor.count_);
  if (type == DataType::String) {
    tensor.storage_->strings.resize(addressable(count * sizeof(std::string)) / sizeof(std::string));
  } else {
    tensor.storage_->data = allocate_bytes(addressable(count * element_size(type)));
  }
  return tensor;
}

Tensor Tensor::zeros(DataType type, Ints dims) {
  Tensor tensor = allocate(type, std::move(dims));
  if (type != DataType::String) std::ranges::fill(tensor.mutable_bytes(), std::byte{0});
  return tensor;
}

Tensor Tensor::from_stored(DataType type, Ints dims, Bytes stored) {
  Tensor tensor = allocate(type, std::move(dims));
  LATHE_ASSERT(stored.size() == tensor.stored_size());
  if (is_packed(type)) {
    unpack(type, stored, tensor.mutable_bytes());
  } else {
    std::ranges::copy(stored, tensor.mutable_bytes().begin());
  }
  return tensor;
}

Tensor Tensor::from_source(DataType type, Ints dims, SourcePtr source, uint64_t offset) {
  Tensor tensor(type, std::move(dims));
  tensor.storage_->source = std::move(source);
  tensor.storage_->offset = offset;
  return tensor;
}

Tensor Tensor::from_recipe(DataType type, Ints dims, Recipe recipe) {
  LATHE_ASSERT(type != DataType::String);
  Tensor tensor(type, std::move(dims));
  tensor.storage_->recipe = std::move(recipe);
  return tensor;
}

Tensor Tensor::from_strings(Ints dims, std::vector<std::string> strings) {
  Tensor tensor(DataType::String, std::move(dims));
  LATHE_ASSERT(std::ssize(strings) == tensor.count_);
  tensor.storage_->strings = std::move(strings);
  return tensor;
}

uint64_t Tensor::stored_size() const {
  if (dtype_ != DataType::String) return lathe::stored_size(dtype_, count_);
  uint64_t size = 0;
  for (const std::string& text : strings()) size += text.size() + 2;
  return size;
}

bool Tensor::in_memory() const { return storage_->data || dtype_ == DataType::String; }
int Tensor::recipe_steps() const { return storage_->recipe.compute ? storage_->recipe.steps : 0; }

Tensor Tensor::loaded() const {
  if (in_memory()) return *this;
  if (has_recipe()) {
    const Tensor result = storage_->recipe.compute().loaded().reshaped(dims_);
    LATHE_ASSERT(result.dtype_ == dtype_);
    return result;
  }
  Tensor result = allocate(dtype_, dims_);
  if (is_packed(dtype_)) {
    std::vector<std::byte> packed(addressable(stored_size()));
    read_stored(0, packed);
    unpack(dtype_, packed, result.mutable_bytes());
  } else {
    read_stored(0, result.mutable_bytes());
  }
  return result;
}

Tensor Tensor::reshaped(Ints dims) const {
  LATHE_ASSERT(element_count(dims) == count_);
  Tensor result;
  result.storage_ = storage_;
  result.dims_ = std::move(dims);
  result.count_ = count_;
  result.dtype_ = dtype_;
  return result;
}

std::byte* Tensor::elements(size_t expected_size) const {
  LATHE_ASSERT(storage_ && expected_size == element_size(dtype_));
  if (!storage_->data) *storage_ = {.data = loaded().storage_->data};
  return storage_->data.get();
}

Bytes Tensor::bytes() const {
  const size_t size = element_size(dtype_);
  return {elements(size), static_cast<size_t>(count_) * size};
}

MutableBytes Tensor::mutable_bytes() { return {elements(element_size(dtype_)), bytes().size()}; }

std::span<const std::string> Tensor::strings() const { return storage_->strings; }
std::span<std::string> Tensor::mutable_strings() { return storage_->strings; }

void Tensor::write_to(Sink& sink) const {
  if (storage_->source) {
    sink.copy(*storage_->source, storage_->offset, stored_size());
  } else if (storage_->recipe.stream) {
    storage_->recipe.stream(sink);
  } else if (has_recipe()) {
    storage_->recipe.compute().write_to(sink);
  } else if (is_packed(dtype_)) {
    sink.write(pack(*this));
  } else {
    sink.write(bytes());
  }
}

void Tensor::read_stored(uint64_t offset, MutableBytes out) const {
  if (storage_->source) {
    storage_->source->read(storage_->offset + offset, out);
    return;
  }
  const Tensor whole = loaded();
  const std::vector<std::byte> packed = is_packed(dtype_) ? pack(whole) : std::vector<std::byte>();
  const Bytes stored = is_packed(dtype_) ? Bytes(packed) : whole.bytes();
  std::ranges::copy(stored.subspan(static_cast<size_t>(offset), out.size()), out.begin());
}

bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.dims() != b.dims()) return false;
  if (a.shares_elements_with(b)) return true;
  if (a.dtype() == DataType::String) return std::ranges::equal(a.strings(), b.strings());
  const auto is_slow_in_parts = [](const Tensor& t) {
    return t.has_recipe() || (t.in_memory() && is_packed(t.dtype()));
  };
  if (is_slow_in_parts(a) || is_slow_in_parts(b) || (a.in_memory() && b.in_memory())) {
    return text_of(a.loaded().bytes()) == text_of(b.loaded().bytes());
  }
  std::vector<std::byte> left;
  std::vector<std::byte> right;
  uint64_t chunk = 4096;
  for (uint64_t done = 0; done < a.stored_size(); done += left.size(), chunk = 1 << 20) {
    left.resize(static_cast<size_t>(std::min(chunk, a.stored_size() - done)));
    right.resize(left.size());
    a.read_stored(done, left);
    b.read_stored(done, right);
    if (text_of(left) != text_of(right)) return false;
  }
  return true;
}

uint64_t sample_hash(const Tensor& tensor) {
  uint64_t hash = mix(static_cast<uint64_t>(tensor.dtype()), hash_bytes(std::as_bytes(std::span(tensor.dims()))));
  if (tensor.dtype() == DataType::String) {
    for (const std::string& text : tensor.strings()) hash = mix(hash, hash_bytes(bytes_of(text)));
    return hash;
  }
  // From the middle: tables and masks often begin with zeros.
  std::array<std::byte, 512> buffer;
  const auto sample =
      std::span(buffer).first(static_cast<size_t>(std::min<uint64_t>(buffer.size(), tensor.stored_size())));
  tensor.read_stored((tensor.stored_size() - sample.size()) / 2, sample);
  return mix(hash, hash_bytes(sample));
}

std::string to_string(const Tensor& tensor) { return lathe::format("{}{}", tensor.dtype(), tensor.dims()); }

}  // namespace lathe
