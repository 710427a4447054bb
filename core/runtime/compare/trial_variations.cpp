#include "runtime/compare/trial_variations.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "runtime/compare/input_ranges.h"
#include "runtime/compare/input_roles.h"
#include "runtime/compare/input_values.h"
#include "runtime/fit.h"
#include "support/format.h"
#include "support/random.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr size_t kMaxCombinations = 64;
constexpr int64_t kMaxFlagCount = 4;
// A count, such as a trip count, is not set to a larger threshold.
constexpr double kMaxCount = 64;
constexpr size_t kMaxDefaultsVariedAlone = 8;
// Somewhat above 255, since a factor such as 0.0039 is rounded.
constexpr double kMaxPixelMagnitude = 300;
// Beyond the bounds of common clamps, such as 6 and 255.
constexpr double kLargeMagnitude = 300;
constexpr size_t kMaxStringConstants = 64;
constexpr int kWideIntegerTrialCount = 2;
constexpr int kRandomSignTrialCount = 12;
constexpr int64_t kMaxResampledElements = int64_t{1} << 18;

// An input that selects a branch, with a value for each case.
struct Condition {
  size_t input_index;
  std::vector<Datum> choices;
};

using Combination = std::vector<size_t>;  // An index into the choices of each condition.

std::vector<Datum> list_flag_choices(const Tensor& like) {
  std::vector<Datum> choices;
  for (int64_t bits = 0; bits < int64_t{1} << like.count(); ++bits) {
    Ints flags;
    for (int64_t i = 0; i < like.count(); ++i) flags.push_back(bits >> i & 1);
    choices.emplace_back(from_integers(like.dtype(), like.dims(), flags));
  }
  return choices;
}

// Each constant with which a scalar is compared, and a value on either side of it.
std::vector<Datum> list_scalar_choices(const InputRole& role, const Tensor& like) {
  const auto get_step = [&](double constant) { return is_float(like.dtype()) ? std::abs(constant) / 8 + 0.125 : 1; };
  std::set<double> values;
  const auto add = [&](double value) {
    const bool is_valid = value >= static_cast<double>(role.low.value_or(INT64_MIN)) &&
                          value <= static_cast<double>(role.high.value_or(INT64_MAX));
    if (is_valid && (role.kind != InputRole::Kind::Setting || std::abs(value) <= kMaxCount)) values.insert(value);
  };
  for (const double constant : role.compared_with) add(constant);
  if (!values.empty()) add(*values.rbegin() + get_step(*values.rbegin()));
  for (const double constant : role.thresholds) {
    for (const double side : {-1, 0, 1}) add(constant + side * get_step(constant));
  }
  std::vector<Datum> choices;
  for (const double value : values) choices.emplace_back(from_doubles(like.dtype(), like.dims(), std::span(&value, 1)));
  return choices;
}

std::vector<Datum> list_choices(const Value& input, const Datum& current) {
  if (declared_type(input).kind == ValueKind::Optional) return {Datum(), make_input(input, std::nullopt, {})};
  const Tensor& tensor = current.tensor;
  if (!tensor || tensor.count() == 0 || tensor.count() > kMaxFlagCount) return {};
  if (tensor.dtype() == DataType::Bool) return list_flag_choices(tensor);
  if (tensor.count() > 1 || !(is_float(tensor.dtype()) || is_integer(tensor.dtype()))) return {};
  const InputRole role = role_of(input);
  return role.kind == InputRole::Kind::Mask ? list_flag_choices(tensor) : list_scalar_choices(role, tensor);
}

