#include "runtime/compare/input_sizes.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include "analysis/infer.h"
#include "runtime/executor.h"
#include "runtime/fit.h"
#include "support/format.h"

namespace lathe {
namespace {

constexpr std::array<int64_t, 3> kRuns{INT64_MAX, INT64_MAX, INT64_MAX};
// One search infers about this many nodes at most.
constexpr int64_t kNodeBudget = 400'000;
constexpr int64_t kMaxInputElements = int64_t{1} << 24;
// Strides, windows and frame lengths make models ask for these, or for their multiples.
constexpr auto kLadder = std::to_array<int64_t>({4, 6, 8, 16, 32, 64, 128, 224, 256, 384, 512, 1024, 4096, 16000});
// Beyond so many, variables are changed only all together or to a size that a failure suggests.
constexpr size_t kMaxSearchedAlone = 8;
// Inputs of one declared type vary together if there are more of them than this, as in a key-value cache.
constexpr int kMaxIndependentInputs = 5;
// How many other variables may have to grow with one, as `total = past + seq` does.
constexpr int kMaxDependentVariables = 4;
constexpr size_t kMaxBroadcastTrials = 4;

bool has_node(const Model& model, bool (*matches)(const Node&)) {
  bool found = false;
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](const Node& node) { found = found || matches(node); });
  }
  return found;
}

// Gives the inputs other declared shapes for as long as it lives.
class Redeclared {
 public:
  Redeclared(const Values& inputs, const InputShapes& shapes) : inputs_(inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::optional<Type>& type = inputs[i]->annotation.type;
      saved_.push_back(type);
      if (shapes[i]) type = declare(Abstract::tensor(type->dtype, to_dims(*shapes[i])));
    }
  }
  Redeclared(const Redeclared&) = delete;
  Redeclared& operator=(const Redeclared&) = delete;
  ~Redeclared() {
    for (size_t i = 0; i < saved_.size(); ++i) inputs_[i]->annotation.type = std::move(saved_[i]);
  }

 private:
  const Values& inputs_;
  std::vector<std::optional<Type>> saved_;
};

bool is_cache_axis(const Value& input, size_t axis, size_t rank) {
  const std::string name = lower_case(input.name);
  if (!name.contains("past") && !name.contains("cache")) return false;
  return std::ranges::any_of(input.uses(), [&](const Use& use) {
    if (!use.node->is("Concat")) return false;
    const int64_t concat_axis = use.node->integer("axis", 0);
    return std::cmp_equal(concat_axis < 0 ? concat_axis + static_cast<int64_t>(rank) : concat_axis, axis);
  });
}

Ints sizes_given_to(const Node& node) {
  Ints sizes;
  for (const Value* input : node.inputs()) {
    if (!input) continue;
    // What a constant shape holds, for a Reshape to it.
    const std::optional<Ints> shape =
        input->abstract.rank() == 1 ? to_constants(input->abstract.elements().value_or(Dims())) : std::nullopt;
    if (const int64_t count = shape ? checked_count(*shape).value_or(0) : 0; count > 1) sizes.push_back(count);
    for (const Dims& dims : {input->shape().value_or(Dims()), input->abstract.elements().value_or(Dims())}) {
      for (const Dim& dim : dims) {
        if (dim.is_constant() && dim.value() > 1 && !std::ranges::contains(sizes, dim.value()))
          sizes.push_back(dim.value());
      }
    }
  }
  return sizes;
}

}  // namespace

SizeSearch::SizeSearch(Model& model, const std::vector<Abstract>& other,
                       std::optional<std::set<std::string>> tied_names)
    : model_(model),
      inputs_(required_inputs(*model.graph)),
      tied_names_(std::move(tied_names)),
      positions_(model.arena->node_count()) {
  int64_t position = 0;
  for_each_node(*model.graph, [&](const Node& node) { positions_[node.id()] = position++; });
  std::vector<Abstract> declared;
  for (const Value* input : inputs_) declared.push_back(declared_type(*input));
  axes_.resize(inputs_.size());
  tie_axes(declared, /*groups_repeated_inputs=*/true);
  tie_axes(other, /*groups_repeated_inputs=*/false);
  assign_roles(declared);
  find_decoder_variables();
}

