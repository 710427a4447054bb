#include "ops/loop_body.h"

#include <algorithm>

#include "ir/graph.h"

namespace lathe {
namespace {

// Real loops settle in two or three passes. One that has not by then keeps only its types.
constexpr int kMaxPasses = 6;
constexpr int kMaxBroadenedDepth = 3;

// No trip can change a type.
Abstract type_alone(const Abstract& value) {
  Abstract result{.kind = value.kind, .dtype = value.dtype};
  if (value.inner) result.inner = std::make_shared<Abstract>(type_alone(*value.inner));
  return result;
}

// A body may return a plain value for a carried optional.
bool is_unwrapped(const Abstract& before, const Abstract& after) {
  return before.kind == ValueKind::Optional && after.kind != ValueKind::Optional && after.kind != ValueKind::Unknown;
}

}  // namespace

void require_arity(const Graph& graph, size_t input_count, size_t output_count) {
  if (graph.inputs().size() != input_count || graph.outputs().size() != output_count) {
    fail("the subgraph {} has {} inputs and {} outputs, but must have {} and {}", quote(graph.name),
         graph.inputs().size(), graph.outputs().size(), input_count, output_count);
  }
}

LoopBody::LoopBody(const Inference& call, size_t input_count, size_t output_count)
    : call_(call), body_(call.op.graph("body")) {
  require_arity(body_, input_count, output_count);
}

bool LoopBody::is_deep() const {
  int depth = 0;
  for (const Node* owner = body_.owner(); owner; owner = owner->graph().owner()) depth += owner->has("body") ? 1 : 0;
  return depth > kMaxBroadenedDepth;
}

// An opaque symbol can enter the body only with the node's inputs or with the outer values that it reads.
bool LoopBody::is_outer(const Dim& dim) {
  if (dim.is_resolved() || !dim.is_known()) return dim.is_known();
  if (!outer_symbols_) {
    outer_symbols_.emplace();
    const auto note = [this](const Dim& outer) {
      for (const Symbol& symbol : outer.symbols()) {
        if (symbol.is_opaque()) outer_symbols_->push_back(symbol.id);
      }
      return outer;
    };
    for (size_t i = 0; i < call_.inputs.size(); ++i) map_dims(call_.input(i), note);
    for (const Value* value : body_.owner() ? captures(*body_.owner()) : Values()) map_dims(value->abstract, note);
  }
  return std::ranges::all_of(dim.symbols(), [this](const Symbol& symbol) {
    return !symbol.is_opaque() || std::ranges::contains(*outer_symbols_, symbol.id);
  });
}

Abstract LoopBody::without_inner_sizes(Abstract value) {
  return map_dims(std::move(value), [this](const Dim& dim) { return is_outer(dim) ? dim : Dim(); });
}

Abstract LoopBody::with_symbols(Abstract value) const {
  const auto name = [this](Dim& size) {
    if (!size.is_known()) size = call_.host.fresh_size(kSizeBounds);
  };
  if (value.shape) std::ranges::for_each(*value.shape, name);
  if (value.kind == ValueKind::Sequence) name(value.length);
  return value;
}

std::vector<Abstract> LoopBody::infer_trip(std::span<const Abstract> inputs) {
  std::vector<Abstract> outputs = call_.host.infer_graph(body_, inputs, false);
  for (Abstract& output : outputs) output = without_inner_sizes(std::move(output));
  return outputs;
}

// Whether anything changed.
bool LoopBody::broaden_carried() {
  bool has_changed = false;
  for (Carried& value : carried_) {
    Abstract next = without_inner_sizes(value.leaving);
    if (is_unwrapped(value.invariant, next)) next = Abstract::optional(std::move(next), 1);
    next = refine(join(value.invariant, next), type_alone(value.initial));
    has_changed = has_changed || !same_facts(next, value.invariant);
    value.invariant = std::move(next);
  }
  return has_changed;
}

std::vector<Abstract> LoopBody::infer_trips(std::vector<Abstract> inputs, size_t first_input, size_t first_output,
                                            size_t count) {
  for (size_t i = 0; i < count; ++i) carried_.push_back({inputs[first_input + i], inputs[first_input + i]});
  for (int passes_left = is_deep() ? 0 : kMaxPasses;; --passes_left) {
    for (size_t i = 0; i < count; ++i) {
      Carried& value = carried_[i];
      if (passes_left == 0) value.invariant = type_alone(value.initial);
      inputs[first_input + i] = value.entering = with_symbols(value.invariant);
    }
    std::vector<Abstract> outputs = call_.host.infer_graph(body_, inputs, false);
    for (size_t i = 0; i < count; ++i) carried_[i].leaving = outputs[first_output + i];
    if (passes_left > 0 && broaden_carried()) continue;
    for (Abstract& output : outputs) output = without_inner_sizes(std::move(output));
    return outputs;
  }
}

Abstract LoopBody::carried_after(size_t i, const Dim& trips) {
  const Carried& value = carried_[i];
  const bool unwraps = is_unwrapped(value.initial, value.leaving);
  Abstract result = trips == 0 ? value.initial : value.invariant;
  if (unwraps) result = Abstract(result.element());
  result = refine(result, trips.bounds().low > 0 ? without_inner_sizes(value.leaving) : type_alone(value.leaving));
  if (unwraps) return result;

  const auto extrapolate = [&](Dim& size, const Dim& initial, const Dim& step) {
    if (!size.is_known() && is_outer(step)) size = initial + trips * step;
  };
  const auto rank = result.rank();
  if (rank && value.initial.rank() == rank && value.entering.rank() == rank && value.leaving.rank() == rank) {
    for (int64_t axis = 0; axis < *rank; ++axis) {
      extrapolate((*result.shape)[axis], value.initial.dim(axis), value.leaving.dim(axis) - value.entering.dim(axis));
    }
  }
  if (result.kind == ValueKind::Sequence) {
    extrapolate(result.length, value.initial.length, value.leaving.length - value.entering.length);
  }
  return result;
}

}  // namespace lathe