// All combinations if there are at most `kMaxCombinations`. Otherwise those that differ in at most one condition from
// all-first or all-last, which is where a conjunction or a disjunction changes, and then random ones.
std::set<Combination> list_combinations(const std::vector<Condition>& conditions) {
  size_t total = 1;
  for (const Condition& condition : conditions)
    total = std::min(total * condition.choices.size(), kMaxCombinations + 1);
  std::set<Combination> combinations;
  const auto add = [&](auto select) {
    Combination combination;
    for (size_t i = 0; i < conditions.size(); ++i) combination.push_back(select(i, conditions[i].choices.size()));
    combinations.insert(std::move(combination));
  };
  if (total <= kMaxCombinations) {
    for (size_t number = 0; number < total; ++number)
      add([rest = number](size_t, size_t count) mutable { return std::exchange(rest, rest / count) % count; });
    return combinations;
  }
  for (size_t changed = 0; changed <= conditions.size() && combinations.size() < kMaxCombinations * 3 / 4; ++changed) {
    for (const bool is_last : {false, true})
      add([&](size_t i, size_t count) { return is_last != (i + 1 == changed) ? count - 1 : 0; });
  }
  Random random(0);
  while (combinations.size() < kMaxCombinations)
    add([&](size_t, size_t count) { return static_cast<size_t>(random.next() % count); });
  return combinations;
}

// Whether the model computes a single boolean from its input data, as in `If(ReduceSum(x) > 0)`.
bool has_computed_condition(const Model& model) {
  bool is_found = false;
  for_each_node(*model.graph, [&](const Node& node) {
    if (!node.op_type.starts_with("Less") && !node.op_type.starts_with("Greater")) return;
    const Value* output = node.output();
    is_found = is_found || (output && !output->abstract.constant && output->abstract.count() == 1);
  });
  return is_found;
}

// Words in each letter case, and the strings that the model itself contains.
std::vector<std::string> list_words(const Model& model) {
  std::vector<std::string> words;
  const auto add_all = [&](std::span<const std::string> strings) {
    words.append_range(strings.first(std::min(strings.size(), kMaxStringConstants - words.size())));
  };
  for_each_node(*model.graph, [&](const Node& node) {
    for (const Value* input : node.inputs()) {
      if (input && input->abstract.constant && input->dtype() == DataType::String)
        add_all(input->abstract.constant.strings());
    }
    for (const Attribute& attribute : node.attributes) {
      if (const auto* strings = std::get_if<std::vector<std::string>>(&attribute.value)) add_all(*strings);
    }
  });
  words.insert(words.end(), {"Mixed Case", "lower", "UPPER"});
  return words;
}

class VariationBuilder {
 public:
  VariationBuilder(const Model& model, const TrialInputs& base, const VariationOptions& options)
      : inputs_(required_inputs(*model.graph)), base_(base.required), required_count_(inputs_.size()) {
    inputs_.append_range(options.default_inputs);
    for (const Value* input : options.default_inputs) base_.emplace_back(input->initializer);
    add_combinations();
    add_default_variations();
    add_expected_magnitudes(options.is_lossy);
    if (!options.is_lossy) add_large_floats();
    if (!options.is_lossy) add_wide_integers();
    add_compared_constants();
    add_words(model);
    if (has_computed_condition(model)) add_random_signs();
  }

  std::vector<TrialInputs> take_trials() { return std::move(trials_); }

 private:
  // `data` has an entry for each of `inputs_`. It is ignored if it is `base_`.
  void add_trial(const std::vector<Datum>& data, bool is_speculative = false) {
    const auto is_unchanged = [&](size_t i) {
      return data[i].kind == base_[i].kind && (!data[i].tensor || same_bits(data[i].tensor, base_[i].tensor));
    };
    size_t changed_end = data.size();
    while (changed_end > 0 && is_unchanged(changed_end - 1)) --changed_end;
    if (changed_end == 0) return;
    const auto split = data.begin() + static_cast<ptrdiff_t>(required_count_);
    trials_.push_back(
        {{data.begin(), split}, {split, changed_end > required_count_ ? data.end() : split}, is_speculative});
  }

