// A random model while it is being made. Each node is run as it is added, and refused with an `Error` unless it is
// valid and numerically harmless, so a recipe may try what it likes.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>

#include "fuzz/tracer.h"
#include "support/random.h"

namespace lathe::fuzz {

class Draft {
 public:
  explicit Draft(uint64_t seed);

  // ---- Chance ----

  int64_t between(int64_t low, int64_t high) { return random_.between(low, high); }
  bool one_in(uint64_t odds) { return random_.one_in(odds); }
  int64_t flag() { return between(0, 1); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.next() % choices.size()];
  }
  Ints permutation(int64_t count);
  // An axis of `x`, counted from either end where the opset allows.
  int64_t axis(const Value* x);
  // Some different axes out of `rank`, at least one.
  Ints axes(int64_t rank);

  // ---- What is there ----

  int opset() const { return opset_; }
  const Tensor& data(const Value* x, int trial = 0) const { return tracers_.at(trial)[*x].tensor; }
  DataType type(const Value* x) const { return data(x).dtype(); }
  int64_t rank(const Value* x) const { return data(x).rank(); }
  // The size of an axis, or 0 if it is dynamic.
  int64_t size(const Value* x, int64_t axis) const;
  // An `Error` if it is dynamic.
  int64_t fixed_size(const Value* x, int64_t axis) const;

  // A tensor that is in scope, often the newest; or null.
  Value* find(const std::function<bool(const Value*)>& suits);
  Value* any();
  // Of floats. These make a new input if need be.
  Value* real(int64_t lowest_rank = 0, int64_t highest_rank = 5);
  Value* image();  // [batch, channels, height, width] with fixed channels.
  // Of the type and shape of `x`; perhaps `x`.
  Value* like(Value* x);
  // A value or a constant that broadcasts with `x`.
  Value* partner(Value* x);

  // ---- Adding ----

  // A size of 0 stands for a dynamic one.
  Value* input(DataType type, const Ints& sizes);
  // An initializer or a Constant node.
  Value* constant(Tensor tensor);
  Value* filled(DataType type, const Ints& dims, double value);
  Value* weights(DataType type, const Ints& dims, double low = -1, double high = 1);
  Value* list(const Ints& values) { return constant(Tensor::list(values)); }
  Value* op(std::string_view op_type, Values inputs, Attributes attributes = {}, int outputs = 1);
  // Passes `lists` as attributes or as further inputs, whichever the opset has.
  Value* op_with(std::string_view op_type, Value* x, const std::vector<std::pair<std::string, Ints>>& lists,
                 Attributes attributes = {}, int outputs = 1);
  Value* cast(Value* x, DataType to) { return op("Cast", {x}, {{"to", static_cast<int64_t>(to)}}); }

  // A graph whose inputs are like `arguments`, and whose outputs `fill` makes from them.
  Graph* subgraph(const Values& arguments, const std::function<Values(const Values&)>& fill);
  // A new local function of one input, called on each of `arguments`.
  void call_function(const Values& arguments, const std::function<Value*(Value*)>& fill);
  bool may_nest() const { return depth_ < 2; }

  // Applies a random recipe, which may come to nothing.
  void grow();
  // Chooses the outputs and prints the model.
  std::string finish();

 private:
  std::string fresh_name() { return "v" + std::to_string(names_++); }
  Value* add(Operation operation, Values inputs, int outputs);
  void admit(const Node& node);
  Annotation annotation(const Value* x) const;

  Random random_;
  int opset_;
  Model model_;
  Graph* graph_ = model_.graph;
  std::array<Tracer, kSureTrials> tracers_;
  Values scope_;
  // By id: whether passes may round it otherwise, so that nothing discontinuous may read it.
  std::vector<bool> is_rounded_;
  int depth_ = 0;
  bool in_function_ = false;
  int names_ = 0;
};

struct Recipe {
  int weight;
  void (*apply)(Draft&);
};

std::span<const Recipe> arithmetic_recipes();
std::span<const Recipe> control_recipes();
std::span<const Recipe> network_recipes();
std::span<const Recipe> shape_recipes();

// Pieces that recipes share.
Value* activation(Draft& d, Value* x);
Value* pad(Draft& d, Value* x, const Ints& pads, const std::string& mode, double fill);
Value* transpose(Draft& d, Value* x, const Ints& perm);
// The size of an axis as a vector of one, computed in one of the ways that exporters have.
Value* size_of(Draft& d, Value* x, int64_t axis);

// A valid model in ONNX's text syntax.
std::string generate(uint64_t seed);

}  // namespace lathe::fuzz
