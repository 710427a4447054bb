#include "tensor/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "support/error.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

// Calls `visit` with a value of the C++ type that holds an integer, a float or a double in memory.
template <class Visit>
void with_native_type(DataType type, Visit visit) {
  switch (type) {
    case DataType::Float: return visit(float{});
    case DataType::Double: return visit(double{});
    case DataType::Int64: return visit(int64_t{});
    case DataType::Uint64: return visit(uint64_t{});
    case DataType::Int32: return visit(int32_t{});
    case DataType::Uint32: return visit(uint32_t{});
    case DataType::Int16: return visit(int16_t{});
    case DataType::Uint16: return visit(uint16_t{});
    case DataType::Int8:
    case DataType::Int4:
    case DataType::Int2: return visit(int8_t{});
    case DataType::Uint8:
    case DataType::Uint4:
    case DataType::Uint2:
    case DataType::Bool: return visit(uint8_t{});
    default: fail("{} is not a type of real numbers", type);
  }
}

bool is_small_float(DataType type) { return is_float(type) && element_size(type) <= 2; }

int64_t truncate(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::max(value, -0x1p63));
}

// The loops stay apart, so that WebAssembly compiles only those of the types that occur.
template <class Out, class In, class Convert>
[[gnu::noinline]] Tensor converted(DataType type, Ints dims, std::span<const In> values, Convert convert) {
  Tensor tensor = Tensor::allocate(type, std::move(dims));
  LATHE_ASSERT(tensor.count() == std::ssize(values));
  std::ranges::transform(values, tensor.mutable_values<Out>().begin(),
                         [&](In value) { return static_cast<Out>(convert(value)); });
  return tensor;
}

template <class Wide, class T>
[[gnu::noinline]] std::vector<Wide> widened(std::span<const T> values) {
  return std::vector<Wide>(values.begin(), values.end());
}

template <class Wide>
std::vector<Wide> widened(const Tensor& tensor) {
  std::vector<Wide> wide;
  with_native_type(tensor.dtype(), [&]<class T>(T) { wide = widened<Wide>(tensor.values<T>()); });
  return wide;
}

// These two give the bits that `encode_float` does. Whole models pass through them, so they are written to vectorize.
uint32_t float16_bits(uint32_t bits) {
  const uint32_t size = bits & 0x7FFFFFFFU;
  const uint32_t normal = (size - 0x38000000U + 0xFFFU + (size >> 13 & 1)) >> 13;
  // The last bit of 0.5 is worth the smallest float16, so the addition does the rounding.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3F000000U;
  const uint32_t rounded = size < 0x38800000U ? subnormal : std::min(normal, 0x7C00U);
  return size > 0x7F800000U ? 0x7E00U : (bits >> 16 & 0x8000U) | rounded;
}

uint32_t bfloat16_bits(uint32_t bits) {
  return (bits & 0x7FFFFFFFU) > 0x7F800000U ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16;
}

Tensor halved(const Tensor& floats, DataType type) {
  const auto bits = floats.values<uint32_t>();
  if (type == DataType::Float16)
    return converted<uint16_t>(type, floats.dims(), bits, [](uint32_t x) { return float16_bits(x); });
  return converted<uint16_t>(type, floats.dims(), bits, [](uint32_t x) { return bfloat16_bits(x); });
}

}  // namespace

std::vector<double> to_doubles(const Tensor& tensor) {
  const Tensor source = tensor.loaded();
  if (!is_small_float(source.dtype())) return widened<double>(source);
  std::vector<double> values(static_cast<size_t>(source.count()));
  const auto decode = [&format = float_format(source.dtype())](uint16_t bits) { return decode_float(format, bits); };
  if (element_size(source.dtype()) == 2) {
    std::ranges::transform(source.values<uint16_t>(), values.begin(), decode);
  } else {
    std::ranges::transform(source.values<uint8_t>(), values.begin(), decode);
  }
  return values;
}

Ints to_integers(const Tensor& tensor) {
  if (!is_float(tensor.dtype())) return widened<int64_t>(tensor.loaded());
  Ints values(static_cast<size_t>(tensor.count()));
  std::ranges::transform(to_doubles(tensor), values.begin(), truncate);
  return values;
}

Tensor from_doubles(DataType type, Ints dims, std::span<const double> values, bool saturate) {
  const auto one_nan = [](double x) { return std::isnan(x) ? std::numeric_limits<double>::quiet_NaN() : x; };
  if (type == DataType::Float) return converted<float>(type, std::move(dims), values, one_nan);
  if (type == DataType::Double) return converted<double>(type, std::move(dims), values, one_nan);
  if (type == DataType::Bool) return converted<uint8_t>(type, std::move(dims), values, [](double x) { return x != 0; });
  if (is_small_float(type)) {
    const bool is_byte = element_size(type) == 1;
    const auto encode = [&, &format = float_format(type)](double x) {
      return encode_float(format, x, saturate && is_byte);
    };
    return is_byte ? converted<uint8_t>(type, std::move(dims), values, encode)
                   : converted<uint16_t>(type, std::move(dims), values, encode);
  }
  Ints integers(values.size());
  std::ranges::transform(values, integers.begin(), [type](double x) {
    return truncate(type == DataType::Uint64 && x >= 0x1p63 ? std::min(x - 0x1p64, -1.0) : x);
  });
  return from_integers(type, std::move(dims), integers);
}

Tensor from_integers(DataType type, Ints dims, std::span<const int64_t> values) {
  if (is_small_float(type) || type == DataType::Bool) {
    return from_doubles(type, std::move(dims), std::vector<double>(values.begin(), values.end()));
  }
  Tensor tensor;
  with_native_type(type, [&]<class T>(T) {
    const int spare = is_float(type) ? 0 : 64 - *bit_width(type);
    tensor = converted<T>(type, std::move(dims), values, [spare](int64_t x) {
      const uint64_t top = static_cast<uint64_t>(x) << spare;
      return std::is_signed_v<T> ? static_cast<int64_t>(top) >> spare : static_cast<int64_t>(top >> spare);
    });
  });
  return tensor;
}

Tensor cast(const Tensor& tensor, DataType type, bool saturate) {
  if (tensor.dtype() == type) return tensor;
  if (tensor.dtype() == DataType::Float && is_float(type) && bit_width(type) == 16)
    return halved(tensor.loaded(), type);
  const bool from_signed_range = !is_float(tensor.dtype()) && tensor.dtype() != DataType::Uint64;
  if (is_integer(type) ? !is_float(tensor.dtype()) : from_signed_range && !is_small_float(type)) {
    return from_integers(type, tensor.dims(), to_integers(tensor));
  }
  return from_doubles(type, tensor.dims(), to_doubles(tensor), saturate);
}

}  // namespace lathe
