// Removes work on data that provably changes nothing, or that nothing reads.
//
//   before:  y = ScatterND(x, [[0], [1]], u)       after:  readers of y read u, if x has two rows
#include <algorithm>

#include "analysis/effects.h"
#include "passes/shapes/regular.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr int kResizeRoiOpset = 11;
constexpr size_t kInitialState = 5;
constexpr size_t kInitialCell = 6;

Outcome drop_unit_resize(const Match& m, Rewriter& rw) {
  const Node& resize = *m.root;
  if (!same_shape(m["x"].shape(), m["y"].shape())) return rw.decline("it may change the shape");
  if (resize.text("coordinate_transformation_mode", "").starts_with("tf_")) return rw.decline("it may shift or crop");
  // A scale a little above 1 keeps the size too, but not the elements.
  const Value* scales = resize.input(resize.opset < kResizeRoiOpset ? 1 : 2);
  const bool is_by_size = resize.input(3) && resize.text("keep_aspect_ratio_policy", "stretch") == "stretch";
  const Tensor scale = scales ? uniform_element(*scales) : Tensor();
  if (!is_by_size && !(scale && to_doubles(scale)[0] == 1)) return rw.decline("a scale may not be 1");
  return rw.replace(m["y"], m["x"]);
}

// Whether each row of the indices, whose last axis has a fixed size, is its own position.
bool lists_all_positions(const Value& indices, int64_t depth) {
  if (const Node* concat = indices.produced_by("Concat"); concat && std::ssize(concat->inputs()) == depth) {
    int64_t axis = 0;
    return std::ranges::all_of(concat->inputs(), [&](const Value* column) {
      return column->shape() && column->abstract.dim(-1) == 1 && counts_along(*column, axis++);
    });
  }
  const Tensor& rows = indices.abstract.constant;
  if (!rows) return depth == 1 && counts_along(indices, 0);
  const Ints elements = to_integers(rows);
  for (int64_t row = 0; row < rows.count() / depth; ++row) {
    int64_t rest = row;
    for (int64_t axis = depth - 1; axis >= 0; rest /= rows.dim(axis--)) {
      if (elements[row * depth + axis] != rest % rows.dim(axis)) return false;
    }
  }
  return true;
}

Outcome drop_overwritten_data(const Match& m, Rewriter& rw) {
  const Value& indices = m["indices"];
  if (m.root->text("reduction", "none") != "none") return rw.decline("it combines the updates with the data");
  if (!same_shape(m["data"].shape(), m["updates"].shape())) return rw.decline("the updates may not cover the data");
  const int64_t depth = indices.abstract.rank().value_or(0) - 1;
  if (depth < 1 || indices.abstract.dim(-1) != depth || !lists_all_positions(indices, depth)) {
    return rw.decline("the indices may not list every position in order");
  }
  return rw.replace(m["y"], m["updates"]);
}

Outcome drop_zero_state(const Match& m, Rewriter& rw) {
  Values inputs = m.root->inputs();
  for (const size_t i : {kInitialState, kInitialCell}) {
    if (m.root->input(i) && is_all_zeros(*inputs[i])) inputs[i] = nullptr;
  }
  return inputs == m.root->inputs() ? rw.decline("no initial state is all zeros") : rw.set_inputs(*m.root, inputs);
}

// Only from the back: not every runtime skips an output in the middle.
Outcome drop_unread_outputs(const Match& m, Rewriter& rw) {
  Node& node = *m.root;
  const size_t last = node.outputs().size() - 1;
  if (last == 0 || !node.output(last) || !node.output(last)->uses().empty() || has_effects(node)) {
    return rw.decline("it has no last output to spare");
  }
  return rw.omit_output(node, last);
}

}  // namespace

Pass remove_needless_moves() {
  return {
      .name = "remove-needless-moves",
      .summary = "Removes resizing, scattering, inputs and outputs that make no difference",
      .rules =
          {
              {"drop-unit-resize", "A Resize whose scales are all 1", op("Resize|Upsample", any("x"), rest()).as("y"),
               drop_unit_resize},
              {"drop-overwritten-data", "A ScatterND that overwrites everything in order",
               op("ScatterND", any("data"), any("indices"), any("updates")).as("y"), drop_overwritten_data},
              {"drop-zero-state", "Initial states of a recurrent op that are zeros, as by default", op("LSTM|GRU|RNN"),
               drop_zero_state},
              {"drop-unread-outputs", "Optional outputs that nothing reads",
               op("MaxPool|LayerNormalization|Dropout|Unique|LSTM|GRU|RNN"), drop_unread_outputs},
          },
  };
}

}  // namespace lathe
