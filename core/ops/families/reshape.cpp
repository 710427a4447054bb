// Ops that read a shape, or change it and leave the elements in their order.
#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/common.h"
#include "ops/parameters.h"

namespace lathe {
namespace {

void infer_shape(Inference& call) {
  const Shape& shape = call.input(0).shape;
  if (!shape) return call.set_shape(0, Dims(1));
  const auto [first, last] = shape_axes(call.op, std::ssize(*shape));
  call.set_output(0,
                  Abstract::of(DataType::Int64, {last - first}, Dims(shape->begin() + first, shape->begin() + last)));
}

void infer_size(Inference& call) { call.set_output(0, Abstract::of(DataType::Int64, {}, {call.input(0).count()})); }

void run_inferred(Evaluation& call) { call.set_output(0, call.inferred[0].constant); }

// `dim` with `symbol` taken to stay within `bounds`.
Dim narrowed(const Dim& dim, Symbol symbol, Bounds bounds) {
  symbol.bounds = bounds;
  return substitute(dim, [&](const Symbol& other) {
    return other.id == symbol.id && other.name == symbol.name ? std::optional(Dim(symbol)) : std::nullopt;
  });
}

// `element` without the small values of its symbols for which a tensor of `sizes` is empty.
Dim unless_empty(Dim element, const Dims& sizes) {
  constexpr int64_t kFirstStep = 1 << 10;
  for (const Symbol& symbol : element.symbols()) {
    int64_t least = symbol.bounds.low;
    for (int64_t step = kFirstStep; step > 0; step /= 2) {
      const auto is_zero = [&](const Dim& size) {
        return narrowed(size, symbol, {least, least + step - 1}).bounds().high <= 0;
      };
      if (least + step <= symbol.bounds.high && std::ranges::any_of(sizes, is_zero)) least += step;
    }
    element = narrowed(element, symbol, {least, symbol.bounds.high});
  }
  return element;
}

// Whether a tensor of `sizes` is empty whenever `element` is 0.
bool is_zero_only_if_empty(const Dim& element, const Dims& sizes) {
  const auto is_size = [&](const Dim& size) { return size == element; };
  const auto follows = [&](const Dim& size) {
    return !size.is_constant() && always_at_most(minimum(size, 1), element);
  };
  if (std::ranges::any_of(sizes, is_size)) return true;
  Dim count = 1;
  for (const Dim& size : sizes) count = size.is_known() ? count * size : count;
  return exact_div(count, element).is_known() || std::ranges::any_of(sizes, follows) ||
         unless_empty(element, sizes).bounds().low >= 1;
}

// Whether `symbol`, by being `value`, makes the element at `axis` copy a size that is not 0, and the Reshape still
// succeeds. That takes another size of 0 or a -1, since the input is empty then.
bool copies_and_succeeds_at(const Symbol& symbol, int64_t value, const Dims& target, const Dims& input, size_t axis) {
  const auto at = [&](const Dim& size) { return narrowed(size, symbol, {value, value}); };
  if (symbol.bounds.low > value || never_equal(at(target[axis]), 0) || at(input[axis]) == 0) return false;
  // At 1, only what the symbol makes 0 by itself counts, such as `width // 2`.
  if (value > 0 && at(target[axis]) != 0) return false;
  // An unknown element may be either.
  if (!std::ranges::all_of(target, &Dim::is_known)) return true;
  bool has_zero = false;
  for (size_t i = 0; i < target.size(); ++i) {
    has_zero = has_zero || (at(target[i]) == 0 && i < input.size() && at(input[i]) == 0);
  }
  return has_zero != std::ranges::contains(target, Dim(-1));
}

// Two symbols that are 0 at once are not tried: `[batch * seq, 768]` to `[batch, seq, 768]` is taken to give just that.
bool may_copy_and_succeed(const Dims& target, const Dims& input, size_t axis) {
  return std::ranges::any_of(target[axis].symbols(), [&](const Symbol& symbol) {
    return copies_and_succeeds_at(symbol, 0, target, input, axis) ||
           copies_and_succeeds_at(symbol, 1, target, input, axis);
  });
}

// The size that a target element other than -1 stands for at `axis`, where 0 copies the input's.
Dim size_or_copy(const Dims& target, const Shape& input, size_t axis) {
  const Dim& element = target[axis];
  if (element.bounds().low >= 1) return element;
  if (!input) return {};
  if (axis >= input->size()) {
    if (element == 0) fail("the 0 at position {} of the target has no dimension to copy", axis);
    return element;
  }
  const Dim& copied = (*input)[axis];
  if (element == 0) return copied;
  if (element == copied || (is_zero_only_if_empty(element, *input) && !may_copy_and_succeed(target, *input, axis)))
    return element;
  return element + copied * (1 - minimum(element, 1));
}

// The size at `axis` that gives `output` as many elements as `input`. The other sizes are taken to be nonzero.
Dim remaining_size(Dims input, const Dims& output, size_t axis, const Dims& copied) {
  Dim divisor = 1;
  for (size_t i = 0; i < output.size(); ++i) {
    if (i == axis) continue;
    // Cancelling first keeps the expressions short, and works for a copied size that is unknown.
    const bool is_unknown_copy = !output[i].is_known() && i < copied.size() && copied[i] == 0;
    const auto same = is_unknown_copy ? input.begin() + i : std::ranges::find(input, output[i]);
    if (same == input.end()) {
      divisor = divisor * output[i];
    } else {
      *same = 1;
    }
  }
  const Dim count = product(input);
  const Dim quotient = exact_div(count, divisor);
  return quotient.is_known() ? quotient : floor_div(count, divisor);
}

// Makes unknown the symbolic elements that may be -1 at run time.
void forget_possible_wildcards(Dims& target, const Abstract& data) {
  const auto is_doubtful = [](const Dim& element) { return element.is_known() && element.bounds().low < 0; };
  // There can be only one -1, and none among elements that already multiply to the count.
  if (std::ranges::contains(target, Dim(-1)) || std::ranges::none_of(target, is_doubtful)) return;
  if (product(target) != data.count()) std::ranges::replace_if(target, is_doubtful, Dim());
}

void infer_reshape(Inference& call) {
  const Abstract& data = call.input(0);
  auto target = integer_list(call.input(1));
  if (!target) return;
  if (std::ssize(*target) > kMaxRank) fail("a result would have more than {} axes", kMaxRank);
  const auto wildcards = std::ranges::count(*target, Dim(-1));
  if (wildcards > 1 || std::ranges::any_of(*target, [](const Dim& e) { return e.bounds().high < -1; })) {
    fail("{} is no target for a Reshape", escape_controls(lathe::format("{}", *target)));
  }
  forget_possible_wildcards(*target, data);
  const bool zero_copies = !call.op.flag("allowzero");
  Dims shape = *target;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == -1) shape[i] = Dim();
    if (zero_copies && shape[i].is_known()) shape[i] = size_or_copy(*target, data.shape, i);
  }

