// Ops on sequences of tensors.
#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/arrange.h"
#include "ops/common.h"
#include "ops/evaluate.h"
#include "ops/loop_body.h"
#include "ops/operands.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Sequences are followed item by item up to this length.
constexpr int64_t kMaxItems = kMaxElements;
// A SequenceMap's body is inferred for each item up to this length.
constexpr int64_t kMaxMappedItems = 8;

// `element` is true of every item, and gives an empty sequence its type.
Abstract listed(std::vector<Abstract> items, const Abstract& element) {
  const bool is_empty = items.empty();
  Abstract result = Abstract::sequence_of(std::move(items));
  if (is_empty) result.inner = std::make_shared<Abstract>(element);
  if (result.length.value() > kMaxItems) result.items = nullptr;
  return result;
}

const Abstract& sequence_input(const Inference& call) {
  const Abstract& value = call.input(0);
  if (value.kind != ValueKind::Sequence && value.kind != ValueKind::Unknown) fail("{} is no sequence", value);
  return value;
}

// A position from the front. The place after the last item counts only for an insertion.
int64_t checked_position(int64_t position, int64_t length, bool inserts) {
  return inserts && position == length ? length : checked_index(position, length);
}

// The position that input `index` gives, or else the last one, if it and the items are known.
std::optional<int64_t> item_position(const Operands& call, size_t index, bool inserts) {
  const Abstract& sequence = call.input(0);
  const Dim position = call.has_input(index) ? only_element(call.input(index)) : inserts ? sequence.length : -1;
  if (!sequence.items || !position.is_constant()) return std::nullopt;
  return checked_position(position.value(), std::ssize(*sequence.items), inserts);
}

int64_t run_time_position(const Evaluation& call, size_t index, bool inserts) {
  const int64_t length = std::ssize(call.inputs[0]->items);
  if (!call.has_input(index)) return inserts ? length : checked_index(-1, length);
  if (call.input(index).count() != 1) fail("the position is {}, not a scalar", call.input(index));
  return checked_position(to_integers(call.input(index))[0], length, inserts);
}

void infer_empty(Inference& call) {
  call.set_output(0, listed({}, Abstract::tensor(call.op.data_type("dtype", DataType::Float))));
}

void infer_construct(Inference& call) {
  std::vector<Abstract> items;
  items.reserve(call.inputs.size());
  for (const Abstract* input : call.inputs) items.push_back(*input);
  call.set_output(0, listed(std::move(items), {}));
}

void run_construct(Evaluation& call) {
  std::vector<Datum> items;
  items.reserve(call.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) items.emplace_back(call.input(i));
  call.set_output(0, Datum::sequence(std::move(items)));
}

void infer_insert(Inference& call) {
  const Abstract& sequence = sequence_input(call);
  const Abstract& item = call.input(1);
  const DataType dtype = sequence.element().dtype;
  if (dtype != DataType::Undefined && item.dtype != DataType::Undefined && dtype != item.dtype) {
    fail("cannot insert {} into {}", item, sequence);
  }
  if (const auto position = item_position(call, 2, true)) {
    std::vector<Abstract> items = *sequence.items;
    items.insert(items.begin() + *position, item);
    return call.set_output(0, listed(std::move(items), {}));
  }
  const Abstract element = sequence.length == 0 ? broaden(item) : join(sequence.element(), item);
  call.set_output(0, Abstract::sequence(refine(element, Abstract::tensor(item.dtype)), sequence.length + 1));
}

void run_insert(Evaluation& call) {
  Datum sequence = *call.inputs[0];
  sequence.items.insert(run_time_position(call, 2, true), call.input(1));
  call.set_output(0, std::move(sequence));
}

void infer_erase(Inference& call) {
  const Abstract& sequence = sequence_input(call);
  const auto position = item_position(call, 1, false);
  if (!position) return call.set_output(0, Abstract::sequence(sequence.element(), sequence.length - 1));
  std::vector<Abstract> items = *sequence.items;
  items.erase(items.begin() + *position);
  call.set_output(0, listed(std::move(items), sequence.element()));
}

void run_erase(Evaluation& call) {
  Datum sequence = *call.inputs[0];
  sequence.items.erase(run_time_position(call, 1, false));
  call.set_output(0, std::move(sequence));
}

void infer_at(Inference& call) {
  const Abstract& sequence = sequence_input(call);
  const auto position = item_position(call, 1, false);
  call.set_output(0, refine(call.outputs[0], position ? (*sequence.items)[*position] : sequence.element()));
}

