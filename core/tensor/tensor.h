// A dense tensor whose elements are in memory, in a range of a file, or yet to be computed by a recipe.
//
// Copies share their elements, and only the code that allocated a tensor writes to it. In memory, each element of a
// type narrower than 8 bits has a byte of its own (sign-extended for integers); files hold them packed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "tensor/data_type.h"

namespace lathe {

using Ints = std::vector<int64_t>;

// The number of elements, or nothing if a size is negative or the product is too large to be a tensor's.
std::optional<int64_t> checked_count(std::span<const int64_t> dims);
// The same, with an `Error` in place of nothing.
int64_t element_count(std::span<const int64_t> dims);
// The number of elements in the axes from `first` on.
int64_t count_from(const Ints& dims, int64_t first);
// Bytes that `count` elements take in a file. Not for strings.
uint64_t stored_size(DataType type, int64_t count);

class Tensor;

// How to compute a tensor's elements. It runs when they are needed, usually while writing, and must not fail.
struct Recipe {
  std::function<Tensor()> compute;
  // Optional: writes the same elements piece by piece, with less memory.
  std::function<void(Sink&)> stream;
  // How many recipes run when this one does, itself included.
  int steps = 1;
};

class Tensor {
 public:
  Tensor() = default;  // No tensor.

  // The elements are to be filled in by the caller. Aligned for any SIMD width.
  static Tensor allocate(DataType type, Ints dims);
  static Tensor zeros(DataType type, Ints dims);
  // From bytes as a file holds them. The caller has checked their number.
  static Tensor from_stored(DataType type, Ints dims, Bytes stored);
  // Lazily from a range of `source`, which the caller has checked.
  static Tensor from_source(DataType type, Ints dims, SourcePtr source, uint64_t offset);
  static Tensor from_recipe(DataType type, Ints dims, Recipe recipe);
  static Tensor from_strings(Ints dims, std::vector<std::string> strings);

  template <class T>
  static Tensor of(Ints dims, const std::vector<T>& values) {
    return from_stored(data_type_of<T>(), std::move(dims), std::as_bytes(std::span(values)));
  }
  template <class T>
  static Tensor scalar(T value) {
    return from_stored(data_type_of<T>(), {}, std::as_bytes(std::span(&value, 1)));
  }
  // An int64 vector.
  static Tensor list(const Ints& values) { return of({std::ssize(values)}, values); }

  explicit operator bool() const { return storage_ != nullptr; }
  DataType dtype() const { return dtype_; }
  const Ints& dims() const { return dims_; }
  int64_t dim(int64_t axis) const { return dims_[static_cast<size_t>(axis)]; }
  int64_t rank() const { return std::ssize(dims_); }
  int64_t count() const { return count_; }
  // Bytes that the elements take in a file.
  uint64_t stored_size() const;

  bool in_memory() const;
  bool has_recipe() const { return recipe_steps() > 0; }
  int recipe_steps() const;
  // This tensor in memory. A lazy one stays lazy, so the memory is freed with the result.
  Tensor loaded() const;
  // The same elements with other dims, without reading them.
  Tensor reshaped(Ints dims) const;

  // These bring a lazy tensor into memory for good: for weights, call them on `loaded()`. Not thread-safe until then.
  Bytes bytes() const;
  MutableBytes mutable_bytes();
  template <class T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(elements(sizeof(T))), static_cast<size_t>(count_)};
  }
  template <class T>
  std::span<T> mutable_values() {
    return {reinterpret_cast<T*>(elements(sizeof(T))), static_cast<size_t>(count_)};
  }
  std::span<const std::string> strings() const;
  std::span<std::string> mutable_strings();

  // Writes `stored_size()` bytes, little-endian and packed, without keeping them. Not for strings.
  void write_to(Sink& sink) const;
  // Reads part of what `write_to` writes. Cheap, unless there is a recipe or a packed type in memory.
  void read_stored(uint64_t offset, MutableBytes out) const;

  bool shares_elements_with(const Tensor& other) const { return storage_ == other.storage_; }

 private:
  struct Storage;

  Tensor(DataType type, Ints dims);
  std::byte* elements(size_t expected_size) const;

  std::shared_ptr<Storage> storage_;
  Ints dims_;
  int64_t count_ = 0;
  DataType dtype_ = DataType::Undefined;
};

// Whether type, dims and bits agree, so 0 differs from -0 and a NaN equals itself. Stops at the first difference.
bool same_bits(const Tensor& a, const Tensor& b);
// Equal for tensors with the same bits. Reads only a sample of the elements of a large tensor.
uint64_t sample_hash(const Tensor& tensor);

// Such as `float[2,3]`.
std::string to_string(const Tensor& tensor);

}  // namespace lathe