void SizeSearch::find_decoder_variables() {
  for (size_t i = 0; i < axes_.size(); ++i) {
    for (size_t axis = 0; axes_[i] && axis < axes_[i]->size(); ++axis) {
      const size_t variable = (*axes_[i])[axis];
      if (variables_[variable].fixed) continue;
      if (is_cache_axis(*inputs_[i], axis, axes_[i]->size())) cache_variables_.insert(variable);
      if (axis != 1) continue;
      const std::string name = lower_case(inputs_[i]->name);
      if (name.contains("encoder") || name.contains("past") || name.contains("cache")) continue;
      std::optional<size_t>& found = name.contains("mask") ? mask_variable_ : token_variable_;
      if (!found) found = variable;
    }
  }
  if (cache_variables_.empty() || !token_variable_ || mask_variable_ == token_variable_ ||
      (mask_variable_ && cache_variables_.contains(*mask_variable_))) {
    mask_variable_.reset();
  }
}

void SizeSearch::tie_axes(const std::vector<Abstract>& declared, bool groups_repeated_inputs) {
  std::map<std::string, int> type_counts;
  for (const Abstract& type : declared) ++type_counts[to_string(type)];
  // Axes with one key share a variable.
  const auto get_key = [&](size_t input, size_t axis) {
    const std::string name = to_string((*declared[input].shape)[axis]), type = to_string(declared[input]);
    if (!tied_names_ || tied_names_->contains(name)) return "name " + name;
    const bool is_grouped = groups_repeated_inputs && type_counts[type] > kMaxIndependentInputs;
    return is_grouped ? lathe::format("type {} {}", type, axis) : lathe::format("input {} {}", input, axis);
  };
  std::map<std::string, size_t> by_name;
  const auto fix = [&](size_t variable, int64_t size, size_t input) {
    std::optional<int64_t>& fixed = variables_[variable].fixed;
    if (fixed.value_or(size) != size) fail("the models declare different shapes for {}", quote(inputs_[input]->name));
    fixed = size;
  };
  const auto merge = [&](size_t from, size_t into, size_t input) {
    if (variables_[from].fixed) fix(into, *variables_[from].fixed, input);
    for (auto& axes : axes_) {
      if (axes) std::ranges::replace(*axes, from, into);
    }
    for (auto& [name, variable] : by_name) variable = variable == from ? into : variable;
  };
  for (size_t i = 0; i < declared.size(); ++i) {
    if (!declared[i].is_tensor() || !declared[i].shape) continue;
    const Dims& dims = *declared[i].shape;
    if (!axes_[i]) {
      for (axes_[i].emplace(); axes_[i]->size() < dims.size(); variables_.emplace_back())
        axes_[i]->push_back(variables_.size());
    }
    if (axes_[i]->size() != dims.size()) fail("the models declare different ranks for {}", quote(inputs_[i]->name));
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const size_t variable = (*axes_[i])[axis];
      if (dims[axis].is_constant()) {
        fix(variable, dims[axis].value(), i);
      } else if (const size_t same = by_name.try_emplace(get_key(i, axis), variable).first->second; same != variable) {
        merge(variable, same, i);
      }
    }
  }
}

