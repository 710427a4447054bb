// Ops that move elements, and the arithmetic on shapes that steers them.
#include <algorithm>

#include "fuzz/draft.h"

namespace lathe::fuzz {
namespace {

Value* concat(Draft& d, const Values& parts, int64_t axis = 0) { return d.op("Concat", parts, {{"axis", axis}}); }

Value* with_axes(Draft& d) {
  Value* x = d.any();
  return d.rank(x) > 0 ? x : d.real(1);
}

Value* slice(Draft& d, Value* x, const Ints& axes) {
  Ints starts, ends, steps;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t step = d.opset() < 10 ? 1 : d.one_of({1, 1, 1, 1, 2, -1, -2});
    starts.push_back(step > 0 ? d.one_of({0, 0, 0, 1, 1, -1, -2, -9}) : d.one_of({-1, -1, 2, 9}));
    ends.push_back(step > 0 ? d.one_of<int64_t>({INT64_MAX, INT64_MAX, INT32_MAX, -1, 2, 3, 9})
                            : d.one_of<int64_t>({INT64_MIN, -9, 0}));
    steps.push_back(step);
  }
  if (d.opset() < 10) return d.op_with("Slice", x, {{"starts", starts}, {"ends", ends}, {"axes", axes}});
  return d.op_with("Slice", x, {{"starts", starts}, {"ends", ends}, {"axes", axes}, {"steps", steps}});
}

// A size, with some arithmetic done to it.
Value* computed_size(Draft& d, Value* x, int64_t axis) {
  Value* size = size_of(d, x, axis);
  while (d.one_in(2)) {
    const auto op_type = d.one_of({"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"});
    Value* other = d.one_in(3) ? size_of(d, x, d.between(0, d.rank(x) - 1)) : d.list({d.one_of({1, 2, 2, 3, -1, -2})});
    if (d.one_in(6)) {
      Value* half = d.op("Mul", {d.cast(size, DataType::Int32), d.filled(DataType::Int32, {}, 2)});
      size = d.cast(half, DataType::Int64);
    }
    size = d.one_in(4) ? d.op(op_type, {other, size}) : d.op(op_type, {size, other});
  }
  return size;
}

Value* reshape(Draft& d, Value* x) {
  const int64_t rank = d.rank(x);
  const Ints order = d.one_in(5) ? d.permutation(rank) : Ints();
  Values parts;
  bool has_rest = false;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t axis = order.empty() ? i : order[i], size = d.size(x, axis);
    if (d.one_in(6)) parts.push_back(d.list({1}));
    if (!has_rest && d.one_in(4)) {
      has_rest = true;
      parts.push_back(d.list({-1}));
      i += d.flag();
    } else if (order.empty() && i + 1 < rank && d.one_in(4)) {
      parts.push_back(d.op("Mul", {size_of(d, x, axis), size_of(d, x, axis + 1)}));
      ++i;
    } else if (size > 0 && size % 2 == 0 && d.one_in(2)) {
      parts.push_back(d.list({2, size / 2}));
    } else if (std::ssize(parts) == axis && d.one_in(4)) {
      parts.push_back(d.list({0}));
    } else if (size != 1 || d.one_in(2)) {
      parts.push_back(size > 0 && !d.one_in(4) ? d.list({size}) : size_of(d, d.like(x), axis));
    }
  }
  const bool allows_zero = d.opset() >= 14 && d.one_in(4);
  return d.op("Reshape", {x, parts.empty() ? d.list({}) : concat(d, parts)},
              allows_zero ? Attributes{{"allowzero", int64_t{1}}} : Attributes());
}

Value* squeeze(Draft& d, Value* x) {
  Ints ones;
  for (int64_t axis = 0; axis < d.rank(x); ++axis) {
    if (d.size(x, axis) == 1 && (ones.empty() || d.one_in(2))) ones.push_back(axis);
  }
  return ones.empty() ? x : d.op_with("Squeeze", x, {{"axes", ones}});
}

Value* regroup(Draft& d, Value* x) {
  switch (d.between(0, 5)) {
    case 0: return d.op_with("Unsqueeze", x, {{"axes", d.axes(d.rank(x) + 1)}});
    case 1: return squeeze(d, x);
    case 2: return d.op("Flatten", {x}, {{"axis", d.between(0, d.rank(x))}});
    case 3: return transpose(d, x, d.permutation(d.rank(x)));
    default: return reshape(d, x);
  }
}

void reshapes(Draft& d) {
  Value* const start = d.any();
  Value* x = start;
  for (int64_t links = d.between(1, 3); links > 0; --links) {
    x = regroup(d, x);
    if (d.one_in(4)) x = d.one_in(2) ? d.op("Abs", {x}) : d.op("Add", {x, d.partner(x)});
  }
  if (d.one_in(3)) d.op("Reshape", {x, d.op("Shape", {start})});
}

