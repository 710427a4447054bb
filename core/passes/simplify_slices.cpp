// Merges Slices, Splits and Gathers of fixed ranges with each other and with their neighbours.
//
//   before:  a = Slice(x, [0], [2])       after:  a, b = Split(x, [2, 3])
//            b = Slice(x, [2], [5])
#include <algorithm>
#include <limits>

#include "analysis/effects.h"
#include "ops/common.h"
#include "ops/shapes.h"
#include "passes/layout/views.h"
#include "passes/shapes/cuts.h"
#include "passes/shapes/reshapes.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

constexpr int64_t kOpenEnd = std::numeric_limits<int64_t>::max();
// Siblings are looked for among at most this many readers.
constexpr size_t kMaxSiblings = 256;

bool is_fixed(const SliceAxis& slice) {
  return slice.start.is_constant() && slice.end.is_constant() && slice.step.is_constant();
}

// The index as a number, which counts from the back if need be.
Dim fixed_index(const Dim& index, const Dim& size) {
  if (index.is_constant()) return index;
  if (always_at_most(size, index)) return kOpenEnd;
  const Dim from_back = index - size;
  return from_back.is_constant() ? from_back : Dim();
}

Outcome fix_slice_bounds(const Match& m, Rewriter& rw) {
  auto axes = slice_axes(*m.root);
  if (!axes || std::ranges::all_of(*axes, is_fixed)) return rw.decline("no bound is computed from sizes");
  for (SliceAxis& slice : *axes) {
    if (is_fixed(slice)) continue;
    const Dim size = m["x"].abstract.dim(slice.axis);
    const SliceRange before = slice_range(slice, size);
    slice.start = fixed_index(slice.start, size);
    slice.end = fixed_index(slice.end, size);
    const SliceRange after = slice_range(slice, size);
    if (!is_fixed(slice) || slice.step.value() < 0 || after.first != before.first || after.count != before.count) {
      return rw.decline("no numbers give the range of axis {}", slice.axis);
    }
  }
  return rw.replace(m["y"], make_slice(m["x"], *axes, rw));
}

// Both steps are positive. Without a known size, so must the bounds be.
std::optional<SliceAxis> compose(const SliceAxis& first, const SliceAxis& second, const Dim& size) {
  if (first.step.value() < 0 || second.step.value() < 0) return std::nullopt;
  SliceAxis both{.axis = first.axis, .step = first.step * second.step};
  if (size.is_constant()) {
    const SliceRange outer = slice_range(first, size);
    const SliceRange inner = slice_range(second, outer.count);
    if (inner.count == 0) return SliceAxis{first.axis, 0, 0};
    both.start = outer.first + inner.first * first.step;
    both.end = both.start + (inner.count - 1) * both.step + 1;
  } else {
    if (std::min({first.start.value(), first.end.value(), second.start.value(), second.end.value()}) < 0) return {};
    both.start = first.start + second.start * first.step;
    both.end = second.end.value() >= kMaxSize ? first.end : minimum(first.end, first.start + second.end * first.step);
  }
  return is_fixed(both) ? std::optional(both) : std::nullopt;
}

// Strided siblings cannot become a Split, so each may as well read past the Slice that they share.
bool has_only_strided_readers(const Value& value) {
  const auto is_strided = [](const Use& use) {
    return use.node->is("Slice") && use.index == 0 && use.node->input(4) &&
           only_element(use.node->input(4)->abstract) != 1;
  };
  return value.uses().size() <= kMaxSiblings && std::ranges::all_of(value.uses(), is_strided);
}

Outcome merge_slices(const Match& m, Rewriter& rw) {
  if (!has_sole_use(m["between"]) && !has_only_strided_readers(m["between"]))
    return rw.decline("the first Slice has other readers");
  auto axes = slice_axes(m.node("between"));
  const auto later = slice_axes(*m.root);
  if (!axes || !later || !std::ranges::all_of(*axes, is_fixed) || !std::ranges::all_of(*later, is_fixed)) {
    return rw.decline("a bound is not constant");
  }
  for (const SliceAxis& second : *later) {
    const auto first = std::ranges::find(*axes, second.axis, &SliceAxis::axis);
    if (first == axes->end()) {
      axes->push_back(second);
    } else if (const auto both = compose(*first, second, m["x"].abstract.dim(second.axis))) {
      *first = *both;
    } else {
      return rw.decline("no one range gives both on axis {}", second.axis);
    }
  }
  return rw.replace(m["y"], make_slice(m["x"], *axes, rw));
}