void SizeSearch::assign_roles(const std::vector<Abstract>& declared) {
  const bool is_convolutional =
      has_node(model_, [](const Node& node) { return node.is("Conv") || node.has("kernel_shape"); });
  const bool is_recurrent = has_node(model_, [](const Node& node) { return node.has("hidden_size"); });
  std::array<int64_t, 3> named{};
  std::vector<bool> seen(variables_.size());
  for (size_t i = 0; i < axes_.size(); ++i) {
    const size_t rank = axes_[i] ? axes_[i]->size() : 0;
    for (size_t axis = 0; axis < rank; ++axis) {
      const size_t index = (*axes_[i])[axis];
      Variable& variable = variables_[index];
      if (variable.fixed || seen[index]) continue;
      seen[index] = true;
      free_.push_back(index);
      const std::string name = lower_case(to_string(declared[i].dim(static_cast<int64_t>(axis))));
      // A recurrent state is [layers, batch, hidden].
      const bool is_of_state = is_recurrent && i > 0 && rank == 3 && axis == 1 && declared[i].dim(0).is_constant();
      if (name.contains("batch") || (axis == 0 && rank > 1) || is_of_state) {
        variable.role = Role::Batch;
      } else if (is_convolutional && rank > 2) {
        variable.role = Role::Spatial;
      }
      // Unnamed axes at one position most often have to agree.
      const auto position = static_cast<int64_t>(variable.role == Role::Batch ? 0 : axis);
      variable.ordinal = name.ends_with("]") ? position : named[static_cast<size_t>(variable.role)]++;
    }
  }
}

Ints SizeSearch::first_guess(int attempt) const {
  constexpr auto kBatch = std::to_array<int64_t>({2, 1, 3, 1});
  // The second pair is odd, to meet the rounding of strides. The search moves on if the model wants multiples.
  constexpr auto kSpatial = std::to_array<int64_t>({32, 64, 47, 37, 96, 128, 224, 224, 256, 320, 8, 12});
  constexpr auto kOther = std::to_array<int64_t>({5, 7, 3, 11, 4, 6, 2, 1, 1, 16, 32, 8, 512, 256, 128});
  Ints sizes;
  for (const Variable& variable : variables_) {
    const auto pick = [&](const auto& table, int64_t width) {
      return table[static_cast<size_t>(attempt * width + variable.ordinal % width) % table.size()];
    };
    const int64_t size = variable.role == Role::Batch     ? pick(kBatch, 1) + variable.ordinal % 3
                         : variable.role == Role::Spatial ? pick(kSpatial, 2)
                                                          : pick(kOther, 3);
    sizes.push_back(variable.fixed.value_or(size));
  }
  // Inference cannot find this sum where the model indexes its mask.
  if (mask_variable_) sizes[*mask_variable_] = sizes[*token_variable_] + sizes[*cache_variables_.begin()];
  while (!is_affordable(sizes) && std::ranges::any_of(free_, [&](size_t v) { return sizes[v] > 1; })) {
    for (const size_t v : free_) sizes[v] = (sizes[v] + 1) / 2;
  }
  return sizes;
}

std::vector<Ints> SizeSearch::neighbours(const Trial& trial) const {
  std::vector<Ints> found;
  const auto change_one = [&](size_t variable, int64_t size) { found.emplace_back(trial.sizes)[variable] = size; };
  const auto change_all = [&](int64_t unit, int64_t kinds) {
    Ints& sizes = found.emplace_back(trial.sizes);
    for (const size_t v : free_) {
      const int64_t size = unit * (1 + variables_[v].ordinal % kinds);
      if (variables_[v].role != Role::Batch) sizes[v] = size;
    }
  };
  // Such as `total = past + seq`: a size that met another in the failing node takes the other's value.
  for (const size_t v : free_) {
    if (!std::ranges::contains(trial.hints, trial.sizes[v])) continue;
    for (const int64_t hint : trial.hints) change_one(v, hint);
  }
  for (const int64_t unit : kLadder) {
    change_all(unit, 2);
    change_all(unit, 1);
  }
  const std::span alone = std::span(free_).first(std::min(free_.size(), kMaxSearchedAlone));
  for (const size_t v : alone) {
    for (const size_t a : alone) {
      if (a == v) continue;
      change_one(v, trial.sizes[a]);
      change_one(v, trial.sizes[a] + 1);
      for (const size_t b : alone) {
        if (b < a && b != v) change_one(v, trial.sizes[a] + trial.sizes[b]);
      }
    }
    for (const int64_t size : trial.hints) change_one(v, size);
    for (const int64_t size : {3, 2, 1, 5, 7, 10}) change_one(v, size);
    for (const int64_t size : kLadder) change_one(v, size);
  }
  std::erase_if(found, [&](const Ints& sizes) { return sizes == trial.sizes || !is_affordable(sizes); });
  if (!avoided_.empty()) {
    std::ranges::stable_partition(found, [&](const Ints& sizes) {
      return std::ranges::none_of(free_,
                                  [&](size_t v) { return sizes[v] == avoided_[v] && sizes[v] != trial.sizes[v]; });
    });
  }
  return found;
}

