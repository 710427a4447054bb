// Choosing sizes for a model's dynamic dimensions at which it runs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/model.h"

namespace lathe {

// The dims of each required input, or nothing for one that is no tensor of known rank.
using InputShapes = std::vector<std::optional<Ints>>;

// Searches with shape inference, which costs far less than running. It leaves `Value::abstract` true only of the sizes
// last asked for.
class SizeSearch {
 public:
  struct Result {
    InputShapes shapes;
    bool has_conflict;   // Inference accepted no shapes, and these are the ones with which it came furthest.
    bool is_degenerate;  // The search had to set a size to 1, which broadcasts with any other.
  };

  // `other` has, for each required input, a second declaration that the sizes must fit too. Axes of one name get one
  // size if `tied_names` is nothing or contains that name. Throws an `Error` if the declarations contradict each other.
  SizeSearch(Model& model, const std::vector<Abstract>& other, std::optional<std::set<std::string>> tied_names);

  // Each attempt starts from other sizes.
  Result find(int attempt) { return search_from(first_guess(attempt)); }
  InputShapes guess_shapes(int attempt) const { return shapes_at(first_guess(attempt)); }
  Result resolve_conflicts(const InputShapes& start) { return search_from(get_sizes(start)); }
  // Later attempts keep away from the sizes last found, where they can.
  void avoid_last() { avoided_ = last_; }
  void infer_at_shapes(const InputShapes& shapes) { infer_at(get_sizes(shapes)); }

  bool has_more_variables_than(const SizeSearch& other) const { return free_.size() > other.free_.size(); }
  // Shapes near `start` that inference accepts as well, in which axes that `tied` keeps equal differ: first one with as
  // many different sizes as possible, then some in which one of the remaining axes is 1, to be broadcast.
  std::vector<InputShapes> find_unequal_shapes(const SizeSearch& tied, const InputShapes& start);
  // `start` with an empty key-value cache, as on a decoder's first step. Nothing if the model has no cache, or if
  // inference rejects that.
  std::optional<InputShapes> find_empty_cache_shapes(const InputShapes& start);

 private:
  enum class Role : uint8_t { Batch, Spatial, Other };
  // Axes that must have one size.
  struct Variable {
    Role role = Role::Other;
    int64_t ordinal = 0;  // Variables that differ in it start at different sizes.
    std::optional<int64_t> fixed;
  };
  struct Trial {
    Ints sizes;
    // How far the model gets, to be compared in order: the nodes before the first that certainly fails, those before
    // the first that fails in a branch which may not run, and the outputs before the first that is empty.
    std::array<int64_t, 3> reach;
    Ints hints;  // The sizes that the first failing node was given.
  };

  void tie_axes(const std::vector<Abstract>& declared, bool groups_repeated_inputs);
  void assign_roles(const std::vector<Abstract>& declared);
  void find_decoder_variables();
  Ints first_guess(int attempt) const;
  std::vector<Ints> neighbours(const Trial& trial) const;
  InputShapes shapes_at(const Ints& sizes) const;
  Ints get_sizes(const InputShapes& shapes) const;
  bool is_affordable(const Ints& sizes) const;
  Trial infer_at(Ints sizes);
  int64_t get_inference_budget() const;
  Result search_from(const Ints& start);
  std::optional<Ints> try_increase(const Trial& valid, size_t variable, int64_t increment, int64_t& budget);

  Model& model_;
  Values inputs_;
  std::optional<std::set<std::string>> tied_names_;
  std::vector<int64_t> positions_;                        // Of each node in running order, by id.
  std::vector<std::optional<std::vector<size_t>>> axes_;  // The variable of each axis of each input.
  std::vector<Variable> variables_;
  std::vector<size_t> free_;  // The variables that are in use and not fixed.
  // Of a decoder: the lengths of its caches, and those of its new tokens and of a mask that covers both.
  std::set<size_t> cache_variables_;
  std::optional<size_t> token_variable_;
  std::optional<size_t> mask_variable_;
  Ints last_;
  Ints avoided_;
};

}  // namespace lathe