void run_at(Evaluation& call) { call.set_output(0, call.inputs[0]->items[run_time_position(call, 1, false)]); }

void infer_length(Inference& call) {
  call.set_output(0, Abstract::of(DataType::Int64, {}, {sequence_input(call).length}));
}

void run_length(Evaluation& call) { call.set_output(0, Tensor::scalar<int64_t>(std::ssize(call.inputs[0]->items))); }

// The sizes of the parts along the axis, if their number is known and at most `limit`.
std::optional<Dims> part_sizes(const Operands& call, int64_t limit) {
  const Abstract& split = call.input(1);
  if (call.has_input(1) && split.rank() != 0) return split.shape ? integer_list(split) : std::nullopt;
  const Dim size = call.input(0).dim(call.op.integer("axis"));
  const Dim chunk = call.has_input(1) ? only_element(split) : 1;
  if (chunk.bounds().high < 1) fail("the size of the parts must be positive");
  const Dim count = ceil_div(size, chunk);
  if (!count.is_constant() || count.value() < 0 || count.value() > limit) return std::nullopt;
  Dims sizes(count.value(), chunk);
  if (!sizes.empty()) sizes.back() = size - chunk * (count - 1);
  return sizes;
}

// Given a split, the specification ignores `keepdims`, but ONNX Runtime heeds it for a scalar 1. Kernels follow the
// latter, and the analysis says nothing.
std::optional<bool> drops_axis(const Operands& call) {
  const Abstract& split = call.input(1);
  if (call.op.flag("keepdims") || split.rank() > 0 || never_equal(only_element(split), 1)) return false;
  return call.has_input(1) ? std::nullopt : std::optional(true);
}

void infer_split_to_sequence(Inference& call) {
  const Abstract& data = call.input(0);
  const Abstract& split = call.input(1);
  const int64_t axis = call.op.integer("axis");
  const auto part = [&, drops = drops_axis(call)](const Dim& size) {
    if (!drops) return Abstract::tensor(data.dtype);
    return Abstract::tensor(data.dtype, *drops ? without_axis(data.shape, axis) : with_size(data.shape, axis, size));
  };
  if (const auto sizes = part_sizes(call, kMaxItems)) {
    if (std::ranges::any_of(*sizes, [](const Dim& size) { return size.bounds().high < 0; })) fail("a size is negative");
    call.require_equal(data.dim(axis), std::accumulate(sizes->begin(), sizes->end(), Dim(0)), "the axis and its parts");
    std::vector<Abstract> items;
    for (const Dim& size : *sizes) items.push_back(part(size));
    return call.set_output(0, listed(std::move(items), part({})));
  }
  if (call.has_input(1) && split.rank() != 0) {
    return call.set_output(0, Abstract::sequence(part({}), split.shape ? split.count() : Dim()));
  }
  const Dim chunk = call.has_input(1) ? only_element(split) : 1;
  const bool is_even = floor_mod(data.dim(axis), chunk) == 0 || chunk == 1;
  call.set_output(0, Abstract::sequence(part(is_even ? chunk : Dim()), ceil_div(data.dim(axis), chunk)));
}

void run_split_to_sequence(Evaluation& call) {
  // Only an empty tensor can have more parts than elements.
  constexpr int64_t kMaxEmptyParts = 1 << 20;
  const Tensor& data = call.input(0);
  const int64_t axis = normalize_axis(call.op.integer("axis"), data.rank());
  const auto sizes = part_sizes(call, std::max(data.count(), kMaxEmptyParts));
  if (!sizes) fail("{} would have too many parts", data);
  const bool drops = drops_axis(call).value_or(true);
  std::vector<Datum> parts;
  int64_t first = 0;
  for (const Dim& size : *sizes) {
    if (size.value() > data.dim(axis) - first) fail("the parts are longer than the axis of {}", data.dim(axis));
    parts.emplace_back(drops ? element_along(data, axis, first) : slice_along(data, axis, first, size.value()));
    first += size.value();
  }
  call.set_output(0, Datum::sequence(std::move(parts)));
}

Shape joined_shape(const Inference& call, const Abstract& sequence) {
  const int64_t axis = call.op.integer("axis");
  const Abstract& element = sequence.element();
  if (call.op.flag("new_axis")) return with_new_axis(element.shape, axis, sequence.length);
  if (!sequence.items) return with_size(element.shape, axis, element.dim(axis) * sequence.length);
  std::vector<const Abstract*> parts;
  for (const Abstract& item : *sequence.items) parts.push_back(&item);
  return concatenated_shape(call, parts, axis);
}

