// Deciding whether one output of a trial agrees with the expected one: its structure, then each of its tensors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/compare/tensor_check.h"
#include "tensor/datum.h"

namespace lathe {

struct ElementCounts {
  int64_t total = 0;
  int64_t nan = 0;
  int64_t infinite = 0;
};

ElementCounts count_elements(const Datum& datum);

class OutputCheck {
 public:
  // See `TensorCheck` for `max_error`.
  OutputCheck(const Datum& expected, const Datum& actual, const OutputTolerance& tolerance,
              std::optional<double> max_error);

  // Whether there is a difference that further perturbed runs could account for.
  bool needs_perturbed_run() const;
  // Whether the outputs differ, and further perturbed runs are not expected to change that.
  bool is_clearly_different() const;
  void add_perturbed(const Datum& perturbed, double gain);
  CheckResult get_result() const;

 private:
  struct Item {
    std::string path;  // Such as `in item 2, `. Empty if the output is a tensor.
    TensorCheck check;
  };

  void add_items(const Datum& expected, const Datum& actual, const std::string& path, const OutputTolerance& tolerance);

  Datum expected_;
  std::optional<double> max_error_;
  std::string structure_mismatch_;  // Empty if types, shapes and lengths agree.
  std::vector<Item> items_;
  bool has_unstable_shape_ = false;  // A perturbed run changed a shape or a length.
  int run_count_ = 0;
};

}  // namespace lathe