// Anything at all between a Transpose and, mostly, its inverse.
void between_transposes(Draft& d) {
  Value* x = d.real(2);
  const Ints perm = d.permutation(d.rank(x));
  Ints inverse(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) inverse[perm[i]] = static_cast<int64_t>(i);
  if (d.one_in(3)) transpose(d, d.like(x), perm);
  transpose(d, x, perm);
  for (int64_t steps = d.between(0, 2); steps > 0; --steps) d.grow();
  Value* y = d.any();
  transpose(d, y, d.rank(y) == d.rank(x) && !d.one_in(4) ? inverse : d.permutation(d.rank(y)));
}

void slices(Draft& d) {
  Value* x = with_axes(d);
  for (int64_t links = d.between(1, 2); links > 0; --links) x = slice(d, x, d.axes(d.rank(x)));
}

void computed_slice(Draft& d) {
  Value* x = with_axes(d);
  const int64_t axis = d.between(0, d.rank(x) - 1);
  Value* start = d.one_in(2) ? d.list({0}) : computed_size(d, x, axis);
  Value* y = d.op("Slice", {x, start, computed_size(d, x, axis), d.list({axis})});
  if (d.one_in(2)) d.op("Shape", {y});
}

void cut_and_join(Draft& d) {
  Value* x = with_axes(d);
  const int64_t axis = d.axis(x), size = d.size(x, axis),
                cut = d.between(size > 1 ? 1 : 0, std::max<int64_t>(size - 1, 1));
  Values parts;
  if (size > 1 && d.one_in(2)) {
    parts = d.op_with("Split", x, {{"split", {cut, size - cut}}}, {{"axis", axis}}, 2)->producer()->outputs();
  } else {
    parts = {d.op_with("Slice", x, {{"starts", {0}}, {"ends", {cut}}, {"axes", {axis}}}),
             d.op_with("Slice", x, {{"starts", {cut}}, {"ends", {INT64_MAX}}, {"axes", {axis}}})};
  }
  if (d.one_in(3)) parts[0] = d.op("Neg", {parts[0]});
  if (d.one_in(4)) std::swap(parts[0], parts[1]);
  if (!d.one_in(4)) concat(d, parts, d.one_in(6) ? d.axis(x) : axis);
}

void concats(Draft& d) {
  Value* x = with_axes(d);
  const int64_t axis = d.axis(x);
  Values parts{x};
  for (int64_t more = d.between(0, 2); more > 0; --more) parts.push_back(d.one_in(4) ? slice(d, x, {axis}) : d.like(x));
  Value* y = concat(d, parts, axis);
  if (d.one_in(3)) y = concat(d, {d.like(x), y}, d.one_in(4) ? d.axis(x) : axis);
  if (d.one_in(3)) slice(d, y, {axis});
}

void pads(Draft& d) {
  Value* x = d.real(1);
  for (int64_t links = d.between(1, 2); links > 0; --links) {
    Ints amounts(d.rank(x) * 2);
    for (int64_t& amount : amounts) amount = d.one_of({0, 0, 0, 0, 0, 1, 1, 2, -1});
    const std::string mode = d.one_of({"constant", "constant", "constant", "edge", "reflect"});
    if (mode != "constant") std::ranges::replace(amounts, -1, 0);
    x = pad(d, x, amounts, mode, d.one_of({0.0, 0.0, 1.5}));
  }
  if (d.one_in(4)) slice(d, x, d.axes(d.rank(x)));
}

void gathers(Draft& d) {
  Value* x = with_axes(d);
  const int64_t axis = d.axis(x), size = std::max<int64_t>(d.size(x, axis), 1);
  for (int64_t times = d.between(1, 3); times > 0; --times) {
    const Ints dims = d.one_of<Ints>({{}, {}, {1}, {2}, {size}, {1, 2}});
    Ints indices(element_count(dims));
    const bool ascends = d.one_in(2);
    int64_t next = indices.size() == 1 ? times - 1 : 0;
    for (int64_t& index : indices) index = ascends ? next++ % size : d.between(d.opset() >= 11 ? -size : 0, size - 1);
    d.op("Gather", {x, d.constant(Tensor::of(dims, indices))}, {{"axis", axis}});
  }
}

void indexing(Draft& d) {
  Value* x = d.real(1);
  const int64_t axis = d.axis(x);
  Value* first = d.filled(DataType::Int64, {1, 1}, 0);
  switch (d.between(0, 5)) {
    case 0: d.op("GatherElements", {x, d.op("ArgMax", {x}, {{"axis", axis}})}, {{"axis", axis}}); break;
    case 1: d.op("ScatterND", {x, first, d.op("Neg", {d.op("GatherND", {d.like(x), first})})}); break;
    case 2: d.op("Shape", {d.op("NonZero", {d.op("Relu", {x})})}); break;
    case 3: d.op("Trilu", {x}, {{"upper", d.flag()}}); break;
    case 4:
      d.op("OneHot", {d.op("ArgMin", {x}), d.list({3}), d.weights(DataType::Float, {2})}, {{"axis", axis}});
      break;
    default: d.op("Compress", {x, d.weights(DataType::Bool, {2}, 0, 0.125)}, {{"axis", axis}});
  }
}

