// Deciding whether one tensor agrees with the expected one up to rounding.
//
// An element is an outlier if its error exceeds the tolerance, relative to the magnitude of its own channel. An outlier
// is accepted only if perturbed runs of the first model move that element, or all slices through it, about as far.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/compare/tolerance.h"
#include "tensor/tensor.h"

namespace lathe {

struct CheckResult {
  // In order of severity. `Inconclusive`: rounding explains the difference, but it is too large to call equal.
  enum class Status : uint8_t { Equal, Inconclusive, Different };

  Status status = Status::Equal;
  // If different, those of the element in `detail`, relative to its channel. Otherwise the largest error relative to
  // the whole tensor, and what was allowed there.
  double error = 0;
  double tolerance = 0;
  std::string detail;
};

class TensorCheck {
 public:
  // The tensors have one type and shape, and are not complex. `max_error` replaces `tolerance.relative_error`, and also
  // bounds what sensitivity may account for.
  TensorCheck(Tensor expected, Tensor actual, const OutputTolerance& tolerance, std::optional<double> max_error);

  // Adds the result of a run of the first model whose rounding errors were multiplied by `gain`.
  void add_perturbed(const Tensor& perturbed, double gain);

  size_t get_outlier_count() const { return outliers_.size(); }
  // The outliers that the perturbed runs so far do not account for.
  size_t count_unexplained() const;
  // Whether the tensors differ whatever the perturbed runs show.
  bool exceeds_max_error() const { return max_error_ && !outliers_.empty() && largest_error_ > *max_error_; }
  CheckResult get_result() const;

 private:
  struct Outlier {
    size_t index;
    double scale = 0;      // Of its channel.
    double deviation = 0;  // The largest in any perturbed run. Infinite once a discrete element has changed.
  };
  // One number for each index along each axis.
  using SliceTable = std::vector<std::vector<double>>;

  void find_numeric_outliers();
  SliceTable make_slice_table() const;
  template <class Combine>
  void reduce_slices(const std::vector<double>& values, SliceTable& table, Combine combine) const;
  template <class Transform>
  double find_slice_minimum(const SliceTable& table, size_t index, Transform transform) const;

  // Whether rounding can only change the element abruptly: an exact integer, a string, NaN or an infinity.
  bool is_discrete(const Outlier& outlier) const;
  double get_magnitude(size_t index, double scale) const;
  double get_error(size_t index, double scale) const;
  double get_allowed_difference(const Outlier& outlier) const;
  bool is_explained(const Outlier& outlier) const;
  CheckResult describe_difference() const;
  double compute_outlier_norm() const;

  Tensor expected_;
  Tensor actual_;
  OutputTolerance tolerance_;
  std::optional<double> max_error_;
  bool is_exact_;

  // Empty for an exact tensor, and for one without outliers.
  std::vector<double> expected_values_;
  std::vector<double> actual_values_;
  double scale_ = 0;
  double largest_error_ = 0;  // Relative to `scale_`; for an exact tensor, the fraction of elements that differ.
  std::vector<Outlier> outliers_;
  SliceTable squared_deviations_;
  int run_count_ = 0;
};

}  // namespace lathe
