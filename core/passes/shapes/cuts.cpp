#include "passes/shapes/cuts.h"

#include <algorithm>
#include <numeric>

#include "ops/common.h"
#include "ops/shapes.h"
#include "passes/shapes/reshapes.h"

namespace lathe {
namespace {

constexpr int kSliceInputsOpset = 10;
constexpr int kSplitInputOpset = 13;
constexpr int64_t kLongBlock = 16;
// Finding one part's place takes a walk over those before it.
constexpr size_t kMaxParts = 256;

std::optional<Cut> cut_of_slice(const Node& slice) {
  const auto axes = slice_axes(slice);
  if (!axes) return std::nullopt;
  Value& source = *slice.input(0);
  std::optional<Cut> cut;
  for (const SliceAxis& axis : *axes) {
    const Dim size = source.abstract.dim(axis.axis);
    const SliceRange range = slice_range(axis, size);
    if (range.step == 1 && range.count == size) continue;
    if (cut || (range.step != 1 && range.count != 1)) return std::nullopt;
    cut = {&source, axis.axis, range.first, range.count};
  }
  return cut;
}

std::optional<Cut> cut_of_gather(const Node& gather, int64_t axis) {
  const Abstract& indices = gather.input(1)->abstract;
  if (!indices.constant || indices.constant.rank() > 1 || indices.constant.count() > kMaxElements) return std::nullopt;
  const Ints picks = *indices.integers();
  if (picks.empty() || picks[0] < -kMaxSize || picks[0] > kMaxSize) return std::nullopt;
  for (int64_t i = 0; i < std::ssize(picks); ++i) {
    if (picks[i] != picks[0] + i || (picks[i] < 0) != (picks[0] < 0)) return std::nullopt;
  }
  const Dim first = picks[0] < 0 ? gather.input(0)->abstract.dim(axis) + picks[0] : picks[0];
  return Cut{gather.input(0), axis, first, std::ssize(picks), indices.constant.rank() == 0};
}

}  // namespace

std::optional<Cut> cut_of(const Value& value) {
  const Node* node = value.producer();
  if (!node || !node->input(0) || !node->input(0)->shape()) return std::nullopt;
  if (node->is("Slice")) return cut_of_slice(*node);
  if (!node->is("Gather") && !(node->is("Split") && node->outputs().size() <= kMaxParts)) return std::nullopt;
  const int64_t axis = normalize_axis(node->integer("axis", 0), *node->input(0)->abstract.rank());
  if (node->is("Gather")) return cut_of_gather(*node, axis);
  const Dims sizes = split_sizes(*node);
  const auto own = sizes.begin() + value.output_index();
  return Cut{node->input(0), axis, std::accumulate(sizes.begin(), own, Dim(0)), *own};
}

std::optional<Cut> pick_of(const Value& value) {
  if (!is_reshaping(value.producer())) return cut_of(value);
  const Value& part = *value.producer()->input(0);
  auto cut = cut_of(part);
  if (!cut || cut->drops_axis || cut->count != 1) return std::nullopt;
  if (!same_shape(value.shape(), without_axis(part.shape(), cut->axis))) return std::nullopt;
  cut->drops_axis = true;
  return cut;
}

bool has_long_blocks(std::span<const Dim> sizes) {
  Dim least = 1;
  for (const Dim& size : sizes) least = least * maximum(size, 1);
  return always_at_most(kLongBlock, least);
}

bool gathers_quickly(const Value& source, int64_t axis) {
  const std::span<const Dim> sizes = *source.shape();
  return has_long_blocks(sizes.subspan(axis + 1)) || always_at_most(product(sizes.first(axis)), kLongBlock);
}

Value& make_slice(Value& x, const std::vector<SliceAxis>& axes, Rewriter& rw) {
  const auto list = [&](const auto& field) {
    Ints numbers;
    for (const SliceAxis& axis : axes) numbers.push_back(Dim(axis.*field).value());
    return numbers;
  };
  const bool has_steps = std::ranges::any_of(axes, [](const SliceAxis& axis) { return axis.step != 1; });
  if (rw.opset() < kSliceInputsOpset && !has_steps) {
    return rw.make(
        "Slice", {&x},
        {{"axes", list(&SliceAxis::axis)}, {"ends", list(&SliceAxis::end)}, {"starts", list(&SliceAxis::start)}});
  }
  const auto input = [&](const auto& field, const char* name) { return &rw.constant(Tensor::list(list(field)), name); };
  return rw.make("Slice", {&x, input(&SliceAxis::start, "starts"), input(&SliceAxis::end, "ends"),
                           input(&SliceAxis::axis, "axes"), has_steps ? input(&SliceAxis::step, "steps") : nullptr});
}

Value& make_cut(const Cut& cut, Rewriter& rw) {
  Value& x = *cut.source;
  const bool is_whole = cut.count == x.abstract.dim(cut.axis);
  if (!cut.drops_axis) return is_whole ? x : make_slice(x, {{cut.axis, cut.first, cut.first + cut.count}}, rw);
  if (is_whole) return rw.make_with_list("Squeeze", {&x}, "axes", {cut.axis});
  return rw.make("Gather", {&x, &rw.constant(Tensor::scalar(cut.first.value()), "index")}, {{"axis", cut.axis}});
}

Values make_split(Value& x, int64_t axis, const Ints& sizes, Rewriter& rw) {
  Operation split{.op_type = "Split", .attributes = {{"axis", axis}}};
  Values inputs{&x};
  if (rw.opset() < kSplitInputOpset) {
    split.set({"split", sizes});
  } else {
    inputs.push_back(&rw.constant(Tensor::list(sizes), "split"));
  }
  return rw.make_node(std::move(split), inputs, sizes.size()).outputs();
}

}  // namespace lathe