  void add_combinations() {
    std::vector<Condition> conditions;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      std::vector<Datum> choices = list_choices(*inputs_[i], base_[i]);
      if (!choices.empty()) conditions.push_back({i, std::move(choices)});
    }
    for (const Combination& combination : list_combinations(conditions)) {
      std::vector<Datum> data = base_;
      for (size_t i = 0; i < conditions.size(); ++i)
        data[conditions[i].input_index] = conditions[i].choices[combination[i]];
      add_trial(data);
    }
  }

  // Float defaults change together, since there may be one for each weight. The smallest defaults also change one at a
  // time, because a value that the model rejects would hide the others.
  void add_default_variations() {
    std::vector<Datum> all_floats = base_;
    std::vector<size_t> indices;
    for (size_t i = required_count_; i < inputs_.size(); ++i) {
      if (is_float(base_[i].tensor.dtype())) all_floats[i] = vary_float_default(*inputs_[i]);
      if (base_[i].tensor.count() > 0 && !is_complex(base_[i].tensor.dtype())) indices.push_back(i);
    }
    add_trial(all_floats);
    const size_t float_count =
        std::ranges::count_if(indices, [&](size_t i) { return is_float(base_[i].tensor.dtype()); });
    std::ranges::stable_sort(indices, {}, [&](size_t i) { return base_[i].tensor.count(); });
    indices.resize(std::min(indices.size(), kMaxDefaultsVariedAlone));
    for (const size_t index : indices) {
      const Tensor& tensor = base_[index].tensor;
      std::vector<Datum> data = base_;
      if (is_float(tensor.dtype())) {
        data[index] = all_floats[index];
        if (float_count > 1 && tensor.count() <= kMaxElements) add_trial(data);
        continue;
      }
      data[index] = make_input(*inputs_[index], tensor.dims(), {});
      add_trial(data);
      if (is_integer(tensor.dtype()) && tensor.count() <= kMaxElements) add_integer_neighbors(index);
    }
  }

  // For a shape, a set of axes or a count, these are likelier to be valid than generated values.
  void add_integer_neighbors(size_t index) {
    const Tensor& tensor = base_[index].tensor;
    const Ints elements = to_integers(tensor.loaded());
    std::vector<Ints> neighbors{{elements.rbegin(), elements.rend()}};
    for (const int64_t step : {1, -1}) {
      for (int64_t& element : neighbors.emplace_back(elements))
        element += element > INT64_MIN && element < INT64_MAX ? step : 0;
    }
    for (const Ints& neighbor : neighbors) {
      std::vector<Datum> data = base_;
      data[index] = from_integers(tensor.dtype(), tensor.dims(), neighbor);
      add_trial(data);
    }
  }

  // A model that expects normalized images may overflow a narrower type on pixel values, which would be no error of
  // the conversion. A lossy comparison therefore uses them only where the model itself scales them.
  void add_expected_magnitudes(bool is_lossy) {
    std::vector<Datum> data = base_;
    for (size_t i = 0; i < required_count_; ++i) {
      const Tensor& tensor = base_[i].tensor;
      if (!tensor || !is_float(tensor.dtype()) || role_of(*inputs_[i]).kind != InputRole::Kind::Data) continue;
      const bool is_image = find_channel_axis(tensor.dims()).has_value();
      const std::optional<double> magnitude = find_expected_magnitude(*inputs_[i]);
      if (is_image && magnitude.value_or(is_lossy ? HUGE_VAL : 0) <= kMaxPixelMagnitude) {
        data[i] = make_float_input(*inputs_[i], tensor, 0, 255);
      } else if (magnitude && !is_lossy) {
        data[i] = make_float_input(*inputs_[i], tensor, -*magnitude, *magnitude);
      }
    }
    add_trial(data, /*is_speculative=*/true);
  }

  // Images have their pixel trial. Beside token ids, a float input is a cache, which large values make chaotic.
  void add_large_floats() {
    std::vector<Datum> data = base_;
    for (size_t i = 0; i < required_count_; ++i) {
      const Tensor& tensor = base_[i].tensor;
      if (!tensor) continue;
      const InputRole role = role_of(*inputs_[i]);
      if (is_integer(tensor.dtype()) && tensor.rank() > 1 && role.high) return;
      if (is_float(tensor.dtype()) && role.kind == InputRole::Kind::Data && !role.low &&
          !find_channel_axis(tensor.dims()))
        data[i] = make_float_input(*inputs_[i], tensor, -kLargeMagnitude, kLargeMagnitude);
    }
    add_trial(data, /*is_speculative=*/true);
  }

  // Every other element becomes a constant that the model looks for, such as the id of a padding token.
  void add_compared_constants() {
    std::vector<Datum> data = base_;
    for (size_t i = 0; i < required_count_; ++i) {
      const Tensor& tensor = base_[i].tensor;
      if (!tensor || tensor.count() < 2 || !(is_float(tensor.dtype()) || is_integer(tensor.dtype()))) continue;
      const InputRole role = role_of(*inputs_[i]);
      if (role.kind != InputRole::Kind::Data || role.compared_with.empty()) continue;
      std::vector<double> values = to_doubles(tensor);
      for (size_t j = 1; j < values.size(); j += 2) values[j] = role.compared_with[j / 2 % role.compared_with.size()];
      data[i] = from_doubles(tensor.dtype(), tensor.dims(), values);
    }
    add_trial(data, /*is_speculative=*/true);
  }

  // As many trials as it takes for the smallest string input to get every word.
  void add_words(const Model& model) {
    std::vector<size_t> indices;
    for (size_t i = 0; i < required_count_; ++i) {
      const Tensor& tensor = base_[i].tensor;
      if (tensor && tensor.dtype() == DataType::String && tensor.count() > 0) indices.push_back(i);
    }
    if (indices.empty()) return;
    const std::vector<std::string> words = list_words(model);
    size_t step = words.size();
    for (const size_t i : indices) step = std::min(step, static_cast<size_t>(base_[i].tensor.count()));
    for (size_t first = 0; first < words.size(); first += step) {
      std::vector<Datum> data = base_;
      for (const size_t i : indices) {
        std::vector<std::string> strings(static_cast<size_t>(base_[i].tensor.count()));
        for (size_t j = 0; j < strings.size(); ++j) strings[j] = words[(first + j) % words.size()];
        data[i] = Tensor::from_strings(base_[i].tensor.dims(), std::move(strings));
      }
      add_trial(data, /*is_speculative=*/true);
    }
  }

  void add_wide_integers() {
    std::vector<size_t> indices;
    for (size_t i = 0; i < required_count_; ++i) {
      const Tensor& tensor = base_[i].tensor;
      if (!tensor || !is_integer(tensor.dtype()) || lower_case(inputs_[i]->name).contains("mask")) continue;
      if (accepts_wide_integers(*inputs_[i])) indices.push_back(i);
    }
    for (int attempt = 0; attempt < kWideIntegerTrialCount; ++attempt) {
      std::vector<Datum> data = base_;
      for (const size_t i : indices) data[i] = make_wide_integer_input(*inputs_[i], base_[i].tensor, attempt);
      add_trial(data);
    }
  }

  void add_random_signs() {
    for (int attempt = 0; attempt < kRandomSignTrialCount; ++attempt) {
      std::vector<Datum> data = base_;
      for (size_t i = 0; i < required_count_; ++i) {
        const Tensor& tensor = base_[i].tensor;
        if (!tensor || tensor.count() > kMaxResampledElements) continue;
        data[i] = make_input(*inputs_[i], tensor.dims(), {attempt, Distribution::RandomSign});
      }
      add_trial(data);
    }
  }

  Values inputs_;            // The required ones, then those with defaults.
  std::vector<Datum> base_;  // One for each of `inputs_`.
  size_t required_count_;
  std::vector<TrialInputs> trials_;
};

}  // namespace

std::vector<TrialInputs> make_value_variations(const Model& model, const TrialInputs& base,
                                               const VariationOptions& options) {
  return VariationBuilder(model, base, options).take_trials();
}

}  // namespace lathe