void broadcasts(Draft& d) {
  Value* x = with_axes(d);
  Values parts;
  for (int64_t axis = d.between(0, d.rank(x) - 1); axis < d.rank(x); ++axis)
    parts.push_back(d.one_in(4) ? d.list({d.one_of({1, 1, -1, 2})}) : size_of(d, x, axis));
  Value* shape = d.one_in(3) ? d.op("Shape", {x}) : concat(d, parts);
  if (d.opset() >= 11 && d.one_in(3)) {
    // As PyTorch writes `expand`.
    Value* ones = d.op("ConstantOfShape", {d.op("Shape", {shape})}, {{"value", Tensor::list({1})}});
    shape =
        d.op("Where", {d.op("Equal", {shape, d.op("Mul", {ones, d.filled(DataType::Int64, {}, -1)})}), ones, shape});
  }
  Value* spread = d.one_in(3) ? d.cast(d.op("ConstantOfShape", {shape},
                                            {{"value", Tensor::of<float>({1}, {d.one_of({0.0F, 1.0F, 2.0F})})}}),
                                       d.type(x))
                              : d.op("Expand", {d.partner(x), shape});
  if (!d.one_in(3)) d.op(d.one_of({"Add", "Mul", "Sub"}), {d.one_in(2) ? x : d.partner(x), spread});
}

void tile(Draft& d) {
  Value* x = with_axes(d);
  Ints repeats(d.rank(x));
  for (int64_t& count : repeats) count = d.one_of({1, 1, 2});
  Value* y = d.op("Tile", {x, d.list(repeats)});
  if (d.one_in(2)) d.op("Add", {y, d.partner(y)});
}

void shape_arithmetic(Draft& d) {
  Value* x = with_axes(d);
  const int64_t axis = d.between(0, d.rank(x) - 1);
  Value* size = computed_size(d, x, axis);
  switch (d.between(0, 4)) {
    case 0: d.op(d.one_of({"Equal", "Less", "Greater"}), {size, computed_size(d, x, axis)}); break;
    case 1: d.op("Sqrt", {d.cast(d.op("Size", {x}), DataType::Float)}); break;
    case 2: d.op("ConstantOfShape", {concat(d, {size, d.list({2})})}); break;
    default:
      const auto number = [&](std::initializer_list<int64_t> choices) {
        return d.constant(Tensor::scalar(d.one_of(choices)));
      };
      Value* range = d.op("Range", {number({0, 0, 1}), d.op_with("Squeeze", size, {{"axes", {0}}}), number({1, 1, 2})});
      if (d.one_in(2)) d.op("Gather", {x, range}, {{"axis", axis}});
  }
}

constexpr auto kRecipes = std::to_array<Recipe>({
    {9, reshapes},
    {9, between_transposes},
    {3, slices},
    {2, computed_slice},
    {3, cut_and_join},
    {3, concats},
    {2, pads},
    {3, gathers},
    {2, indexing},
    {4, broadcasts},
    {1, tile},
    {3, shape_arithmetic},
});

}  // namespace

Value* transpose(Draft& d, Value* x, const Ints& perm) {
  return perm.empty() ? x : d.op("Transpose", {x}, {{"perm", perm}});
}

Value* pad(Draft& d, Value* x, const Ints& pads, const std::string& mode, double fill) {
  if (d.opset() < 11) return d.op("Pad", {x}, {{"pads", pads}, {"mode", mode}, {"value", static_cast<float>(fill)}});
  Values inputs{x, d.list(pads)};
  if (fill != 0 || d.one_in(2)) inputs.push_back(d.filled(d.type(x), {}, fill));
  return d.op("Pad", inputs, {{"mode", mode}});
}

Value* size_of(Draft& d, Value* x, int64_t axis) {
  if (d.opset() >= 15 && d.one_in(3)) return d.op("Shape", {x}, {{"start", axis}, {"end", axis + 1}});
  Value* shape = d.op("Shape", {x});
  if (d.one_in(3)) return d.op_with("Slice", shape, {{"starts", {axis}}, {"ends", {axis + 1}}});
  if (d.one_in(2)) return d.op("Gather", {shape, d.list({axis})});
  return d.op_with("Unsqueeze", d.op("Gather", {shape, d.constant(Tensor::scalar(axis))}), {{"axes", {0}}});
}

std::span<const Recipe> shape_recipes() { return kRecipes; }

}  // namespace lathe::fuzz
