// Tuned paths of Resize and RoiAlign.
#include "ops/sampling.h"

#include <algorithm>
#include <array>

#include "runtime/lower/lowering.h"
#include "tensor/convert.h"

namespace lathe::plan {
namespace {

// A gather for each tap. A position with fewer taps than the others reads its last one again, for a share of its
// weight.
View resize_axis(Lowering& op, const View& x, const ResizeStep& step) {
  constexpr size_t kMostTaps = 32;
  const auto axis = static_cast<Index>(step.axis);
  const auto [shortest, longest] = std::ranges::minmax(step.taps, {}, &std::vector<Tap>::size);
  require(!shortest.empty() && longest.size() <= kMostTaps);
  Indices dims(x.rank(), 1);
  dims[axis] = std::ssize(step.taps);
  std::optional<View> sum;
  for (size_t i = 0; i < longest.size(); ++i) {
    Indices picks;
    std::vector<float> weights;
    for (const std::vector<Tap>& taps : step.taps) {
      const Tap& tap = taps[std::min(i, taps.size() - 1)];
      const size_t shares = i + 1 < taps.size() ? 1 : longest.size() - taps.size() + 1;
      picks.push_back(static_cast<Index>(tap.index));
      weights.push_back(static_cast<float>(tap.weight / static_cast<double>(shares)));
    }
    View picked = gather(op.program, x, axis, std::move(picks));
    if (longest.size() == 1) return picked;
    const View factors = View::constant(simd::Array(weights), dims);
    sum = sum ? op.map(Code::kMulAdd, {picked, factors, *sum}) : op.map(Code::kMul, {picked, factors});
  }
  return *sum;
}

void resize(Lowering& op) {
  View x = op.input(0);
  std::vector<Datum> data(op.call.inputs.size());
  std::vector<const Datum*> inputs(data.size());
  inputs[0] = &(data[0] = Tensor::from_recipe(op.dtype(0), *op.call.input(0).static_shape(), {}));
  for (size_t i = 1; i < data.size(); ++i) {
    if (!op.has_input(i)) continue;
    if (!op.call.input(i).constant) return;
    inputs[i] = &(data[i] = op.call.input(i).constant.loaded());
  }
  EvaluationHost no_executor;
  const auto steps = resize_steps({op.node, inputs, op.call.outputs, {}, no_executor});
  if (!steps) return;
  for (const ResizeStep& step : *steps) x = resize_axis(op, x, step);
  op.set(x);
}

// The taps of each bin along one axis, with those that read the same place joined.
std::vector<std::vector<simd::WeightedRow>> taps_of(const Bins& bins, Index count, Index stride) {
  std::vector<std::vector<simd::WeightedRow>> all(count);
  for (Index bin = 0; bin < count; ++bin) {
    for (int64_t sample = 0; sample < bins.samples(); ++sample) {
      for (const Tap& tap : bins.taps(bin, sample)) {
        const Index offset = static_cast<Index>(tap.index) * stride;
        const auto same = std::ranges::find(all[bin], offset, &simd::WeightedRow::offset);
        (same == all[bin].end() ? all[bin].emplace_back(offset) : *same).weight +=
            static_cast<float>(tap.weight / static_cast<double>(bins.samples()));
      }
    }
  }
  return all;
}

// `image` and `result` are [channels, y, x], with their channels last in memory.
void align_box(const Node& node, const View& image, const float* box, const View& result) {
  const auto taps_along = [&](Index axis, Index corner) {
    const Bins bins(node, box[corner], box[corner + 2], result.dims[axis], image.dims[axis]);
    return taps_of(bins, result.dims[axis], image.strides[axis]);
  };
  const auto columns = taps_along(2, 0);
  float* to = result.data();
  std::vector<simd::WeightedRow> pixels;
  for (const auto& above : taps_along(1, 1)) {
    for (const auto& beside : columns) {
      pixels.clear();
      for (const simd::WeightedRow& y : above) {
        for (const simd::WeightedRow& x : beside) pixels.push_back({y.offset + x.offset, y.weight * x.weight});
      }
      simd::blend_rows(image.data(), pixels, to, result.dims[0]);
      to += result.dims[0];
    }
  }
}

void roi_align(Lowering& op) {
  if (op.node.text("mode") != "avg") return;
  const Order channels_last{0, 2, 3, 1};
  const View images = op.program.arrange(op.input(0), channels_last);
  const View boxes = op.program.dense(op.input(1));
  const View result = View::allocate(op.output_dims(), channels_last);
  op.program.add({images, boxes}, result, [=, &node = op.node, indices = op.tensor(2)] {
    const Ints chosen = to_integers(indices());
    for (Index box = 0; box < result.dims[0]; ++box) {
      if (chosen[box] < 0 || chosen[box] >= images.dims[0])
        fail("there is no image {} in a batch of {}", chosen[box], images.dims[0]);
      align_box(node, images.at(0, static_cast<Index>(chosen[box])), boxes.data() + (4 * box), result.at(0, box));
    }
  });
  op.set(result);
}

constexpr auto kPaths = std::to_array<TunedOp>({{"Resize", resize}, {"Upsample", resize}, {"RoiAlign", roi_align}});

}  // namespace

TunedOps sampling_paths() { return kPaths; }

}  // namespace lathe::plan
