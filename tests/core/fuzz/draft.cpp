#include "fuzz/draft.h"

#include <algorithm>
#include <numeric>

#include "ops/registry.h"
#include "tensor/convert.h"
#include "text/printer.h"

namespace lathe::fuzz {
namespace {

constexpr int64_t kMaxCount = 600;

bool is_among(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::contains(ops, node.op_type);
}

bool is_exact(const Node& node) {
  return node.def && (!node.def->moves.empty() || node.def->only_reshapes ||
                      is_among(node, {"Constant", "ConstantOfShape", "Relu", "Neg", "Abs", "Min", "Max", "Clip", "Cast",
                                      "CastLike", "Where", "MaxPool", "ReduceMax", "Floor", "Ceil", "Round", "Sign"}));
}

bool is_discontinuous(const Node& node, DataType result) {
  if (is_among(node, {"Shape", "Size", "If", "Loop"})) return false;
  return (result != DataType::Float && result != DataType::Double && result != DataType::Undefined) ||
         is_among(node, {"Floor", "Ceil", "Round", "Sign", "ThresholdedRelu", "Shrink", "Hardmax", "TopK"});
}

}  // namespace

Draft::Draft(uint64_t seed)
    : random_(seed), opset_(one_of({9, 10, 11, 12, 13, 13, 14, 15, 17, 17, 18, 19, 20, 21, 23})) {
  model_.ir_version = 10;
  model_.opsets = {{"", opset_}};
  graph_->name = "g";
}

Ints Draft::permutation(int64_t count) {
  Ints order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

int64_t Draft::axis(const Value* x) {
  if (rank(x) == 0) fail("a scalar has no axis");
  return between(opset_ >= 11 ? -rank(x) : 0, rank(x) - 1);
}

Ints Draft::axes(int64_t rank) {
  if (rank == 0) fail("a scalar has no axis");
  Ints chosen = permutation(rank);
  chosen.resize(between(1, std::min<int64_t>(rank, 2)));
  for (int64_t& axis : chosen) axis -= opset_ >= 11 && one_in(3) ? rank : 0;
  return chosen;
}

int64_t Draft::size(const Value* x, int64_t axis) const {
  if (axis < -rank(x) || axis >= rank(x)) fail("there is no such axis");
  if (axis < 0) axis += rank(x);
  return data(x).dim(axis) == data(x, 1).dim(axis) ? data(x).dim(axis) : 0;
}

int64_t Draft::fixed_size(const Value* x, int64_t axis) const {
  if (size(x, axis) == 0) fail("the axis is dynamic");
  return size(x, axis);
}

Value* Draft::find(const std::function<bool(const Value*)>& suits) {
  const size_t count = scope_.size(), skipped = count == 0 || !one_in(3) ? 0 : random_.next() % count;
  for (size_t i = 0; i < count; ++i) {
    Value* x = scope_[count - 1 - (i + skipped) % count];
    if (suits(x)) return x;
  }
  return nullptr;
}

Value* Draft::any() {
  Value* x = find([](const Value*) { return true; });
  if (x && !one_in(8)) return x;
  if (one_in(2)) return real();
  const DataType type =
      one_of({DataType::Int64, DataType::Int32, DataType::Double, DataType::Float16, DataType::Uint8});
  return input(type, {between(0, 2), between(0, 3)});
}

Value* Draft::real(int64_t lowest_rank, int64_t highest_rank) {
  Value* x = find(
      [&](const Value* v) { return type(v) == DataType::Float && rank(v) >= lowest_rank && rank(v) <= highest_rank; });
  if (x) return x;
  Ints sizes(between(std::max<int64_t>(lowest_rank, 1), std::min<int64_t>(highest_rank, 4)));
  for (int64_t& size : sizes) size = one_of({0, 0, 1, 2, 3, 4});
  return input(DataType::Float, sizes);
}

Value* Draft::image() {
  Value* x = find([&](const Value* v) { return type(v) == DataType::Float && rank(v) == 4 && size(v, 1) > 0; });
  return x ? x : input(DataType::Float, {between(0, 1), between(1, 4), one_of({0, 3, 4}), one_of({0, 2, 4})});
}

Value* Draft::like(Value* x) {
  Value* other = find([&](const Value* v) {
    return v != x && type(v) == type(x) && data(v).dims() == data(x).dims() && data(v, 1).dims() == data(x, 1).dims();
  });
  return other ? other : x;
}

Value* Draft::partner(Value* x) {
  if (one_in(2)) return like(x);
  // Sometimes of a higher rank, which makes even a neutral constant matter.
  Ints dims(one_in(3) ? 0 : between(0, rank(x) + (one_in(6) ? 1 : 0)), 1);
  for (int64_t back = 1; back <= std::min<int64_t>(std::ssize(dims), rank(x)); ++back) {
    if (one_in(2)) dims[dims.size() - back] = std::max<int64_t>(size(x, -back), one_in(8) ? 2 : 1);
  }
  if (one_in(3)) return filled(type(x), dims, one_of({0.0, 1.0, 1.0, -1.0, 2.0, -0.0, 0.5}));
  return weights(type(x), dims, -2, 2);
}

Value* Draft::input(DataType type, const Ints& sizes) {
  if (in_function_) fail("a function cannot read an input");
  Type declared{.kind = ValueKind::Tensor, .dtype = type, .shape = std::vector<DeclaredDim>(sizes.size())};
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] > 0) {
      (*declared.shape)[i].size = sizes[i];
    } else if (!one_in(8)) {
      (*declared.shape)[i].size = std::string(one_of({"N", "M", "K"}));
    }
  }
  Value& x = model_.graph->add_input(fresh_name(), {declared});
  for (int trial = 0; trial < kSureTrials; ++trial) tracers_.at(trial).set(x, sample(x, trial));
  scope_.push_back(&x);
  return &x;
}