  // One unknown size follows from the count like a -1, except that it may also stand beside a 0.
  const auto open = wildcards == 1 ? std::ranges::find(*target, Dim(-1)) - target->begin()
                                   : std::ranges::find(shape, false, &Dim::is_known) - shape.begin();
  const auto may_be_zero = [](const Dim& size) { return size.bounds().low < 1; };
  if (open < std::ssize(shape) && data.shape && (wildcards == 1 || std::ranges::count_if(shape, may_be_zero) == 1)) {
    if (std::ranges::contains(shape, Dim(0))) fail("the -1 in the target cannot be solved beside a size of 0");
    shape[open] = remaining_size(*data.shape, shape, open, zero_copies ? *target : Dims());
  }
  if (wildcards == 0 || to_constants(shape))
    call.require_equal(data.count(), product(shape), "the numbers of elements");
  call.set_shape(0, std::move(shape));
}

void infer_flatten(Inference& call) {
  const Shape& shape = call.input(0).shape;
  int64_t axis = call.op.integer("axis");
  if (!shape) return call.set_shape(0, Dims{axis == 0 ? 1 : Dim(), Dim()});
  if (axis != std::ssize(*shape)) axis = normalize_axis(axis, std::ssize(*shape));
  const std::span<const Dim> sizes = *shape;
  call.set_shape(0, Dims{product(sizes.first(axis)), product(sizes.subspan(axis))});
}

// For axes that are not known: `sign` says whether they come or go.
void infer_rank_from_axes(Inference& call, int64_t sign) {
  const auto rank = call.input(0).rank();
  const Dim count = call.input(1).count();
  if (!rank || !count.is_constant() || count.value() < 1 || count.value() > kMaxRank) return;
  if (const int64_t result = *rank + sign * count.value(); result >= 0) call.set_shape(0, Dims(result));
}

void infer_squeeze(Inference& call) {
  const auto axes = squeezed_axes(call);
  if (!axes) return infer_rank_from_axes(call, -1);
  Dims shape = *call.input(0).shape;
  for (auto axis = axes->rbegin(); axis != axes->rend(); ++axis) {
    call.require_equal(shape[*axis], 1, "the size of a squeezed axis and 1");
    shape.erase(shape.begin() + *axis);
  }
  call.set_shape(0, std::move(shape));
}

void infer_unsqueeze(Inference& call) {
  const auto axes = unsqueezed_axes(call);
  if (!axes) return infer_rank_from_axes(call, 1);
  Dims shape = *call.input(0).shape;
  for (const int64_t axis : *axes) shape.insert(shape.begin() + axis, 1);
  call.set_shape(0, std::move(shape));
}

void run_reshape(Evaluation& call) { call.set_output(0, call.input(0).reshaped(call.output_dims(0))); }

constexpr OpDef reshaping(std::string_view name, void (*infer)(Inference&), const AxisBehaviour& axes) {
  return {
      .name = name, .infer = infer, .kernel = run_reshape, .only_reshapes = true, .moves = kFirstInput, .axes = &axes};
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Shape", .infer = infer_shape, .kernel = run_inferred, .axes = &axes::kShape},
    {.name = "Size", .infer = infer_size, .kernel = run_inferred},
    reshaping("Reshape", infer_reshape, axes::kReshape),
    reshaping("Flatten", infer_flatten, axes::kReshape),
    reshaping("Squeeze", infer_squeeze, axes::kSqueeze),
    reshaping("Unsqueeze", infer_unsqueeze, axes::kUnsqueeze),
});

}  // namespace

OpFamily reshape_ops() { return kOps; }

}  // namespace lathe
