// Applying a function to each element of broadcast tensors.
//
// The elements are widened a chunk at a time, so the wide copies stay in the cache however large the tensors are.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace lathe {

using Chunks = std::span<const Tensor>;

// A tensor of `type` and `dims`, which are the broadcast of the inputs' dims. `compute` is given a vector of equal
// length from each input, and returns as many elements of `type`.
Tensor map_chunks(std::vector<Tensor> inputs, DataType type, const Ints& dims,
                  const std::function<Tensor(Chunks)>& compute);

using RealFunction = double (*)(double);
using IntegerFunction = int64_t (*)(int64_t);

Tensor map_reals(const Tensor& x, DataType type, RealFunction function);
Tensor map_integers(const Tensor& x, IntegerFunction function);

// One operation for each way of widening. Booleans count as integers.
struct BinaryFunction {
  // Used if either operand is a float.
  double (*reals)(double, double) = nullptr;
  // Null if `bits` serves.
  int64_t (*integers)(int64_t, int64_t) = nullptr;
  // For uint64, and for operations that wrap and so do not care about signs. Null if `integers` serves.
  uint64_t (*bits)(uint64_t, uint64_t) = nullptr;
};

Tensor combine(const Tensor& a, const Tensor& b, DataType type, const Ints& dims, const BinaryFunction& function);

// These give NaN if either is NaN.
double smaller_real(double a, double b);
double larger_real(double a, double b);

// Operations that several ops share.
extern const BinaryFunction kAddition;
extern const BinaryFunction kMultiplication;
extern const BinaryFunction kMinimum;
extern const BinaryFunction kMaximum;

// The integer form of `function` for operands of `type`.
inline int64_t combine_integers(const BinaryFunction& function, DataType type, int64_t a, int64_t b) {
  if (function.integers && (type != DataType::Uint64 || !function.bits)) return function.integers(a, b);
  return static_cast<int64_t>(function.bits(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
}

}  // namespace lathe