Value* Draft::constant(Tensor tensor) {
  if (in_function_ || one_in(4)) {
    Value* x = op("Constant", {}, {{"value", tensor}});
    scope_.pop_back();
    return x;
  }
  Value& x = (one_in(2) ? graph_ : model_.graph)->add_initializer(fresh_name(), tensor);
  for (Tracer& tracer : tracers_) tracer.set(x, tensor);
  return &x;
}

Value* Draft::filled(DataType type, const Ints& dims, double value) {
  return constant(from_doubles(type, dims, std::vector<double>(element_count(dims), value)));
}

// In eighths, which read well in a shrunk model.
Value* Draft::weights(DataType type, const Ints& dims, double low, double high) {
  if (element_count(dims) > kMaxCount) fail("the weights are too many");
  std::vector<double> values(element_count(dims));
  for (double& value : values)
    value = static_cast<double>(between(static_cast<int64_t>(low * 8), static_cast<int64_t>(high * 8))) / 8;
  return constant(from_doubles(type, dims, values));
}

Value* Draft::op(std::string_view op_type, Values inputs, Attributes attributes, int outputs) {
  return add({.op_type = std::string(op_type), .attributes = std::move(attributes)}, std::move(inputs), outputs);
}

Value* Draft::op_with(std::string_view op_type, Value* x, const std::vector<std::pair<std::string, Ints>>& lists,
                      Attributes attributes, int outputs) {
  const Schema* schema = find_schema("", op_type, opset_);
  Values inputs{x};
  for (const auto& [name, values] : lists) {
    if (schema && schema->attribute(name)) {
      attributes.emplace_back(name, values);
    } else {
      inputs.push_back(list(values));
    }
  }
  return op(op_type, std::move(inputs), std::move(attributes), outputs);
}

Value* Draft::add(Operation operation, Values inputs, int outputs) {
  Node& node = graph_->add_node(std::move(operation), std::move(inputs));
  for (int i = 0; i < outputs; ++i) node.add_output(fresh_name());
  bind_ops(node, model_.opsets);
  try {
    admit(node);
  } catch (const Error&) {
    graph_->erase(node);
    throw;
  }
  for (auto output = node.outputs().rbegin(); output != node.outputs().rend(); ++output) {
    if (data(*output)) scope_.push_back(*output);
  }
  return node.output();
}