InputShapes SizeSearch::shapes_at(const Ints& sizes) const {
  InputShapes shapes(axes_.size());
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (!axes_[i]) continue;
    shapes[i].emplace();
    for (const size_t variable : *axes_[i]) shapes[i]->push_back(sizes[variable]);
  }
  return shapes;
}

Ints SizeSearch::get_sizes(const InputShapes& shapes) const {
  Ints sizes(variables_.size(), 1);
  for (size_t i = 0; i < axes_.size(); ++i) {
    for (size_t axis = 0; axes_[i] && axis < axes_[i]->size(); ++axis) sizes[(*axes_[i])[axis]] = (*shapes[i])[axis];
  }
  return sizes;
}

bool SizeSearch::is_affordable(const Ints& sizes) const {
  const InputShapes shapes = shapes_at(sizes);
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (!shapes[i] || checked_count(*shapes[i]).value_or(INT64_MAX) <= kMaxInputElements) continue;
    // An input of fixed shape is as large at any sizes.
    if (std::ranges::find_first_of(*axes_[i], free_) != axes_[i]->end()) return false;
  }
  return true;
}

SizeSearch::Trial SizeSearch::infer_at(Ints sizes) {
  const Redeclared redeclared(inputs_, shapes_at(sizes));
  Analyzer analyzer(model_);
  analyzer.infer_model();
  Trial trial{.sizes = std::move(sizes), .reach = kRuns};
  std::array<const Node*, 2> first{};
  for (const auto& [id, conflict] : analyzer.conflicts()) {
    const size_t kind = conflict.is_certain ? 0 : 1;
    if (positions_[id] >= trial.reach[kind]) continue;
    trial.reach[kind] = positions_[id];
    first[kind] = conflict.node;
  }
  if (const Node* node = first[0] ? first[0] : first[1]) trial.hints = sizes_given_to(*node);
  const Values& outputs = model_.graph->outputs();
  const auto empty = std::ranges::find_if(outputs, [](const Value* output) { return output->abstract.count() == 0; });
  if (empty != outputs.end()) trial.reach[2] = empty - outputs.begin();
  return trial;
}

int64_t SizeSearch::get_inference_budget() const {
  return std::clamp<int64_t>(kNodeBudget / (std::ssize(positions_) + 1), 32, 2000);
}

SizeSearch::Result SizeSearch::search_from(const Ints& start) {
  Trial best = infer_at(start);
  int64_t budget = get_inference_budget();
  bool is_current = true;
  while (is_current && best.reach != kRuns) {
    const std::vector<Ints> candidates = neighbours(best);
    if (candidates.empty()) break;
    for (const Ints& sizes : candidates) {
      is_current = false;
      if (--budget < 0) break;
      Trial trial = infer_at(sizes);
      is_current = trial.reach > best.reach;
      if (is_current) {
        best = std::move(trial);
        break;
      }
    }
  }
  if (!is_current) infer_at(best.sizes);
  last_ = best.sizes;
  const bool is_degenerate = std::ranges::any_of(free_, [&](size_t v) { return last_[v] == 1 && start[v] != 1; });
  return {shapes_at(last_), best.reach[0] != kRuns[0] || best.reach[1] != kRuns[1], is_degenerate};
}