struct Piece {
  Value* value;
  Cut cut;
};

// Adds `value` if it is a range of numbers along `like`'s axis, of the same kind.
void add_piece(Value* value, const Cut& like, std::vector<Piece>& pieces) {
  const auto cut = value && !is_kept(*value->producer()) ? pick_of(*value) : std::nullopt;
  if (cut && cut->source == like.source && cut->axis == like.axis && cut->drops_axis == like.drops_axis &&
      cut->first.is_constant() && cut->count.is_constant() && cut->count != 0) {
    pieces.push_back({value, *cut});
  }
}

// The readers in `graph` that between them take all of the axis, in order. Empty if there are none such.
std::vector<Piece> tiling(const Cut& like, const Graph& graph) {
  std::vector<Piece> pieces;
  if (like.source->uses().size() > kMaxSiblings) return {};
  for (const Use& use : like.source->uses()) {
    if (&use.node->graph() != &graph || use.node->outputs().size() > kMaxSiblings) continue;
    for (Value* part : use.node->outputs()) {
      add_piece(part, like, pieces);
      if (like.drops_axis && part && has_sole_use(*part) && &part->uses()[0].node->graph() == &graph) {
        add_piece(part->uses()[0].node->output(), like, pieces);
      }
    }
  }
  std::ranges::sort(pieces, {},
                    [](const Piece& piece) { return std::pair(piece.cut.first.value(), piece.value->id()); });
  std::vector<Piece> tiles;
  Dim covered = 0;
  for (const Piece& piece : pieces) {
    if (piece.cut.first != covered) continue;
    tiles.push_back(piece);
    covered = covered + piece.cut.count;
  }
  if (tiles.size() < 2 || covered != like.source->abstract.dim(like.axis)) tiles.clear();
  return tiles;
}

Outcome replace_with_split(const std::vector<Piece>& pieces, Value& whole, int64_t axis, Rewriter& rw) {
  Ints sizes;
  for (const Piece& piece : pieces) sizes.push_back(piece.value->abstract.dim(axis).value());
  const Values parts = make_split(whole, axis, sizes, rw);
  for (size_t i = 0; i < parts.size(); ++i) static_cast<void>(rw.replace(*pieces[i].value, *parts[i]));
  return Outcome::Rewritten;
}

Outcome slices_into_split(const Match& m, Rewriter& rw) {
  const auto cut = cut_of(*m.root->output());
  if (!cut || cut->drops_axis || cut->first != 0) return rw.decline("it does not take the start of one axis");
  const Value& source = *cut->source;
  if (source.abstract.symbolic || source.abstract.constant) return rw.decline("its contents are known");
  if (source.producer() && marks_quantization(*source.producer()))
    return rw.decline("each part is quantized by itself");
  const std::vector<Piece> pieces = tiling(*cut, m.root->graph());
  Node* earliest = m.root;
  for (const Piece& piece : pieces) {
    if (piece.value->produced_by("Split")) return rw.decline("a Split makes a part already");
    if (piece.value->producer()->precedes(*earliest)) earliest = piece.value->producer();
  }
  if (pieces.empty()) return rw.decline("no siblings take the rest of the axis");
  rw.insert_before(*earliest);
  return replace_with_split(pieces, *cut->source, cut->axis, rw);
}

// Directly, or after a scale.
bool is_transposed_again(const Piece& piece) {
  const auto is_transpose = [](const Use& use) { return use.node->is("Transpose"); };
  return std::ranges::any_of(piece.value->uses(), [&](const Use& use) {
    return is_transpose(use) || (use.node->is("Mul") && std::ranges::any_of(use.node->output()->uses(), is_transpose));
  });
}

