#include "analysis/unknowns.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

namespace lathe {
namespace {

using Kind = ShapeLoss::Kind;
// An index into the list of losses.
using Origin = std::optional<size_t>;

constexpr auto kSizedByData = std::to_array<std::string_view>(
    {"Compress", "ImageDecoder", "NonMaxSuppression", "NonZero", "StringNormalizer", "StringSplit", "Unique"});

// The tensor that a sequence, an optional or a map holds in the end.
const Abstract& innermost(const Abstract& value) { return value.inner ? innermost(*value.inner) : value; }

// Whether the rank is known and each size has at least a symbol.
bool is_followed(const Abstract& value) {
  const Shape& shape = innermost(value).shape;
  return value.length == 0 || (shape && std::ranges::all_of(*shape, &Dim::is_known));
}

bool is_resolved(const Abstract& value) {
  const Shape& shape = innermost(value).shape;
  const auto has_resolved_items = [&] { return value.items && std::ranges::all_of(*value.items, is_resolved); };
  return value.length == 0 || (shape && std::ranges::all_of(*shape, &Dim::is_resolved)) || has_resolved_items();
}

std::vector<uint64_t> opaque_symbols(std::span<const Dim> dims) {
  std::vector<uint64_t> ids;
  for (const Dim& dim : dims) {
    for (const Symbol& symbol : dim.symbols()) {
      if (symbol.is_opaque()) ids.push_back(symbol.id);
    }
  }
  return ids;
}

// Whether the value could hold sizes, axes or scales, and some of them are unknown.
bool is_unknown_list(const Value* value) {
  if (!value || value->abstract.constant || value->abstract.rank().value_or(2) > 1) return false;
  const auto elements = value->abstract.elements();
  return elements ? !std::ranges::all_of(*elements, &Dim::is_known) : value->dtype() == DataType::Int64;
}

// The first input is the data, unless nothing else can be at fault.
const Value* unknown_operand(const Node& node) {
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    if (is_unknown_list(node.input(i))) return node.input(i);
  }
  return is_unknown_list(node.input(0)) ? node.input(0) : nullptr;
}

class Tracer {
 public:
  Tracer(const Graph& graph, const Analyzer& analyzer)
      : analyzer_(analyzer), of_shape_(graph.arena().value_count()), of_contents_(graph.arena().value_count()) {
    for (const Value* input : graph.inputs()) {
      if (is_resolved(input->abstract)) continue;
      const char* reason =
          input->abstract.inner ? "its elements may differ in shape" : "it is declared without a shape";
      blame(*input, add({Kind::Input, "input " + quote(input->name), reason}));
    }
    trace(graph);
  }

  std::vector<ShapeLoss> take() {
    std::erase_if(losses_, [](const ShapeLoss& loss) { return loss.values.empty(); });
    return std::move(losses_);
  }

 private:
  void trace(const Graph& graph) {
    for (const Node& node : graph) {
      Origin own;
      const auto own_origin = [&] { return own ? *own : own.emplace(add(explain(node))); };
      for (const Graph* subgraph : node.def ? node.subgraphs() : std::vector<Graph*>()) {
        for (const Value* input : subgraph->inputs()) {
          if (const auto& elements = input->abstract.symbolic) claim(*elements, own_origin());
          if (!is_resolved(input->abstract)) blame(*input, inherited(node, *input).value_or(own_origin()));
        }
        trace(*subgraph);
      }
      for (const Value* output : node.outputs()) {
        if (!output) continue;
        if (!is_resolved(output->abstract)) {
          const Origin earlier = inherited(node, *output);
          blame(*output, earlier ? *earlier : own_origin());
        }
        if (is_unknown_list(output)) of_contents_[output->id()] = origin_of_contents(node);
      }
    }
  }