// Returns sizes that inference accepts as well as `valid`, in which `variable`, and each variable that has to, is
// larger by `increment`.
std::optional<Ints> SizeSearch::try_increase(const Trial& valid, size_t variable, int64_t increment, int64_t& budget) {
  const auto infer_increased = [&](Ints sizes, size_t index) {
    sizes[index] += increment;
    return --budget >= 0 && is_affordable(sizes) ? std::optional(infer_at(std::move(sizes))) : std::nullopt;
  };
  std::optional<Trial> trial = infer_increased(valid.sizes, variable);
  for (int count = 0; trial && trial->reach < valid.reach; ++count) {
    if (count == kMaxDependentVariables) return std::nullopt;
    const Trial failed = *std::exchange(trial, std::nullopt);
    for (const size_t other : free_) {
      if (failed.sizes[other] != valid.sizes[other] || !std::ranges::contains(failed.hints, valid.sizes[other]))
        continue;
      std::optional<Trial> next = infer_increased(failed.sizes, other);
      if (next && next->reach > (trial ? trial->reach : failed.reach)) trial = std::move(next);
    }
  }
  return trial ? std::optional(trial->sizes) : std::nullopt;
}

std::vector<InputShapes> SizeSearch::find_unequal_shapes(const SizeSearch& tied, const InputShapes& start) {
  if (!has_more_variables_than(tied)) return {};
  std::vector<size_t> tied_variable(variables_.size());
  std::set<size_t> variables_in_use;
  for (size_t i = 0; i < axes_.size(); ++i) {
    for (size_t axis = 0; axes_[i] && axis < axes_[i]->size(); ++axis) {
      tied_variable[(*axes_[i])[axis]] = (*tied.axes_[i])[axis];
      variables_in_use.insert((*axes_[i])[axis]);
    }
  }
  // How many other variables have both the name and the size of `variable`.
  const auto count_equal = [&](const Ints& sizes, size_t variable) {
    return std::ranges::count_if(variables_in_use, [&](size_t other) {
      return other != variable && tied_variable[other] == tied_variable[variable] && sizes[other] == sizes[variable];
    });
  };
  const Trial initial = infer_at(get_sizes(start));
  Trial current = initial;
  int64_t budget = get_inference_budget();
  for (const size_t variable : free_) {
    // An increment by the size itself keeps a multiple of a stride.
    for (const int64_t increment : {int64_t{2}, current.sizes[variable]}) {
      const auto equal_count = count_equal(current.sizes, variable);
      if (equal_count == 0 || (increment != 2 && variables_[variable].role == Role::Batch)) break;
      const std::optional<Ints> sizes = try_increase(current, variable, increment, budget);
      if (sizes && count_equal(*sizes, variable) < equal_count) current.sizes = *sizes;
    }
  }
  std::vector<InputShapes> found;
  for (const size_t variable : free_ | std::views::take(2 * kMaxSearchedAlone)) {
    if (found.size() == kMaxBroadcastTrials) break;
    if (count_equal(current.sizes, variable) == 0 || initial.sizes[variable] == 1) continue;
    Ints sizes = initial.sizes;
    sizes[variable] = 1;
    if (infer_at(sizes).reach >= initial.reach) found.push_back(shapes_at(sizes));
  }
  if (current.sizes != initial.sizes) found.insert(found.begin(), shapes_at(current.sizes));
  return found;
}

std::optional<InputShapes> SizeSearch::find_empty_cache_shapes(const InputShapes& start) {
  Ints sizes = get_sizes(start);
  int64_t cache_length = 0;
  for (const size_t variable : cache_variables_)
    cache_length = std::max(cache_length, std::exchange(sizes[variable], 0));
  if (cache_length == 0) return std::nullopt;
  if (mask_variable_) sizes[*mask_variable_] = sizes[*token_variable_];
  if (infer_at(sizes).reach == kRuns) return shapes_at(sizes);
  // Another input may cover the cache too.
  for (const size_t variable : free_ | std::views::take(2 * kMaxSearchedAlone)) {
    Ints shortened = sizes;
    shortened[variable] -= cache_length;
    if (shortened[variable] > 0 && infer_at(shortened).reach == kRuns) return shapes_at(shortened);
  }
  return std::nullopt;
}

}  // namespace lathe
