#include "runtime/compare/output_check.h"

#include <algorithm>
#include <cmath>

#include "runtime/compare/difference.h"
#include "support/format.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Status = CheckResult::Status;

// If rounding is the cause, this many perturbed runs explain most outliers of a tensor that has many.
constexpr int kMinRunCount = 4;
constexpr size_t kManyOutliers = 32;

// Empty if `a` and `b` have the same types, shapes and lengths.
std::string find_structure_mismatch(const Datum& a, const Datum& b) {
  if (describe_type(a) != describe_type(b))
    return lathe::format("it is {} against {}", describe_type(a), describe_type(b));
  for (size_t i = 0; i < a.items.size(); ++i) {
    const std::string mismatch = find_structure_mismatch(a.items[i], b.items[i]);
    if (!mismatch.empty()) return lathe::format("in item {}, {}", i, mismatch);
  }
  return {};
}

void collect_tensors(const Datum& datum, std::vector<Tensor>& tensors) {
  if (datum.kind == Datum::Kind::Tensor) tensors.push_back(load_as_real(datum.tensor));
  for (const Datum& item : datum.items) collect_tensors(item, tensors);
}

}  // namespace

ElementCounts count_elements(const Datum& datum) {
  std::vector<Tensor> tensors;
  collect_tensors(datum, tensors);
  ElementCounts counts;
  for (const Tensor& tensor : tensors) {
    counts.total += tensor.count();
    if (!is_float(tensor.dtype())) continue;
    for (const double value : to_doubles(tensor)) {
      counts.nan += std::isnan(value) ? 1 : 0;
      counts.infinite += std::isinf(value) ? 1 : 0;
    }
  }
  return counts;
}

OutputCheck::OutputCheck(const Datum& expected, const Datum& actual, const OutputTolerance& tolerance,
                         std::optional<double> max_error)
    : expected_(expected), max_error_(max_error), structure_mismatch_(find_structure_mismatch(expected, actual)) {
  if (structure_mismatch_.empty()) add_items(expected, actual, "", tolerance);
}

void OutputCheck::add_items(const Datum& expected, const Datum& actual, const std::string& path,
                            const OutputTolerance& tolerance) {
  if (expected.kind == Datum::Kind::Tensor)
    items_.push_back({path, {load_as_real(expected.tensor), load_as_real(actual.tensor), tolerance, max_error_}});
  for (size_t i = 0; i < expected.items.size(); ++i)
    add_items(expected.items[i], actual.items[i], lathe::format("{}in item {}, ", path, i), tolerance);
}

bool OutputCheck::needs_perturbed_run() const {
  if (has_unstable_shape_) return false;
  return !structure_mismatch_.empty() ||
         std::ranges::any_of(items_, [](const Item& item) { return item.check.count_unexplained() > 0; });
}

bool OutputCheck::is_clearly_different() const {
  if (has_unstable_shape_) return false;
  if (!structure_mismatch_.empty()) return max_error_.has_value();
  return std::ranges::any_of(items_, [&](const Item& item) {
    if (item.check.exceeds_max_error()) return true;
    return run_count_ >= kMinRunCount &&
           item.check.count_unexplained() > std::max(kManyOutliers, item.check.get_outlier_count() / 2);
  });
}

void OutputCheck::add_perturbed(const Datum& perturbed, double gain) {
  if (!find_structure_mismatch(expected_, perturbed).empty()) {
    has_unstable_shape_ = !max_error_;
    return;
  }
  ++run_count_;
  std::vector<Tensor> tensors;
  collect_tensors(perturbed, tensors);
  for (size_t i = 0; i < items_.size(); ++i) items_[i].check.add_perturbed(tensors[i], gain);
}

CheckResult OutputCheck::get_result() const {
  CheckResult result;
  if (!structure_mismatch_.empty()) result = {Status::Different, HUGE_VAL, 0, structure_mismatch_};
  for (const Item& item : items_) {
    const CheckResult item_result = item.check.get_result();
    if (item_result.status == Status::Different) {
      result = item_result;
      result.detail.insert(0, item.path);
      break;
    }
    result.status = std::max(result.status, item_result.status);
    result.error = std::max(result.error, item_result.error);
    result.tolerance = std::max(result.tolerance, item_result.tolerance);
  }
  // Where rounding decides which elements exist, as after NonMaxSuppression, they cannot be paired by index.
  if (result.status == Status::Different && has_unstable_shape_) return {.status = Status::Inconclusive};
  return result;
}

}  // namespace lathe
