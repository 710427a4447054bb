#include "runtime/compare/tensor_check.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/compare/difference.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// An element may differ by this many times its deviation in the perturbed runs.
constexpr double kNoiseFactor = 2;

// At the tolerance of a quantized model, this allows one step once the values span 25 steps, and never two.
double compute_quantized_scale(const std::vector<double>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return std::min(128.0, 4 * (high - low));
}

// Rounding moves quantized integers both ways. A wrong zero point moves them all one way.
bool has_systematic_offset(const std::vector<double>& expected, const std::vector<double>& actual) {
  const double offset =
      std::transform_reduce(actual.begin(), actual.end(), expected.begin(), 0.0, std::plus(), std::minus());
  return std::abs(offset) > 0.5 * static_cast<double>(expected.size());
}

}  // namespace

TensorCheck::TensorCheck(Tensor expected, Tensor actual, const OutputTolerance& tolerance,
                         std::optional<double> max_error)
    : expected_(std::move(expected)),
      actual_(std::move(actual)),
      tolerance_(tolerance),
      max_error_(max_error),
      is_exact_(!is_float(expected_.dtype()) && !(tolerance.is_quantized_integer && is_integer(expected_.dtype()))) {
  tolerance_.relative_error = max_error.value_or(tolerance.relative_error);
  if (same_bits(expected_, actual_)) return;
  if (is_exact_) {
    for (const size_t index : find_mismatches(expected_, actual_)) outliers_.push_back({index});
    largest_error_ = static_cast<double>(outliers_.size()) / static_cast<double>(expected_.count());
  } else {
    find_numeric_outliers();
  }
}

TensorCheck::SliceTable TensorCheck::make_slice_table() const {
  SliceTable table;
  for (const int64_t dim : expected_.dims()) table.emplace_back(static_cast<size_t>(dim));
  return table;
}

template <class Combine>
void TensorCheck::reduce_slices(const std::vector<double>& values, SliceTable& table, Combine combine) const {
  size_t stride = values.size();
  for (std::vector<double>& slices : table) {
    stride /= slices.size();
    for (size_t i = 0; i < values.size();) {
      for (double& slice : slices) {
        for (const size_t end = i + stride; i < end; ++i) slice = combine(slice, values[i]);
      }
    }
  }
}

// Over the slices that contain the element at `index`. `transform` gets a slice's entry and the size of its axis.
template <class Transform>
double TensorCheck::find_slice_minimum(const SliceTable& table, size_t index, Transform transform) const {
  double minimum = HUGE_VAL;
  for (size_t axis = table.size(); axis-- > 0; index /= table[axis].size())
    minimum = std::min(minimum, transform(table[axis][index % table[axis].size()], table[axis].size()));
  return minimum;
}

// Any axis may be the channel axis, so an element's scale is the smallest among the slices that contain it.
void TensorCheck::find_numeric_outliers() {
  expected_values_ = to_doubles(expected_);
  actual_values_ = to_doubles(actual_);
  SliceTable slice_scales;
  if (is_float(expected_.dtype())) {
    scale_ = compute_scale(expected_values_);
    slice_scales = make_slice_table();
    reduce_slices(expected_values_, slice_scales, [](double largest, double value) {
      return std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    });
  } else {
    const bool is_offset = !max_error_ && has_systematic_offset(expected_values_, actual_values_);
    scale_ = is_offset ? 1 : compute_quantized_scale(expected_values_);
  }
  for (size_t i = 0; i < expected_values_.size(); ++i) {
    const double error = get_error(i, scale_);
    if (error == 0) continue;
    largest_error_ = std::max(largest_error_, error);
    const double scale = std::min(scale_, find_slice_minimum(slice_scales, i, [](double x, size_t) { return x; }));
    if (get_error(i, scale) > tolerance_.relative_error) outliers_.push_back({i, scale});
  }
  if (outliers_.empty()) {
    expected_values_ = std::vector<double>();
    actual_values_ = std::vector<double>();
  }
}

void TensorCheck::add_perturbed(const Tensor& perturbed, double gain) {
  if (outliers_.empty()) return;
  if (is_exact_) {
    const std::vector<size_t> changed = find_mismatches(expected_, perturbed);
    for (Outlier& outlier : outliers_) {
      if (std::ranges::binary_search(changed, outlier.index)) outlier.deviation = HUGE_VAL;
    }
    return;
  }
  std::vector<double> deviations = to_doubles(perturbed);
  for (Outlier& outlier : outliers_) {
    const double expected = expected_values_[outlier.index], value = deviations[outlier.index];
    if (std::isfinite(expected) && std::isfinite(value)) {
      if (!is_discrete(outlier)) outlier.deviation = std::max(outlier.deviation, std::abs(value - expected) / gain);
    } else if (compute_relative_error(expected, value, scale_) > 0 && is_discrete(outlier)) {
      outlier.deviation = HUGE_VAL;
    }
  }
  // The deviation of an element above the tensor's scale, such as the fill value of a mask, is scaled down with it, so
  // that it does not dominate its slices.
  for (size_t i = 0; i < deviations.size(); ++i) {
    const double magnitude = std::abs(expected_values_[i]);
    const double weight = magnitude > scale_ && is_float(expected_.dtype()) ? scale_ / magnitude : 1;
    const double deviation = (deviations[i] - expected_values_[i]) * weight / gain;
    deviations[i] = std::isfinite(deviation * deviation) ? deviation * deviation : 0;
  }
  if (run_count_++ == 0) squared_deviations_ = make_slice_table();
  reduce_slices(deviations, squared_deviations_, std::plus());
}