void Draft::admit(const Node& node) {
  for (Tracer& tracer : tracers_) tracer.run_node(node);
  is_rounded_.resize(model_.arena->value_count());
  const bool reads_rounded =
      std::ranges::any_of(node.inputs(), [&](const Value* x) { return x && is_rounded_[x->id()]; });
  for (const Value* output : node.outputs()) {
    const DataType result = type(output);
    const bool is_rounded = (is_float(result) || !data(output)) && (reads_rounded || !is_exact(node));
    if (is_discontinuous(node, result) && (reads_rounded || is_rounded)) fail("rounding could change the result");
    is_rounded_[output->id()] = is_rounded;
    for (const Tracer& tracer : tracers_) {
      const Datum& datum = tracer[*output];
      if (!is_moderate(datum) || datum.tensor.count() > kMaxCount || datum.tensor.rank() > 6) fail("it is too large");
      if (datum.tensor.rank() != rank(output)) fail("its rank varies");
    }
  }
}

Annotation Draft::annotation(const Value* x) const { return {declare(Abstract::tensor(type(x), Dims(rank(x))))}; }

Graph* Draft::subgraph(const Values& arguments, const std::function<Values(const Values&)>& fill) {
  Graph& inner = model_.arena->add_graph(fresh_name());
  Graph* const outer = std::exchange(graph_, &inner);
  const Values outer_scope = scope_;
  ++depth_;
  const auto leave = [&] {
    graph_ = outer;
    scope_ = outer_scope;
    --depth_;
  };
  try {
    for (const Value* argument : arguments) {
      Value& parameter = inner.add_input(fresh_name(), annotation(argument));
      for (Tracer& tracer : tracers_) tracer.set(parameter, tracer[*argument]);
      is_rounded_.resize(model_.arena->value_count());
      is_rounded_[parameter.id()] = is_float(type(argument));
      scope_.push_back(&parameter);
    }
    for (Value* result : fill(inner.inputs())) {
      // Runtimes want each output to be made by a node of the graph, and for it alone.
      if (!result->producer() || &result->graph() != &inner || result->is_output()) result = op("Identity", {result});
      inner.add_output(*result, annotation(result));
    }
  } catch (const Error&) {
    leave();
    throw;
  }
  leave();
  return &inner;
}

void Draft::call_function(const Values& arguments, const std::function<Value*(Value*)>& fill) {
  if (depth_ > 0) return;
  Graph* body = nullptr;
  in_function_ = true;
  try {
    body = subgraph({arguments[0]}, [&](const Values& parameters) {
      scope_ = parameters;
      return Values{fill(parameters[0])};
    });
  } catch (const Error&) {
    body = nullptr;
  }
  in_function_ = false;
  if (!body) return;
  body->inputs()[0]->annotation = body->output_annotations[0] = {};
  const Function& function = *model_.functions.emplace_back(std::make_unique<Function>(
      Function{.domain = "local", .name = body->name, .opsets = {{"", opset_}}, .body = body}));
  if (model_.functions.size() == 1) model_.opsets.push_back({"local", 1});
  for (Value* argument : arguments)
    add({.op_type = function.name, .domain = "local", .callee = &function}, {argument}, 1);
}

void Draft::grow() {
  const std::array families{arithmetic_recipes(), control_recipes(), network_recipes(), shape_recipes()};
  int64_t total = 0;
  for (const auto& family : families) {
    for (const Recipe& recipe : family) total += recipe.weight;
  }
  int64_t ticket = between(0, total - 1);
  for (const auto& family : families) {
    for (const Recipe& recipe : family) {
      if ((ticket -= recipe.weight) >= 0) continue;
      try {
        recipe.apply(*this);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what the recipe has added so far is valid.
      }
      return;
    }
  }
}

std::string Draft::finish() {
  // On an input of its own, since the others may be too large for any node.
  if (scope_.empty() || !scope_.back()->producer()) op("Neg", {input(DataType::Float, {0, 2})});
  for (Value* x : scope_) {
    // A few stay dead, and a few are outputs although nodes read them too.
    const bool is_wanted = x == scope_.back() || (x->uses().empty() ? !one_in(8) : one_in(16));
    if (is_wanted && x->producer()) graph_->add_output(*x, annotation(x));
  }
  return print_model(model_);
}

std::string generate(uint64_t seed) {
  Draft draft(seed);
  for (int64_t steps = draft.between(2, 7); steps > 0; --steps) draft.grow();
  return draft.finish();
}

}  // namespace lathe::fuzz