  // The earlier loss that accounts for `value`, an output of the node or an input of its subgraph.
  Origin inherited(const Node& node, const Value& value) const {
    if ((!node.def && !node.callee) || analyzer_.conflicts().contains(node.id())) return {};
    if (const Origin origin = origin_of_symbols(value.abstract)) return origin;
    for (const Value* input : node.inputs()) {
      if (input && !is_followed(input->abstract) && of_shape_[input->id()]) return of_shape_[input->id()];
    }
    for (const Graph* subgraph : node.subgraphs()) {
      for (const Value* result : subgraph->outputs()) {
        if (of_shape_[result->id()]) return of_shape_[result->id()];
      }
    }
    const Value* operand = unknown_operand(node);
    return operand ? of_contents_[operand->id()] : Origin();
  }

  // Nothing if any size is new here.
  Origin origin_of_symbols(const Abstract& value) const {
    if (!is_followed(value) || !innermost(value).shape) return {};
    Origin first;
    for (const uint64_t id : opaque_symbols(*innermost(value).shape)) {
      const auto found = of_symbol_.find(id);
      if (found == of_symbol_.end()) return {};
      first = std::min(first.value_or(found->second), found->second);
    }
    return first;
  }

  // Contents that are computed from an unknown shape are lost where that was.
  Origin origin_of_contents(const Node& node) const {
    if (node.is("Shape") || node.is("Size")) return of_shape_[node.input(0)->id()];
    for (const Value* input : node.inputs()) {
      if (input && of_contents_[input->id()]) return of_contents_[input->id()];
    }
    return {};
  }

  ShapeLoss explain(const Node& node) const {
    const auto loss = [&](Kind kind, std::string reason) {
      return ShapeLoss{kind, to_string(node), std::move(reason)};
    };
    if (const auto found = analyzer_.conflicts().find(node.id()); found != analyzer_.conflicts().end()) {
      const Error& error = found->second.error;
      return loss(Kind::Conflict,
                  "it fails if it is reached: " + error.message + (error.cause.empty() ? "" : "; " + error.cause));
    }
    if (node.callee) return loss(Kind::Function, "the shape is lost within the function that it calls");
    if (!node.def) return loss(Kind::UnknownOp, node.schema ? "it does not fit the op's schema" : "the op is unknown");
    if (node.is("If")) return loss(Kind::Branches, "its branches give different shapes");
    if (node.has("body")) return loss(Kind::Loop, "the number of trips is unknown, or sizes change from trip to trip");
    if (std::ranges::contains(kSizedByData, node.op_type)) return loss(Kind::Data, "the size depends on the data");
    if (const Value* operand = unknown_operand(node)) {
      return loss(Kind::Operand, lathe::format("the contents of {} are not known", quote(operand->name)));
    }
    return loss(Kind::Inexact, "no expression gives the shape exactly for all sizes of the inputs");
  }

  size_t add(ShapeLoss loss) {
    losses_.push_back(std::move(loss));
    return losses_.size() - 1;
  }

  void claim(std::span<const Dim> dims, size_t origin) {
    for (const uint64_t id : opaque_symbols(dims)) of_symbol_.try_emplace(id, origin);
  }

  void blame(const Value& value, size_t origin) {
    of_shape_[value.id()] = origin;
    losses_[origin].values.push_back(&value);
    if (const Shape& shape = innermost(value.abstract).shape) claim(*shape, origin);
  }

  const Analyzer& analyzer_;
  std::vector<ShapeLoss> losses_;
  std::vector<Origin> of_shape_;  // By value id.
  std::vector<Origin> of_contents_;
  std::unordered_map<uint64_t, size_t> of_symbol_;
};

}  // namespace

std::string_view to_string(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"input", "unknown-op", "conflict", "data", "operand", "branches", "loop", "function", "inexact"});
  return kNames[static_cast<size_t>(kind)];
}

std::vector<ShapeLoss> trace_unknown_shapes(const Graph& graph, const Analyzer& analyzer) {
  return Tracer(graph, analyzer).take();
}

}  // namespace lathe
