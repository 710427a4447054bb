#include "kernels/elementwise.h"

#include <algorithm>
#include <cmath>

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr int64_t kChunkLength = 4096;

}  // namespace

Tensor map_chunks(std::vector<Tensor> inputs, DataType type, const Ints& dims,
                  const std::function<Tensor(Chunks)>& compute) {
  Tensor result = Tensor::allocate(type, dims);
  for (Tensor& input : inputs) {
    if (input.count() != 1 && input.count() != result.count()) input = broadcast_to(input, dims);
  }
  std::vector<Tensor> chunks(inputs.size());
  for (int64_t start = 0; start < result.count(); start += kChunkLength) {
    const int64_t length = std::min(kChunkLength, result.count() - start);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].count() != 1) {
        chunks[i] = read_strided(inputs[i], {start, {1}}, {length});
      } else if (chunks[i].count() != length) {
        chunks[i] = read_strided(inputs[i], {0, {0}}, {length});
      }
    }
    copy_elements(compute(chunks), 0, result, start, length);
  }
  return result;
}

Tensor map_reals(const Tensor& x, DataType type, RealFunction function) {
  return map_chunks({x}, type, x.dims(), [&](Chunks chunks) {
    std::vector<double> values = to_doubles(chunks[0]);
    for (double& value : values) value = function(value);
    return from_doubles(type, chunks[0].dims(), values);
  });
}

Tensor map_integers(const Tensor& x, IntegerFunction function) {
  return map_chunks({x}, x.dtype(), x.dims(), [&](Chunks chunks) {
    Ints values = to_integers(chunks[0]);
    for (int64_t& value : values) value = function(value);
    return from_integers(x.dtype(), chunks[0].dims(), values);
  });
}

Tensor combine(const Tensor& a, const Tensor& b, DataType type, const Ints& dims, const BinaryFunction& function) {
  return map_chunks({a, b}, type, dims, [&](Chunks chunks) {
    if (is_float(a.dtype()) || is_float(b.dtype())) {
      LATHE_ASSERT(function.reals);
      std::vector<double> values = to_doubles(chunks[0]);
      std::ranges::transform(values, to_doubles(chunks[1]), values.begin(), function.reals);
      return from_doubles(type, chunks[0].dims(), values);
    }
    Ints values = to_integers(chunks[0]);
    const Ints others = to_integers(chunks[1]);
    for (size_t i = 0; i < values.size(); ++i) values[i] = combine_integers(function, a.dtype(), values[i], others[i]);
    return from_integers(type, chunks[0].dims(), values);
  });
}

double smaller_real(double a, double b) { return b < a || std::isnan(b) ? b : a; }
double larger_real(double a, double b) { return b > a || std::isnan(b) ? b : a; }

constexpr auto kAdd = [](auto a, auto b) { return a + b; };
constexpr auto kMultiply = [](auto a, auto b) { return a * b; };
constexpr auto kSmaller = [](auto a, auto b) { return b < a ? b : a; };
constexpr auto kLarger = [](auto a, auto b) { return b > a ? b : a; };

constexpr BinaryFunction kAddition{.reals = kAdd, .bits = kAdd};
constexpr BinaryFunction kMultiplication{.reals = kMultiply, .bits = kMultiply};
constexpr BinaryFunction kMinimum{smaller_real, kSmaller, kSmaller};
constexpr BinaryFunction kMaximum{larger_real, kLarger, kLarger};

}  // namespace lathe