void infer_concat_from_sequence(Inference& call) {
  const Abstract& sequence = sequence_input(call);
  if (sequence.length == 0) fail("an empty sequence cannot be joined");
  call.set_output(0, Abstract::tensor(sequence.element().dtype, joined_shape(call, sequence)));
}

void run_concat_from_sequence(Evaluation& call) {
  std::vector<Tensor> parts;
  for (const Datum& item : call.inputs[0]->items) {
    if (item.kind != Datum::Kind::Tensor) fail("only tensors can be joined");
    parts.push_back(item.tensor);
    if (item.tensor.dtype() != parts[0].dtype()) fail("cannot concatenate {} and {}", parts[0], item.tensor);
  }
  const int64_t axis = call.op.integer("axis");
  if (call.op.flag("new_axis")) return call.set_output(0, stack(parts, normalize_axis(axis, parts[0].rank() + 1)));
  // The inference rule does not see the shapes of a long sequence's elements, so Concat's rule checks them.
  call.set_output(0, apply("Concat", parts, {{"axis", axis}}));
}

// What the body is given for the item at `position`, or for any item.
std::vector<Abstract> mapped_inputs(const Inference& call, std::optional<int64_t> position) {
  std::vector<Abstract> inputs;
  for (const Abstract* input : call.inputs) {
    if (input->kind != ValueKind::Sequence) {
      inputs.push_back(*input);
    } else {
      inputs.push_back(position && input->items ? (*input->items)[*position] : input->element());
    }
  }
  return inputs;
}

void infer_map(Inference& call) {
  LoopBody body(call, call.inputs.size(), call.outputs.size());
  Dim length = sequence_input(call).length;
  for (const Abstract* input : call.inputs) {
    if (input->kind == ValueKind::Sequence) length = call.require_equal(length, input->length, "the lengths");
  }
  const bool is_short = length.is_constant() && length.value() <= kMaxMappedItems && !body.is_deep();
  std::vector<std::vector<Abstract>> items(call.outputs.size());
  for (int64_t position = 0; is_short && position < length.value(); ++position) {
    const std::vector<Abstract> outputs = body.infer_trip(mapped_inputs(call, position));
    for (size_t i = 0; i < outputs.size(); ++i) items[i].push_back(outputs[i]);
  }
  // This comes last, so that the body is left with what is true of every item.
  const std::vector<Abstract> elements = body.infer_trip(mapped_inputs(call, std::nullopt));
  for (size_t i = 0; i < elements.size(); ++i) {
    call.set_output(i, is_short ? listed(std::move(items[i]), elements[i]) : Abstract::sequence(elements[i], length));
  }
}

void run_map(Evaluation& call) {
  std::ranges::fill(call.outputs, Datum::sequence({}));
  for (size_t position = 0; position < call.inputs[0]->items.size(); ++position) {
    std::vector<Datum> inputs;
    inputs.reserve(call.inputs.size());
    for (const Datum* input : call.inputs)
      inputs.push_back(input->kind == Datum::Kind::Sequence ? input->items[position] : *input);
    std::vector<Datum> outputs = call.host.run_graph(call.op.graph("body"), std::move(inputs));
    for (size_t i = 0; i < outputs.size(); ++i) call.outputs[i].items.insert(position, std::move(outputs[i]));
  }
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "SequenceEmpty", .infer = infer_empty, .kernel = run_construct},
    {.name = "SequenceConstruct", .infer = infer_construct, .kernel = run_construct},
    {.name = "SequenceInsert", .infer = infer_insert, .kernel = run_insert},
    {.name = "SequenceErase", .infer = infer_erase, .kernel = run_erase},
    {.name = "SequenceAt", .infer = infer_at, .kernel = run_at},
    {.name = "SequenceLength", .infer = infer_length, .kernel = run_length},
    {.name = "SplitToSequence", .infer = infer_split_to_sequence, .kernel = run_split_to_sequence},
    {.name = "ConcatFromSequence", .infer = infer_concat_from_sequence, .kernel = run_concat_from_sequence},
    {.name = "SequenceMap", .infer = infer_map, .kernel = run_map},
});

}  // namespace

OpFamily sequence_ops() { return kOps; }

}  // namespace lathe