// Attention packs queries, keys and values on an axis of their own, transposes, and picks each. With that axis and
// the next as one, the picks are ranges of it.
Outcome picks_into_split(const Match& m, Rewriter& rw) {
  Value& moved = m["moved"];
  const auto perm = permutation_of(*m.root);
  if (!perm || !has_sole_use(m["packed"]) || !m["packed"].shape()) return rw.decline("the Reshape must stay");
  if (moved.uses().empty() || !moved.uses()[0].node->output()) return rw.decline("nothing picks from it");
  auto like = cut_of(*moved.uses()[0].node->output());
  if (!like || like->source != &moved) return rw.decline("nothing picks from it");
  like->drops_axis = true;
  const std::vector<Piece> pieces = tiling(*like, m.root->graph());
  const auto is_split = [&] { return moved.uses().size() == 1 && moved.uses()[0].node->is("Split"); };
  if (pieces.empty() || (moved.uses().size() != pieces.size() && !is_split()))
    return rw.decline("it is not only picked from");
  // ONNX Runtime would move the Transpose behind the Split, and then no longer fuse the other one with its MatMul.
  if (std::ranges::any_of(pieces, is_transposed_again)) return rw.decline("a pick is transposed again");

  Dims shape = *m["packed"].shape();
  const int64_t packing = (*perm)[like->axis];
  if (packing + 1 == std::ssize(shape) || !shape[packing + 1].is_constant()) return rw.decline("no fixed axis follows");
  shape[packing + 1] = shape[packing] * shape[packing + 1];
  shape.erase(shape.begin() + packing);
  Ints merged_perm = *perm;
  std::erase(merged_perm, packing);
  for (int64_t& axis : merged_perm) axis -= axis > packing ? 1 : 0;
  Value* merged = reshape_to(m["x"], shape, rw);
  if (!merged) return rw.decline("no constant target gives {}", shape);
  Value& whole = rw.make("Transpose", {merged}, {{"perm", merged_perm}});
  return replace_with_split(pieces, whole, std::ranges::find(merged_perm, packing) - merged_perm.begin(), rw);
}

Outcome squeeze_into_gather(const Match& m, Rewriter& rw) {
  const auto pick = pick_of(m["y"]);
  if (!pick || !pick->first.is_constant() || !has_sole_use(m["part"])) return rw.decline("it picks no one fixed index");
  if (!gathers_quickly(*pick->source, pick->axis)) return rw.decline("a Gather would be slower");
  return rw.replace(m["y"], make_cut(*pick, rw));
}

Outcome split_into_gathers(const Match& m, Rewriter& rw) {
  std::vector<Piece> picks;
  for (const Value* part : m.root->outputs()) {
    if (!part || part->uses().empty()) continue;
    const Node& reader = *part->uses()[0].node;
    const auto pick = has_sole_use(*part) && is_reshaping(&reader) ? pick_of(*reader.output()) : std::nullopt;
    if (!pick || reader.input(0) != part || !pick->first.is_constant() || is_kept(reader)) {
      return rw.decline("not every part is only squeezed");
    }
    if (!gathers_quickly(*pick->source, pick->axis)) return rw.decline("Gathers would be slower");
    picks.push_back({reader.output(), *pick});
  }
  if (picks.empty()) return rw.decline("nothing reads it");
  Values gathered;
  for (const Piece& pick : picks) gathered.push_back(&make_cut(pick.cut, rw));
  for (size_t i = 0; i < picks.size(); ++i) static_cast<void>(rw.replace(*picks[i].value, *gathered[i]));
  return Outcome::Rewritten;
}

Outcome drop_whole_gather(const Match& m, Rewriter& rw) {
  const auto cut = cut_of(m["y"]);
  if (!cut || cut->count != cut->source->abstract.dim(cut->axis)) return rw.decline("it may leave elements out");
  return rw.replace(m["y"], make_cut(*cut, rw));
}

}  // namespace

Pass simplify_slices() {
  const Pattern slice = op("Slice", any("x"), rest());
  return {
      .name = "simplify-slices",
      .summary = "Merges Slices, Splits and Gathers of fixed ranges",
      .rules =
          {
              {"fix-slice-bounds", "Bounds that are computed from the size of the axis become numbers", slice.as("y"),
               fix_slice_bounds},
              {"merge-slices", "Two Slices in a row become one", op("Slice", slice.as("between"), rest()).as("y"),
               merge_slices},
              {"drop-whole-gather", "A Gather that takes everything in order", op("Gather", any(), constant()).as("y"),
               drop_whole_gather},
              {"picks-into-split", "Reshape, Transpose and a pick of each index become Reshape, Transpose and Split",
               op("Transpose", op(kReshapingOps, any("x"), rest()).as("packed")).as("moved"), picks_into_split},
              {"slices-into-split", "Slices or Gathers that share out an axis become one Split", op("Slice|Gather"),
               slices_into_split},
              {"squeeze-into-gather", "A Slice of one index and a Squeeze become a Gather",
               op(kReshapingOps, op("Slice").as("part"), rest()).as("y"), squeeze_into_gather},
              {"split-into-gathers", "A Split whose parts are all squeezed becomes Gathers", op("Split"),
               split_into_gathers},
          },
  };
}

}  // namespace lathe
