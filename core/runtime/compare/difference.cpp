#include "runtime/compare/difference.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "support/format.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Difference measure_reals(const Tensor& a, const Tensor& b, double smallest_scale) {
  const std::vector<double> expected = to_doubles(a), actual = to_doubles(b);
  if (expected == actual) return {};
  const double scale = std::max(compute_scale(expected), smallest_scale);
  double largest_error = 0;
  size_t worst_index = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = compute_relative_error(expected[i], actual[i], scale);
    if (error <= largest_error) continue;
    largest_error = error;
    worst_index = i;
  }
  return {largest_error, largest_error > 0 ? describe_mismatch(a, b, worst_index) : ""};
}

Difference measure_tensors(const Tensor& a, const Tensor& b, const ErrorMetric& metric) {
  if (is_float(a.dtype())) return measure_reals(a, b, metric.smallest_scale);
  const std::vector<size_t> mismatches = find_mismatches(a, b);
  return mismatches.empty() ? Difference() : Difference{HUGE_VAL, describe_mismatch(a, b, mismatches[0])};
}

std::string format_element(const Tensor& tensor, size_t index) {
  if (tensor.dtype() == DataType::String) return quote(tensor.strings()[index]);
  if (!is_float(tensor.dtype())) return std::to_string(to_integers(tensor)[index]);
  return with_digits(to_doubles(tensor)[index], tensor.dtype() == DataType::Double ? 16 : 7);
}

}  // namespace

std::string with_digits(double value, int digits) {
  std::array<char, 32> text{};
  if (std::isnan(value)) return "NaN";
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr};
}

std::string describe_type(const Datum& datum) {
  switch (datum.kind) {
    case Datum::Kind::None: return "nothing";
    case Datum::Kind::Tensor: return to_string(datum.tensor);
    case Datum::Kind::Sequence: return lathe::format("a sequence of {}", datum.items.size());
    default: return "a map";
  }
}

std::string describe_mismatch(const Tensor& a, const Tensor& b, size_t index) {
  Ints position(a.dims().size());
  auto rest = static_cast<int64_t>(index);
  for (size_t axis = position.size(); axis-- > 0; rest /= a.dims()[axis]) position[axis] = rest % a.dims()[axis];
  return lathe::format("element {} is {} against {}", position, format_element(a, index), format_element(b, index));
}

Tensor load_as_real(const Tensor& tensor) {
  if (!is_complex(tensor.dtype())) return tensor.loaded();
  Ints dims = tensor.dims();
  dims.push_back(2);
  const DataType part = tensor.dtype() == DataType::Complex64 ? DataType::Float : DataType::Double;
  return Tensor::from_stored(part, std::move(dims), tensor.loaded().bytes());
}

std::vector<size_t> find_mismatches(const Tensor& a, const Tensor& b) {
  std::vector<size_t> indices;
  const auto collect = [&](const auto& left, const auto& right) {
    for (size_t i = 0; i < left.size(); ++i) {
      if (left[i] != right[i]) indices.push_back(i);
    }
  };
  if (a.dtype() == DataType::String) {
    collect(a.strings(), b.strings());
  } else if (!same_bits(a, b)) {
    collect(to_integers(a), to_integers(b));
  }
  return indices;
}

double compute_scale(std::span<const double> values) {
  std::vector<double> magnitudes;
  for (const double value : values) {
    if (value != 0 && std::isfinite(value)) magnitudes.push_back(std::abs(value));
  }
  if (magnitudes.empty()) return 0;
  const double largest = std::ranges::max(magnitudes);
  const auto quartile = magnitudes.begin() + std::ssize(magnitudes) / 4;
  std::ranges::nth_element(magnitudes, quartile);
  return std::min(largest, std::max(1.0, 64 * *quartile));
}

double compute_relative_error(double expected, double actual, double scale) {
  if (expected == actual || (std::isnan(expected) && std::isnan(actual))) return 0;
  if (!std::isfinite(expected) || !std::isfinite(actual)) return HUGE_VAL;
  // Halved, so that no intermediate result overflows.
  const double magnitude = std::abs(expected) / 2 + scale / 2;
  return magnitude > 0 ? std::abs(expected / 2 - actual / 2) / magnitude : HUGE_VAL;
}

Difference measure(const Datum& a, const Datum& b, const ErrorMetric& metric) {
  if (describe_type(a) != describe_type(b))
    return {HUGE_VAL, lathe::format("it is {} against {}", describe_type(a), describe_type(b))};
  if (a.kind == Datum::Kind::Tensor) return measure_tensors(load_as_real(a.tensor), load_as_real(b.tensor), metric);
  Difference largest;
  for (size_t i = 0; i < a.items.size(); ++i) {
    const Difference item = measure(a.items[i], b.items[i], metric);
    if (item.error > largest.error) largest = {item.error, lathe::format("in item {}, {}", i, item.detail)};
  }
  return largest;
}

}  // namespace lathe
