#include "runtime/compare/input_roles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "ir/model.h"
#include "ops/op.h"
#include "support/format.h"

namespace lathe {
namespace {

using Kind = InputRole::Kind;

// An input of an op that counts along an axis of another.
struct IndexInput {
  std::string_view op;
  uint32_t index;
  uint32_t table;
  int64_t axis;            // Unless the op has the attribute "axis".
  bool is_length = false;  // From 1 to the size, not from 0 to one less.
};

constexpr auto kIndexInputs = std::to_array<IndexInput>({
    {"Gather", 1, 0, 0},
    {"GatherElements", 1, 0, 0},
    {"GatherBlockQuantized", 1, 0, 0},
    {"GroupedMatMul", 2, 1, 0},
    {"Scatter", 1, 0, 0},
    {"ScatterElements", 1, 0, 0},
    {"ArrayFeatureExtractor", 1, 0, -1},
    {"NegativeLogLikelihoodLoss", 1, 0, 1},
    {"SoftmaxCrossEntropyLoss", 1, 0, 1},
    {"RoiAlign", 2, 0, 0},
    {"EmbedLayerNormalization", 0, 2, 0},
    {"EmbedLayerNormalization", 1, 4, 0},
    {"EmbedLayerNormalization", 8, 3, 0},
    {"RotaryEmbedding", 3, 1, 0},
    {"RotaryEmbedding", 1, 2, 0},
    {"TopK", 1, 0, -1, true},
    {"LSTM", 4, 0, 0, true},
    {"DynamicQuantizeLSTM", 4, 0, 0, true},
    {"GRU", 4, 0, 0, true},
    {"RNN", 4, 0, 0, true},
});

// The input of interest, moved or cast, with `offset` added.
struct Trace {
  const Value* value;
  int64_t offset = 0;
  bool is_direct = true;  // No other arithmetic lies between.
};

std::optional<int64_t> size_of(const Value* value, int64_t axis) {
  const int64_t rank = value ? value->abstract.rank().value_or(0) : 0;
  if (axis < -rank || axis >= rank) return std::nullopt;
  const Dim dim = value->abstract.dim(axis);
  return dim.is_constant() ? std::optional(dim.value()) : std::nullopt;
}

std::optional<double> other_operand(const Use& use) {
  const Value* other = use.index < 2 ? use.node->input(1 - use.index) : nullptr;
  return other ? other->abstract.number() : std::nullopt;
}

class RoleFinder {
 public:
  explicit RoleFinder(const Value& input) : is_whole_(!is_float(input.dtype())) {
    if (lower_case(input.name).contains("mask")) role_.kind = Kind::Mask;
    follow({&input});
    while (!pending_.empty()) {
      const Trace trace = pending_.back();
      pending_.pop_back();
      for (const Use& use : trace.value->uses()) {
        if (!note_index(use, trace)) visit(use, trace);
      }
    }
  }

  const InputRole& role() const { return role_; }

 private:
  void follow(const Trace& trace) {
    if (trace.value && seen_.insert(trace.value->id()).second) pending_.push_back(trace);
  }

  void settle(Kind kind) {
    if (role_.kind == Kind::Data) role_.kind = kind;
  }

  void limit(int64_t low, std::optional<int64_t> high, const Trace& trace) {
    role_.low = std::max(role_.low.value_or(0), low - trace.offset);
    if (high) role_.high = std::min(role_.high.value_or(INT64_MAX), *high - trace.offset);
  }

  // A table of unknown size is taken to have two rows.
  void limit_to_table(std::optional<int64_t> size, bool is_length, const Trace& trace) {
    limit(is_length ? 1 : 0, size.value_or(2) - (is_length ? 0 : 1), trace);
  }

  bool note_index(const Use& use, const Trace& trace) {
    const Node& node = *use.node;
    if (!node.def || is_float(trace.value->dtype())) return false;
    for (const IndexInput& entry : kIndexInputs) {
      if (entry.op != node.op_type || entry.index != use.index) continue;
      limit_to_table(size_of(node.input(entry.table), node.integer("axis", entry.axis)), entry.is_length, trace);
      return true;
    }
    if (use.index == 1 && node.is("ReverseSequence")) {
      limit_to_table(size_of(node.input(0), node.integer("time_axis")), true, trace);
    } else if (use.index == 1 && (node.is("GatherND") || node.is("ScatterND"))) {
      const int64_t depth = std::min(size_of(node.input(1), -1).value_or(1), kMaxRank);
      const int64_t first = std::clamp<int64_t>(node.integer("batch_dims", 0), 0, kMaxRank);
      for (int64_t axis = 0; axis < depth; ++axis) limit_to_table(size_of(node.input(0), first + axis), false, trace);
    } else {
      return false;
    }
    return true;
  }

