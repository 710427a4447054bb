#include "passes/shapes/size_builder.h"

#include <algorithm>

namespace lathe {
namespace {

constexpr int kShapeRangeOpset = 15;
constexpr size_t kMaxSources = 8;  // For one size.
constexpr size_t kMaxRun = 8;      // Of sizes that are fetched together.
constexpr int kMaxDepth = 64;

bool are_neighbours(const Ints& axes) {
  return std::ranges::adjacent_find(axes, [](int64_t a, int64_t b) { return b != a + 1; }) == axes.end();
}

// Prefers the axis after the last, so that equal sizes side by side make a range.
std::optional<Ints> axes_with(const Dims& shape, std::span<const Dim> sizes) {
  Ints axes;
  for (const Dim& size : sizes) {
    auto found = std::find(shape.begin() + (axes.empty() ? 0 : axes.back() + 1), shape.end(), size);
    if (found == shape.end()) found = std::ranges::find(shape, size);
    if (found == shape.end()) return std::nullopt;
    axes.push_back(found - shape.begin());
  }
  return axes;
}

}  // namespace

bool computes_sizes(const Node& node) {
  const auto is_sizes = [](const Value* output) {
    return output && output->dtype() == DataType::Int64 && holds_sizes(*output);
  };
  return node.def && std::ranges::all_of(node.outputs(), is_sizes) && node.subgraphs().empty() && !is_kept(node);
}

SizeBuilder::SizeBuilder(const Graph& graph, Rewriter& rw) : graph_(graph), rw_(rw) {
  for (Value* input : graph.inputs()) add_source(*input);
}

// A Shape on any other tensor could keep a runtime from fusing the nodes around that.
void SizeBuilder::pass_by(Node& node) {
  if (node.is("Shape") && !node.input(0)->is_input()) add_source(*node.input(0));
  for (Value* output : node.outputs()) {
    const Dims& sizes = *output->abstract.symbolic;
    if (sizes.size() == 1 && output->abstract.rank() <= 1) holders_.add(DataType::Int64, {}, sizes, *output);
  }
}

void SizeBuilder::add_source(Value& tensor) {
  if (!tensor.abstract.is_tensor() || !tensor.shape()) return;
  for (const Dim& size : *tensor.shape()) {
    if (size.is_constant()) continue;
    Values& sources = sources_[size.hash()];
    if (sources.size() < (tensor.is_input() ? kMaxSources : 1)) sources.push_back(&tensor);
  }
}

int SizeBuilder::cost_of_reading(const Source& source) const {
  const Dims& shape = *source.tensor->shape();
  const bool is_range = are_neighbours(source.axes);
  if (find_list(shape)) return 0;
  return is_range && (source.axes.size() == shape.size() || rw_.opset() >= kShapeRangeOpset) ? 1 : 2;
}

std::optional<SizeBuilder::Source> SizeBuilder::find_source(std::span<const Dim> sizes) const {
  std::optional<Source> best;
  for (const Dim& size : sizes.first(std::min(sizes.size(), kMaxRun))) {
    const auto found = size.is_constant() ? sources_.end() : sources_.find(size.hash());
    if (found == sources_.end()) continue;
    for (Value* tensor : found->second) {
      auto axes = axes_with(*tensor->shape(), sizes);
      if (!axes) continue;
      Source source{tensor, std::move(*axes)};
      if (!best || cost_of_reading(source) < cost_of_reading(*best)) best = std::move(source);
    }
  }
  return best;
}

Value& SizeBuilder::read(const Source& source, bool as_scalar) {
  const auto& [tensor, axes] = source;
  const Dims& sizes = *tensor->shape();
  const bool is_range = !as_scalar && are_neighbours(axes);
  const bool is_whole = is_range && axes.size() == sizes.size();
  Value* shape = find_list(sizes);
  if (!shape && is_range && !is_whole && rw_.opset() >= kShapeRangeOpset) {
    return rw_.make("Shape", {tensor}, {{"end", axes.back() + 1}, {"start", axes[0]}});
  }
  if (!shape) shape = &note_list(sizes, rw_.make("Shape", {tensor}));
  if (is_whole) return *shape;
  return rw_.make("Gather", {shape, &rw_.constant(as_scalar ? Tensor::scalar(axes[0]) : Tensor::list(axes), "axes")});
}

Value* SizeBuilder::find_list(std::span<const Dim> sizes) const {
  return built_.find(DataType::Int64, {std::ssize(sizes)}, sizes);
}

Value& SizeBuilder::note_list(std::span<const Dim> sizes, Value& list) {
  built_.add(DataType::Int64, {std::ssize(sizes)}, Dims(sizes.begin(), sizes.end()), list);
  return list;
}

// A later holder may be computed from the very list that is being built.
Value* SizeBuilder::find_holder(const Dim& size, const Node& before) const {
  Value* holder = holders_.find(DataType::Int64, {}, std::span(&size, 1));
  return holder && holder->producer()->precedes(before) ? holder : nullptr;
}

// Arithmetic on scalars is done on lists of one element instead, which saves the Unsqueeze.
Value& SizeBuilder::as_list(Value& holder) {
  if (holder.abstract.rank() == 1) return build(holder);
  const Dims& size = *holder.abstract.symbolic;
  if (Value* list = find_list(size)) return *list;
  if (const auto source = find_source(size)) return note_list(size, read(*source, false));
  const Node& node = *holder.producer();
  const auto lifts = [this](const Value* input) { return input && is_rebuilt(*input); };
  const bool can_lift = node.def->elementwise && std::ranges::any_of(node.inputs(), lifts) && !node.is("Clip");
  if (!can_lift || built_.find(holder) || !has_sole_use(holder) || depth_ > kMaxDepth / 2) {
    return note_list(size, rw_.make_with_list("Unsqueeze", {&build(holder)}, "axes", {0}));
  }
  ++depth_;
  Values inputs = node.inputs();
  for (Value*& input : inputs) input = lifts(input) ? &as_list(*input) : input;
  --depth_;
  return note_list(size, *rw_.remake(node, inputs).output());
}

// Takes from the front of `sizes` as many as one value can give.
Value& SizeBuilder::build_part(std::span<const Dim>& sizes, const Node& before) {
  const auto take = [&](size_t count) { return std::exchange(sizes, sizes.subspan(count)).first(count); };
  const auto is_other_kind = [&](const Dim& size) { return size.is_constant() != sizes[0].is_constant(); };
  const auto run = static_cast<size_t>(std::ranges::find_if(sizes, is_other_kind) - sizes.begin());
  if (sizes[0].is_constant()) return rw_.constant(Tensor::list(*to_constants(take(run))), "sizes");
  for (size_t count = std::min(run, kMaxRun); count > 0; --count) {
    if (Value* list = find_list(sizes.first(count))) return note_list(take(count), *list);
    if (std::ranges::all_of(sizes.first(count), [&](const Dim& size) { return find_list({&size, 1}); })) continue;
    if (const auto source = find_source(sizes.first(count))) return note_list(take(count), read(*source, false));
  }
  return as_list(*find_holder(take(1)[0], before));
}

Value* SizeBuilder::assemble(std::span<const Dim> sizes, const Node& before) {
  const auto is_at_hand = [&](const Dim& size) {
    return size.is_constant() || find_source(std::span(&size, 1)) || find_holder(size, before);
  };
  if (!std::ranges::all_of(sizes, is_at_hand)) return nullptr;
  Values parts;
  while (!sizes.empty()) parts.push_back(&build_part(sizes, before));
  return parts.size() == 1 ? parts[0] : &rw_.make("Concat", parts, {{"axis", int64_t{0}}});
}

Value& SizeBuilder::copy(const Value& old) {
  const Node& node = *old.producer();
  Values inputs = node.inputs();
  for (Value*& input : inputs) input = input ? &build(*input) : nullptr;
  const Node& made = rw_.remake(node, inputs);
  for (size_t i = 0; i < made.outputs().size(); ++i) built_.add(*node.output(i), *made.output(i));
  return *made.output(old.output_index());
}

Value& SizeBuilder::build_new(Value& old) {
  const Dims& sizes = *old.abstract.symbolic;
  const int64_t rank = *old.abstract.rank();
  const Node& node = *old.producer();
  if (rank > 1) return copy(old);
  const auto source = find_source(sizes);
  // A Shape is one node already, unless it also keeps a tensor alive.
  const bool is_shape = node.is("Shape") && node.input(0)->uses().size() > 1;
  if (source && (!is_shape || cost_of_reading(*source) < 2)) return read(*source, rank == 0);
  Value* list = rank == 1 && !is_shape ? assemble(sizes, node) : nullptr;
  return list ? *list : copy(old);
}

bool SizeBuilder::is_rebuilt(const Value& value) const {
  return &value.graph() == &graph_ && value.producer() && computes_sizes(*value.producer());
}

Value& SizeBuilder::build(Value& old) {
  if (!is_rebuilt(old)) return old;
  if (Value* known = built_.find(old)) return *known;
  if (++depth_ > kMaxDepth) fail("a size is computed in more than {} steps", kMaxDepth);
  Value& made = build_new(old);
  --depth_;
  built_.add(old, made);
  return made;
}

}  // namespace lathe
