// Choosing among the boxes of an object detector. TFLite fills each result with zeros to a fixed length.
#include <algorithm>
#include <array>
#include <cmath>

#include "formats/tflite/custom_options.h"
#include "formats/tflite/nodes.h"
#include "formats/tflite/operator.h"

namespace lathe::tflite {
namespace {

// The rows of ONNX's result, [image, class, box], for boxes of [1, count, 4] and scores of [1, classes, count].
Value* suppress(ImportGraph& g, Value* boxes, Value* scores, Value* most, Value* overlap, Value* least_score) {
  return g.op("NonMaxSuppression",
              {boxes, scores, as_vector(g, most), as_vector(g, overlap), as_vector(g, least_score)});
}

// ONNX compares with `>` where TFLite has `>=`.
Value* just_below(ImportGraph& g, float bound, float lowest) {
  return g.constant(Tensor::scalar(std::max(std::nextafter(bound, -INFINITY), lowest)), "threshold");
}

void non_max_suppression(Operator& op) {
  constexpr size_t kBoxes = 0, kScores = 1, kMost = 2, kOverlap = 3, kLeastScore = 4, kSoftness = 5;
  ImportGraph& g = op.g;
  const bool gives_scores = op.has_input(kSoftness);
  if (gives_scores && op.real(kSoftness)->abstract.number() != 0) fail("soft suppression is not supported");
  Value *scores = op.real(kScores), *most = as_vector(g, op.indices(kMost)), *overlap = op.real(kOverlap);
  if (const auto bound = overlap->abstract.number()) overlap = just_below(g, static_cast<float>(*bound), 0);
  Value* rows =
      suppress(g, g.unsqueeze(op.real(kBoxes), {0}), g.unsqueeze(scores, {0, 1}), most, overlap, op.real(kLeastScore));
  Value* chosen = pick(g, rows, 1, 2);
  op.set_cast(fill_rows(g, chosen, most));
  if (gives_scores) op.set(fill_rows(g, g.op("Gather", {scores, chosen}), most), 1);
  op.set_cast(g.op("Size", {chosen}), gives_scores ? 2 : 1);
}

// ---- TFLite_Detection_PostProcess ----

struct Detections {
  Value* boxes;  // Indices.
  Value* classes;
  Value* scores;
  Value* count;
};

// From offsets and log sizes relative to the anchors, to the corners [top, left, bottom, right].
Value* decode_boxes(Operator& op, const CustomOptions& options) {
  ImportGraph& g = op.g;
  const auto scaled = [&](int64_t first, const char* vertical, const char* horizontal) {
    const std::vector<float> scales{options.number(vertical), options.number(horizontal)};
    return g.op("Div", {g.slice(op.real(0), 2, first, first + 2), g.constant(Tensor::of({2}, scales), "scales")});
  };
  Value* anchor_centers = op.as_real(2, g.slice(op.stored(2), 1, 0, 2));
  Value* anchor_sizes = op.as_real(2, g.slice(op.stored(2), 1, 2, 4));
  Value* centers = g.op("Add", {g.op("Mul", {scaled(0, "y_scale", "x_scale"), anchor_sizes}), anchor_centers});
  Value* sizes = g.op("Mul", {g.op("Exp", {scaled(2, "h_scale", "w_scale")}), anchor_sizes});
  Value* halves = g.op("Mul", {sizes, like(g, sizes, 0.5)});
  return g.concat({g.op("Sub", {centers, halves}), g.op("Add", {centers, halves})}, 2);
}

// `scores` is [1, classes, boxes].
Value* suppress(ImportGraph& g, const CustomOptions& options, Value* boxes, Value* scores, int64_t most) {
  const float overlap = options.number("nms_iou_threshold");
  if (!(overlap > 0 && overlap <= 1)) fail("its nms_iou_threshold is {}", overlap);
  return suppress(g, boxes, scores, g.list({most}), g.scalar(DataType::Float, overlap),
                  just_below(g, options.number("nms_score_threshold"), -INFINITY));
}

// Boxes compete by their best score, whatever its class. Each winner gives its best `per_box` classes.
Detections across_classes(ImportGraph& g, const CustomOptions& options, Value* boxes, Value* scores, int64_t per_box) {
  // Of all boxes, since ONNX Runtime's TopK crashes where there are no winners.
  const Values top = g.op_with_outputs(2, "TopK", {scores, g.list({per_box})});
  Value* best = g.unsqueeze(pick(g, top[0], 1, 0), {0, 1});
  Value* chosen = pick(g, suppress(g, options, boxes, best, options.count("max_detections")), 1, 2);
  Value* repeated = g.op("Expand", {g.unsqueeze(chosen, {1}), g.list({1, per_box})});
  const auto of_winners = [&](Value* x) { return as_vector(g, g.op("Gather", {x, chosen})); };
  return {as_vector(g, repeated), of_winners(top[1]), of_winners(top[0]), g.sizes(chosen, 0, 1)};
}

// Boxes compete within each class, and the best of all winners remain.
Detections within_classes(ImportGraph& g, const CustomOptions& options, Value* boxes, Value* scores) {
  constexpr int64_t kUsualPerClass = 100;
  const int64_t most = options.count("max_detections");
  Value* by_class = g.unsqueeze(g.transpose(scores, {1, 0}), {0});
  Value* rows =
      suppress(g, options, boxes, by_class, std::min(most, options.count("detections_per_class", kUsualPerClass)));
  Value* count = g.op("Min", {g.sizes(rows, 0, 1), g.list({most})});
  const Values top = g.op_with_outputs(2, "TopK", {g.op("GatherND", {by_class, rows}), count});
  Value* kept = g.op("Gather", {rows, top[1]});
  return {pick(g, kept, 1, 2), pick(g, kept, 1, 1), top[0], count};
}

void detection_postprocess(Operator& op) {
  ImportGraph& g = op.g;
  const CustomOptions options(op.translator.file.flat().read(op.info.custom_options));
  const int64_t classes = options.count("num_classes"), per_box = options.count("max_classes_per_detection");
  Value* boxes = decode_boxes(op, options);
  // A background class comes first.
  Value* scores = g.slice(g.squeeze(op.real(1), {0}), 1, -classes, kToEnd);
  const Detections found = options.number("use_regular_nms", 0) != 0
                               ? within_classes(g, options, boxes, scores)
                               : across_classes(g, options, boxes, scores, per_box);
  Value* length = g.list({options.count("max_detections") * per_box});
  const Values results{g.op("Gather", {g.squeeze(boxes, {0}), found.boxes}), g.cast(found.classes, DataType::Float),
                       found.scores};
  // The results are floats, whatever the file declares.
  for (size_t i = 0; i < results.size(); ++i)
    op.output_binding(i).value = g.unsqueeze(fill_rows(g, results[i], length), {0});
  op.output_binding(results.size()).value = g.cast(found.count, DataType::Float);
}

constexpr auto kRules = std::to_array<OpRule>({
    {"NON_MAX_SUPPRESSION_V4", non_max_suppression},
    {"NON_MAX_SUPPRESSION_V5", non_max_suppression},
    {"TFLite_Detection_PostProcess", detection_postprocess},
});

}  // namespace

RuleFamily detection_ops() { return {"Detection", kRules}; }

}  // namespace lathe::tflite