  void visit(const Use& use, const Trace& trace) {
    const Node& node = *use.node;
    const auto onward = [&](const Value* value) { follow({value, trace.offset, trace.is_direct}); };
    if (node.callee && use.index < node.callee->body->inputs().size()) onward(node.callee->body->inputs()[use.index]);
    if (!node.def) return;
    if (node.is("Cast") || node.is("CastLike")) {
      if (use.index == 0 && node.output()) visit_cast(*node.output(), trace);
    } else if (node.def->moves.contains(use.index) || (node.def->only_reshapes && use.index == 0)) {
      for (const Value* output : node.outputs()) onward(output);
    } else if (node.def->elementwise) {
      visit_arithmetic(use, trace);
    } else if (node.is("Loop") && use.index > 1) {
      const Values& carried = node.subgraphs().at(0)->inputs();
      if (use.index < carried.size()) onward(carried[use.index]);
    } else if (trace.is_direct) {
      visit_setting(use, trace);
    }
  }

  void visit_cast(const Value& result, const Trace& trace) {
    if (is_whole_ && result.dtype() == DataType::Bool) settle(Kind::Mask);
    follow({&result, trace.offset, trace.is_direct});
  }

  void visit_arithmetic(const Use& use, const Trace& trace) {
    const Node& node = *use.node;
    const std::optional<double> operand = other_operand(use);
    const bool gives_integers = node.output() && is_integer(node.output()->dtype());
    if (node.is("Equal") && operand && trace.is_direct) {
      role_.compared_with.push_back(*operand - static_cast<double>(trace.offset));
    } else if ((node.op_type.starts_with("Less") || node.op_type.starts_with("Greater")) && operand &&
               trace.is_direct) {
      role_.thresholds.push_back(*operand - static_cast<double>(trace.offset));
    } else if (node.is("Sub") && use.index == 1 && operand == 1.0 && is_whole_ && !gives_integers) {
      settle(Kind::Mask);
    } else if (gives_integers && use.index == 1 && (node.is("Div") || node.is("Mod") || node.is("Pow"))) {
      limit(1, std::nullopt, trace);
    } else if (gives_integers && operand && std::abs(*operand) < 1e9 &&
               (node.is("Add") || (node.is("Sub") && use.index == 0))) {
      const auto added = static_cast<int64_t>(node.is("Add") ? *operand : -*operand);
      follow({node.output(), trace.offset + added, trace.is_direct});
    } else if (gives_integers && is_whole_) {
      follow({node.output(), trace.offset, false});
    }
  }

  void visit_setting(const Use& use, const Trace& trace) {
    const Node& node = *use.node;
    const bool takes_axes =
        node.op_type.starts_with("Reduce") || node.is("Squeeze") || node.is("Unsqueeze") || node.is("CumSum");
    if ((takes_axes && use.index == 1) || ((node.is("Slice") || node.is("Pad")) && use.index == 3)) {
      settle(Kind::Axes);
    } else if (node.is("Reshape")) {
      if (trace.value->is_input()) settle(Kind::Shape);
      settle(Kind::Setting);
    } else if (node.is("Slice") && use.index == 1) {
      limit(0, 1, trace);
    } else if (node.is("Range") || node.is("Loop") || node.is("ConstantOfShape") ||
               (node.is("Resize") && use.index > 0) ||
               (use.index > 0 && trace.value->dtype() == DataType::Int64 && !node.is("MatMul"))) {
      settle(Kind::Setting);
    }
  }

  bool is_whole_;
  InputRole role_;
  std::vector<Trace> pending_;
  std::set<uint32_t> seen_;
};

}  // namespace

InputRole role_of(const Value& input) { return RoleFinder(input).role(); }

}  // namespace lathe
