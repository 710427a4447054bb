// What is known about a value before the model runs: its kind, element type, shape and perhaps its contents.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "abstract/dim.h"
#include "tensor/datum.h"
#include "tensor/tensor.h"

namespace lathe {

// Nothing stands for an unknown rank.
using Shape = std::optional<Dims>;

inline constexpr int64_t kMaxRank = 64;
// Contents are followed symbolically up to this many elements.
inline constexpr int64_t kMaxElements = 128;

enum class ValueKind : uint8_t { Unknown, Tensor, SparseTensor, Sequence, Optional, Map };

struct Abstract {
  static Abstract tensor(DataType dtype, Shape shape = std::nullopt);
  static Abstract of(const Tensor& constant);
  // Knows the contents of tensors. `None` gives an optional that is known to be empty.
  static Abstract of(const Datum& datum);
  // A tensor of `dims` with these contents; see `set_elements`.
  static Abstract of(DataType dtype, const Ints& dims, Dims elements);
  static Abstract sequence(Abstract element, Dim length = {});
  // A sequence whose elements are known one by one.
  static Abstract sequence_of(std::vector<Abstract> items);
  // `length` is 1 if it is known to hold something, and 0 if it is known not to.
  static Abstract optional(Abstract element, Dim length = {});
  static Abstract map(DataType key, Abstract value);

  bool is_tensor() const { return kind == ValueKind::Tensor; }
  std::optional<int64_t> rank() const { return shape ? std::optional<int64_t>(std::ssize(*shape)) : std::nullopt; }
  // A negative axis counts from the back. Unknown if the rank is; an `Error` if there is no such axis.
  Dim dim(int64_t axis) const;
  // The number of elements.
  Dim count() const { return shape ? product(*shape) : Dim(); }
  // The shape, if it is all numbers.
  std::optional<Ints> static_shape() const;

  // The contents in row-major order, some perhaps unknown. Nothing unless the shape is static and small.
  std::optional<Dims> elements() const;
  // The contents, if they are constant and the type is an integer or bool.
  std::optional<Ints> integers() const;
  // The value of a constant with one element.
  std::optional<double> number() const;
  // Each element is an exact integer, whatever the type. Those that the type might not hold become unknown, and if
  // all are numbers, this becomes a constant. The shape must be static and agree.
  void set_elements(Dims elements);

  // What a sequence, an optional or a map holds. Unknown for other kinds.
  const Abstract& element() const;

  ValueKind kind = ValueKind::Unknown;
  DataType dtype = DataType::Undefined;  // For a map, of the keys.
  Shape shape;
  Tensor constant;
  std::shared_ptr<const Dims> symbolic;  // Contents that are not constant.

  std::shared_ptr<const Abstract> inner;  // True of every element.
  Dim length;
  std::shared_ptr<const std::vector<Abstract>> items;  // The elements of a short sequence.
};

// What is true of a value that is either `a` or `b`.
Abstract join(const Abstract& a, const Abstract& b);
// Forgets contents, and keeps types and shapes.
Abstract broaden(Abstract value);
// Given two truths about one value, the better of each part. Where neither is better, that of `known`.
Abstract refine(const Abstract& known, const Abstract& more);
// Whether `a` and `b` state the same facts. Here unknown is the same as unknown.
bool same_facts(const Abstract& a, const Abstract& b);
// `value` with `change` applied to each dimension, length and symbolic element.
Abstract map_dims(Abstract value, const std::function<Dim(const Dim&)>& change);

// Whether both ranks are known and every dimension is provably equal.
inline bool same_shape(const Shape& a, const Shape& b) { return a && b && *a == *b; }
// Of two expressions for one size, the more telling: a number, else one without opaque symbols, else `a`.
const Dim& better(const Dim& a, const Dim& b);
// NumPy's broadcasting. Throws an `Error` if the shapes certainly conflict.
Shape broadcast(const Shape& a, const Shape& b);

inline Dims to_dims(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }
// The numbers, if all are constant.
std::optional<Ints> to_constants(std::span<const Dim> dims);

// Such as `float[batch,3]`, `seq(int64[?])` or `?`.
std::string to_string(const Abstract& value);

}  // namespace lathe