bool TensorCheck::is_discrete(const Outlier& outlier) const {
  return is_exact_ || !std::isfinite(expected_values_[outlier.index]) || !std::isfinite(actual_values_[outlier.index]);
}

// A quantized integer has a zero point, so its own value says nothing about its magnitude.
double TensorCheck::get_magnitude(size_t index, double scale) const {
  return is_float(expected_.dtype()) ? std::abs(expected_values_[index]) + scale : scale;
}

double TensorCheck::get_error(size_t index, double scale) const {
  const double expected = expected_values_[index], actual = actual_values_[index];
  if (tolerance_.is_quantized_integer) return compute_relative_error(0, actual - expected, scale);
  return compute_relative_error(expected, actual, scale);
}

double TensorCheck::get_allowed_difference(const Outlier& outlier) const {
  const double sample_count = static_cast<double>(expected_.count()) * run_count_;
  const auto to_mean = [&](double sum, size_t dim) { return sum * static_cast<double>(dim) / sample_count; };
  const double slice_deviation =
      squared_deviations_.empty() ? 0 : std::sqrt(find_slice_minimum(squared_deviations_, outlier.index, to_mean));
  return tolerance_.relative_error * get_magnitude(outlier.index, outlier.scale) + tolerance_.underflow +
         kNoiseFactor * std::max(outlier.deviation, slice_deviation);
}

bool TensorCheck::is_explained(const Outlier& outlier) const {
  if (is_discrete(outlier)) return outlier.deviation > 0;
  return std::abs(expected_values_[outlier.index] - actual_values_[outlier.index]) <= get_allowed_difference(outlier);
}

size_t TensorCheck::count_unexplained() const {
  return static_cast<size_t>(std::ranges::count_if(outliers_, [&](const Outlier& x) { return !is_explained(x); }));
}

CheckResult TensorCheck::describe_difference() const {
  const Outlier* worst = nullptr;
  double worst_error = -1;
  for (const Outlier& outlier : outliers_) {
    const double error = is_exact_ ? HUGE_VAL : get_error(outlier.index, scale_);
    if (error <= worst_error || (!exceeds_max_error() && is_explained(outlier))) continue;
    worst = &outlier;
    worst_error = error;
  }
  CheckResult result{CheckResult::Status::Different, worst_error, tolerance_.relative_error,
                     describe_mismatch(expected_, actual_, worst->index)};
  if (is_discrete(*worst) || exceeds_max_error()) return result;
  result.error = get_error(worst->index, worst->scale);
  if (std::isfinite(result.error) && !max_error_)
    result.tolerance = get_allowed_difference(*worst) / get_magnitude(worst->index, worst->scale);
  return result;
}

// The Euclidean norm of the outliers' errors, relative to that of the tensor. A discrete outlier counts as an error of
// 100% in an average element.
double TensorCheck::compute_outlier_norm() const {
  const auto element_count = static_cast<double>(expected_.count());
  double squared_signal = 0, squared_error = 0, discrete_count = 0;
  for (const double value : expected_values_) {
    const double share = tolerance_.is_quantized_integer ? 1 : compute_relative_error(value, 0, scale_);
    if (std::isfinite(share)) squared_signal += share * share;
  }
  for (const Outlier& outlier : outliers_) {
    if (is_discrete(outlier)) {
      ++discrete_count;
    } else {
      squared_error += get_error(outlier.index, scale_) * get_error(outlier.index, scale_);
    }
  }
  if (squared_error > 0 && squared_signal == 0) return HUGE_VAL;
  return std::sqrt((squared_error > 0 ? squared_error / squared_signal : 0) + discrete_count / element_count);
}

CheckResult TensorCheck::get_result() const {
  if (exceeds_max_error() || count_unexplained() > 0) return describe_difference();
  CheckResult result{.error = largest_error_, .tolerance = tolerance_.relative_error};
  if (outliers_.empty() || max_error_) return result;
  if (compute_outlier_norm() > tolerance_.max_noise) return {.status = CheckResult::Status::Inconclusive};

  const auto discrete_count = std::ranges::count_if(outliers_, [&](const Outlier& x) { return is_discrete(x); });
  if (discrete_count > 0) {
    result.error = static_cast<double>(discrete_count) / static_cast<double>(expected_.count());
    result.tolerance = tolerance_.max_noise * tolerance_.max_noise;
  }
  for (const Outlier& outlier : outliers_) {
    if (is_discrete(outlier) || get_error(outlier.index, scale_) < result.error) continue;
    result.error = get_error(outlier.index, scale_);
    result.tolerance = get_allowed_difference(outlier) / get_magnitude(outlier.index, scale_);
  }
  result.tolerance = std::max(result.tolerance, tolerance_.relative_error);
  return result;
}

}  // namespace lathe
