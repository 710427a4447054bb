// Removes Concats that only put together what was cut, or what is cut again.
//
//   before:  c = Concat(a, b)       after:  y = Concat(a, b, d)
//            y = Concat(c, d)
#include <algorithm>

#include "ops/common.h"
#include "passes/shapes/cuts.h"
#include "passes/shapes/regular.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// A cut is looked for among at most this many operands.
constexpr size_t kMaxOperands = 256;

// From the front, where the rank is known.
int64_t axis_of(const Node& concat) {
  const auto rank = concat.output()->abstract.rank();
  return rank ? normalize_axis(concat.integer("axis"), *rank) : concat.integer("axis");
}

Outcome merge_concats(const Match& m, Rewriter& rw) {
  Node& concat = *m.root;
  const auto is_nested = [](const Value& part) {
    if (!part.produced_by("Concat") || !has_sole_use(part)) return false;
    const Node& reader = *part.uses()[0].node;
    return reader.is("Concat") && &reader.graph() == &part.graph() && axis_of(reader) == axis_of(*part.producer());
  };
  // The outermost takes the whole tree at once, which keeps a long chain linear.
  if (is_nested(*concat.output())) return rw.decline("its reader takes it in");
  Values parts;
  for (Values pending(concat.inputs().rbegin(), concat.inputs().rend()); !pending.empty();) {
    Value* part = pending.back();
    pending.pop_back();
    if (is_nested(*part)) {
      pending.insert(pending.end(), part->producer()->inputs().rbegin(), part->producer()->inputs().rend());
    } else {
      parts.push_back(part);
    }
  }
  if (parts == concat.inputs()) return rw.decline("no operand is a Concat of its own on the same axis");
  return rw.set_inputs(concat, parts);
}

Outcome concat_of_cuts(const Match& m, Rewriter& rw) {
  const Node& concat = *m.root;
  const int64_t axis = axis_of(concat);
  std::vector<Cut> cuts;
  Dim total = 0;
  bool is_in_order = true;
  for (const Value* part : concat.inputs()) {
    const auto cut = cut_of(*part);
    if (!cut || cut->drops_axis || cut->axis != axis || (!cuts.empty() && cut->source != cuts[0].source)) {
      return rw.decline("its operands are not ranges of one tensor along its axis");
    }
    cuts.push_back(*cut);
    is_in_order = is_in_order && cut->first == cuts[0].first + total;
    total = total + cut->count;
  }
  Value& source = *cuts[0].source;
  if (is_in_order && total == source.abstract.dim(axis)) return rw.replace(m["y"], source);

  const auto is_fixed = [](const Cut& cut) { return cut.first.is_constant() && cut.count.is_constant(); };
  const auto goes = [](const Value* part) { return has_sole_use(*part); };
  if (!std::ranges::all_of(cuts, is_fixed)) return rw.decline("a range is not fixed");
  if (!std::ranges::all_of(concat.inputs(), goes)) return rw.decline("a range has other readers");
  if (is_in_order) return rw.replace(m["y"], make_cut({&source, axis, cuts[0].first, total}, rw));
  if (!always_at_most(total, kFewIndices) || !gathers_quickly(source, axis))
    return rw.decline("a Gather would cost more");
  std::vector<int32_t> indices;
  for (const Cut& cut : cuts) {
    if (!always_at_most(cut.first + cut.count, INT32_MAX)) return rw.decline("an index is too large");
    for (int64_t i = 0; i < cut.count.value(); ++i) indices.push_back(static_cast<int32_t>(cut.first.value() + i));
  }
  Value& picks = rw.constant(Tensor::of({total.value()}, indices), "indices");
  return rw.replace(m["y"], rw.make("Gather", {&source, &picks}, {{"axis", axis}}));
}

// The same elements as a cut of the one operand that has them all.
std::optional<Cut> within_operand(const Value& value) {
  auto cut = cut_of(value);
  const Node* concat = cut ? cut->source->produced_by("Concat") : nullptr;
  if (!concat || axis_of(*concat) != cut->axis || concat->inputs().size() > kMaxOperands) return std::nullopt;
  for (Value* operand : concat->inputs()) {
    const Dim size = operand->abstract.dim(cut->axis);
    cut->source = operand;
    if (cut->first == 0 && cut->count == size) return cut;
    if (cut->first.is_constant() && cut->count.is_constant() && cut->first.value() >= 0 &&
        always_at_most(cut->first + cut->count, size)) {
      return cut;
    }
    cut->first = cut->first - size;
  }
  return std::nullopt;
}

Outcome cut_of_concat(const Match& m, Rewriter& rw) {
  Outcome outcome = Outcome::Declined;
  for (Value* part : m.root->outputs()) {
    const auto cut = part && !part->uses().empty() ? within_operand(*part) : std::nullopt;
    // A part of a Split is not worth a node of its own, be that an Identity.
    const bool is_free = cut && cut->count == cut->source->abstract.dim(cut->axis) && !part->is_output();
    if (!cut || (m.root->is("Split") && !is_free)) continue;
    if (rw.replace(*part, make_cut(*cut, rw)) == Outcome::Rewritten) outcome = Outcome::Rewritten;
  }
  return outcome == Outcome::Rewritten ? outcome : rw.decline("it takes from several operands");
}

Outcome concat_into_pad(const Match& m, Rewriter& rw) {
  const Node& concat = *m.root;
  const auto rank = m["y"].abstract.rank();
  if (!rank || (m["y"].dtype() != DataType::Float && m["y"].dtype() != DataType::Double)) {
    return rw.decline("runtimes may have no Pad for {}", m["y"].abstract);
  }
  const int64_t axis = axis_of(concat);
  Value* data = nullptr;
  Dims pads(static_cast<size_t>(2 * *rank), 0);
  for (Value* part : concat.inputs()) {
    if (part->producer() && is_all_zeros(*part)) {
      Dim& amount = pads[data ? axis + *rank : axis];
      amount = amount + part->abstract.dim(axis);
    } else if (std::exchange(data, part)) {
      return rw.decline("several operands are not computed zeros");
    }
  }
  const auto amounts = to_constants(pads);
  if (!data || !amounts || concat.inputs().size() < 2)
    return rw.decline("it adds no fixed number of zeros to a tensor");
  return rw.replace(m["y"], rw.make_with_list("Pad", {data}, "pads", *amounts));
}

}  // namespace

Pass simplify_concats() {
  return {
      .name = "simplify-concats",
      .summary = "Merges Concats with each other and with the cuts around them",
      .rules =
          {
              {"merge-concats", "A Concat within a Concat on the same axis", op("Concat"), merge_concats},
              {"concat-of-cuts", "Ranges of one tensor side by side become that tensor, a Slice or a Gather",
               op("Concat", op("Slice|Split|Gather"), rest()).as("y"), concat_of_cuts},
              {"cut-of-concat", "A Slice, Gather or Split of a Concat reads the operand that it takes from",
               op("Slice|Gather|Split", op("Concat"), rest()), cut_of_concat},
              {"concat-into-pad", "A Concat with computed zeros becomes a Pad", op("Concat").as("y"), concat_into_pad},
          },
  };
}

}  // namespace lathe
