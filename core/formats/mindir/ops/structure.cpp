// Tuples, Python's numbers, functions as values, and the nodes that only give an order.
#include <array>
#include <utility>

#include "formats/import/idioms.h"
#include "formats/mindir/ops.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

Item first_input(const Call& call, const char*) {
  if (call.inputs.empty()) call.refuse(0, "is missing");
  return call.inputs[0];
}

Item update_state(const Call&, const char*) { return Item::Kind::Monad; }

Item make_tuple(const Call& call, const char*) { return Item::tuple({call.inputs.begin(), call.inputs.end()}); }

Item get_element(const Call& call, const char*) {
  const Item& tuple = call.item(0);
  const Abstract index = call.item(1).abstract();
  if (tuple.kind == Item::Kind::Tuple && index.constant) {
    const int64_t place = call.integer(1), count = std::ssize(tuple.elements());
    if (place < -count || place >= count) fail("{} has no element {}", tuple, place);
    return tuple.elements()[static_cast<size_t>(place < 0 ? place + count : place)];
  }
  for (const Item& element : tuple.elements()) {
    if (element.kind != Item::Kind::Number || !is_integer(element.dtype())) {
      call.refuse(1, "must be known before the model runs");
    }
  }
  Value* numbers = tuple.kind == Item::Kind::Tuple ? call.vector(0) : call.tensor(0);
  return Item::number(call.g.op("Gather", {numbers, call.scalar(1, DataType::Int64)}));
}

// A vector as a tuple of numbers, if its length is known.
Item as_tuple(ImportGraph& g, Value* vector) {
  const Dim length = vector->abstract.dim(0);
  if (!length.is_constant() || length.value() > kMaxElements) return vector;
  std::vector<Item> numbers;
  for (int64_t i = 0; i < length.value(); ++i) numbers.push_back(Item::number(pick(g, vector, 0, i)));
  return Item::tuple(std::move(numbers));
}

Item shape(const Call& call, const char*) { return as_tuple(call.g, call.g.op("Shape", {call.tensor(0)})); }

Item tensor_to_tuple(const Call& call, const char*) { return as_tuple(call.g, call.tensor(0)); }

Item length(const Call& call, const char*) {
  const Item& tuple = call.item(0);
  if (tuple.kind == Item::Kind::Tuple) return Item::number(Tensor::scalar<int64_t>(std::ssize(tuple.elements())));
  return Item::number(pick(call.g, call.g.op("Shape", {call.tensor(0)}), 0, 0));
}

// Python's `range`, whose only argument is its end.
Item python_range(const Call& call, const char*) {
  ImportGraph& g = call.g;
  const bool has_start = call.has(1);
  Value* end = call.scalar(has_start ? 1 : 0, DataType::Int64);
  Value* start = has_start ? call.scalar(0, DataType::Int64) : like(g, end, 0);
  return g.op("Range", {start, end, call.has(2) ? call.scalar(2, DataType::Int64) : like(g, end, 1)});
}

Item tuple_to_tensor(const Call& call, const char*) {
  const DataType type = call.data_type(1, call.result_type(DataType::Int64));
  if (call.item(0).kind != Item::Kind::Tuple) return call.tensor(0, type);
  Values parts;
  for (const Item& element : call.item(0).elements()) parts.push_back(call.g.unsqueeze(element.in(call.g, type), {0}));
  return parts.empty() ? call.g.constant(Tensor::zeros(type, {0})) : call.g.concat(std::move(parts), 0);
}

Item scalar_to_tensor(const Call& call, const char*) {
  return call.tensor(0, call.data_type(1, call.result_type(DataType::Float)));
}

Item to_scalar(const Call& call, const char*) {
  return Item::number(call.scalar(0, call.data_type(1, call.item(0).dtype())));
}

Item partial(const Call& call, const char*) { return bind_arguments(first_input(call, ""), call.inputs.subspan(1)); }

Item switch_between(const Call& call, const char*) {
  const Item &if_true = call.item(1), &if_false = call.item(2);
  if (if_true.is_callable() && if_false.is_callable()) return function_choice(call.item(0), if_true, if_false);
  ImportGraph& g = call.g;
  const DataType type = common_type(if_true, if_false);
  Value *a = if_true.in(g, type), *b = if_false.in(g, type);
  if (!same_shape(a->shape(), b->shape())) fail("it picks between {} and {}", a->abstract, b->abstract);
  return choose(g, call.scalar(0, DataType::Bool), a, b);
}

// Nothing that writes to a tensor is supported, so an order among reads means nothing, and a copy is its original.
constexpr auto kOps = std::to_array<Op>({
    {"Load Depend Identity identity StopGradient stop_gradient Contiguous Clone TensorMove", first_input},
    {"ListToTuple TupleToList", first_input},
    {"UpdateState ControlDepend", update_state},
    {"MakeTuple MakeList RealMakeTuple make_tuple make_list", make_tuple},
    {"TupleGetItem ListGetItem RealTupleGetItem tuple_getitem list_getitem", get_element},
    {"sequence_len", length},
    {"make_range", python_range},
    {"Shape", shape},
    {"TensorToTuple TensorToList", tensor_to_tuple},
    {"TupleToTensor ListToTensor", tuple_to_tensor},
    {"ScalarToTensor", scalar_to_tensor},
    {"TensorToScalar ScalarCast", to_scalar},
    {"Partial", partial},
    {"Switch switch", switch_between},
});

}  // namespace

Ops structure_ops() { return kOps; }

Item bind_arguments(Item callee, std::span<const Item> arguments) {
  if (!callee.is_callable()) fail("{} is called as if it were a function", callee);
  std::vector<Item> elements(callee.elements().begin(), callee.elements().end());
  if (callee.kind == Item::Kind::Choice) {
    return function_choice(elements[0], bind_arguments(elements[1], arguments), bind_arguments(elements[2], arguments));
  }
  elements.insert(elements.end(), arguments.begin(), arguments.end());
  callee.set_elements(std::move(elements));
  return callee;
}

Item function_choice(const Item& condition, const Item& if_true, const Item& if_false) {
  Item choice(Item::Kind::Choice);
  choice.set_elements({condition, if_true, if_false});
  return choice;
}

}  // namespace lathe::mindir
