#include "passes/opset/steps.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/window.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {

void NodeUpgrade::refuse(std::string cause) const {
  Error error(lathe::format("cannot be upgraded to opset {}", target), std::move(cause),
              "ask for an earlier opset, or export the model again at this one");
  error.node = to_string(node);
  throw Error(error);
}

const Operation& NodeUpgrade::with_fixed(std::string_view attribute) const {
  if (const Attribute* found = node.find(attribute); found && !found->reference.empty()) {
    refuse(lathe::format("its attribute {} changes form, but is set by the function's caller", quote(attribute)));
  }
  return node;
}

Value& NodeUpgrade::constant(Tensor tensor, std::string_view role) const {
  return node.graph().add_initializer(names.fresh(role), std::move(tensor));
}

Value& NodeUpgrade::make(std::string op_type, Values inputs, Attributes attributes) const {
  std::string name = names.fresh(op_type);
  Operation op{.op_type = std::move(op_type), .attributes = std::move(attributes)};
  return node.graph().add_node(std::move(op), std::move(inputs), &node).add_output(std::move(name));
}

void NodeUpgrade::replace_op(std::string op_type, Values inputs) const {
  node.op_type = std::move(op_type);
  node.attributes.clear();
  node.set_inputs(std::move(inputs));
}

namespace {

// ---- Attributes that became inputs ----

void move_to_input(const NodeUpgrade& up, std::string_view attribute, size_t index, Tensor value) {
  up.node.set_input(index, &up.constant(std::move(value), attribute));
  up.node.remove(attribute);
}

void move_list(const NodeUpgrade& up, std::string_view attribute, size_t index) {
  const Operation& op = up.with_fixed(attribute);
  const Ints list = op.integers(attribute);
  // An empty list means the same as none, which is not so for all inputs.
  const AttributeSpec* spec = op.schema->attribute(attribute);
  if (!list.empty() || (spec && spec->required)) move_to_input(up, attribute, index, Tensor::list(list));
  up.node.remove(attribute);
}

// The input has the element type of the data.
void move_number(const NodeUpgrade& up, std::string_view attribute, size_t index) {
  const float number = up.with_fixed(attribute).number(attribute);
  Value* data = up.node.input(0);
  if (is_float(data->dtype())) return move_to_input(up, attribute, index, scalar_of(data->dtype(), number));
  constexpr int kCastLike = 15;
  if (up.target < kCastLike) up.refuse(lathe::format("the type of {} is unknown", quote(data->name)));
  up.node.set_input(index, &up.make("CastLike", {&up.constant(Tensor::scalar(number), attribute), data}));
  up.node.remove(attribute);
}

void move_axes(const NodeUpgrade& up) { move_list(up, "axes", 1); }
void move_split(const NodeUpgrade& up) { move_list(up, "split", 1); }
void move_k(const NodeUpgrade& up) { move_to_input(up, "k", 1, Tensor::list({up.with_fixed("k").integer("k")})); }

void move_dft_axis(const NodeUpgrade& up) {
  move_to_input(up, "axis", 2, Tensor::scalar(up.with_fixed("axis").integer("axis")));
}

void move_slice_bounds(const NodeUpgrade& up) {
  move_list(up, "starts", 1);
  move_list(up, "ends", 2);
  move_list(up, "axes", 3);
}

void move_clip_bounds(const NodeUpgrade& up) {
  // The old defaults are the ends of float, and the new ones those of the data's type.
  const bool keeps_defaults = up.node.input(0)->dtype() == DataType::Float;
  if (up.node.has("min") || !keeps_defaults) move_number(up, "min", 1);
  if (up.node.has("max") || !keeps_defaults) move_number(up, "max", 2);
}

void move_pads(const NodeUpgrade& up) {
  move_list(up, "pads", 1);
  if (up.node.has("value")) move_number(up, "value", 2);
}

void move_scales(const NodeUpgrade& up) {
  const auto* scales = up.with_fixed("scales").get<std::vector<float>>("scales");
  if (!scales) up.refuse("it has no scales");
  move_to_input(up, "scales", 1, Tensor::of({std::ssize(*scales)}, *scales));
}

// ---- Outputs that changed ----

void drop_output(const NodeUpgrade& up, size_t index, std::string_view why_not) {
  const Value* output = up.node.output(index);
  if (!output) return;
  if (!output->uses().empty() || output->kept) up.refuse(lathe::format("{} is used, {}", quote(output->name), why_not));
  up.node.omit_output(index);
}

void drop_mask(const NodeUpgrade& up) { drop_output(up, 1, "and the mask changes in type or contents"); }

void move_ratio(const NodeUpgrade& up) {
  drop_mask(up);
  if (up.node.has("ratio")) move_to_input(up, "ratio", 1, Tensor::scalar(up.with_fixed("ratio").number("ratio")));
}

void drop_spatial(const NodeUpgrade& up) {
  if (up.with_fixed("spatial").integer("spatial") == 0) up.refuse("statistics for each position were withdrawn");
  up.node.remove("spatial");
}

// The number of outputs used to tell whether the node trains.
void state_training_mode(const NodeUpgrade& up) {
  if (up.node.outputs().size() == 1) return;
  for (const size_t saved : {4, 3}) drop_output(up, saved, "and the saved statistics were withdrawn");
  if (up.node.outputs().size() != 3 || !up.node.output(1)) up.refuse("it trains, but omits the running statistics");
  up.node.set({"training_mode", int64_t{1}});
}

// ---- Resizing ----

void upsample_to_resize(const NodeUpgrade& up) {
  up.node.op_type = "Resize";
  if (up.with_fixed("mode").text("mode") == "bilinear") up.node.set({"mode", "linear"});
  // Upsample never shrinks, which `state_coordinates` could not tell from scales that are not constant.
  if (up.target > 10 && up.node.text("mode") == "nearest") up.node.set({"nearest_mode", "floor"});
}

// The old Resize rounds down where it enlarges and up where it shrinks.
std::string rounding_for_scales(const NodeUpgrade& up) {
  const Tensor& known = up.node.input(1)->abstract.constant;
  if (!known) up.refuse("how it rounds depends on its scales, which are not constant");
  const std::vector<double> scales = to_doubles(known);
  if (std::ranges::all_of(scales, [](double scale) { return scale >= 1; })) return "floor";
  if (std::ranges::all_of(scales, [](double scale) { return scale <= 1; })) return "ceil";
  up.refuse("it enlarges one axis and shrinks another, and rounds each in its own way");
}

void state_coordinates(const NodeUpgrade& up) {
  Node& node = up.node;
  if (up.with_fixed("mode").text("mode") == "nearest" && !node.has("nearest_mode")) {
    node.set({"nearest_mode", rounding_for_scales(up)});
  }
  node.set({"coordinate_transformation_mode", "asymmetric"});
  Value* roi = up.target < 13 ? &up.constant(Tensor::zeros(DataType::Float, {0}), "roi") : nullptr;
  node.set_inputs({node.input(0), roi, node.input(1)});
}

void omit_placeholders(const NodeUpgrade& up) {
  for (const size_t i : {1, 2}) {
    if (up.node.input(i) && up.node.input(i)->abstract.count() == 0) up.node.set_input(i, nullptr);
  }
  constexpr std::string_view kTransform = "coordinate_transformation_mode";
  if (up.with_fixed(kTransform).text(kTransform, "") != "tf_half_pixel_for_nn") return;
  // These coordinates lie half a pixel past those of half_pixel, which other rounding makes up for.
  if (up.with_fixed("mode").text("mode") != "nearest" ||
      up.with_fixed("nearest_mode").text("nearest_mode") != "floor") {
    up.refuse("the mode tf_half_pixel_for_nn was withdrawn");
  }
  up.node.set({std::string(kTransform), "half_pixel"});
  up.node.set({"nearest_mode", "round_prefer_ceil"});
}

// ---- Meanings and defaults that changed ----

// The one axis that lanes from `axis` on run along, if the others are 1.
std::optional<int64_t> sole_lane_axis(const Abstract& data, int64_t axis) {
  if (axis == -1) return axis;
  const int64_t rank = data.rank().value_or(0);
  if (axis < -rank || axis >= rank) return std::nullopt;
  Ints longer;
  for (int64_t i = axis < 0 ? axis + rank : axis; i < rank; ++i) {
    if (data.dim(i) != 1) longer.push_back(i);
  }
  if (longer.size() > 1) return std::nullopt;
  return longer.empty() ? axis : longer[0];
}

// Softmax and its kin used to flatten their input to a matrix.
void state_flattening(const NodeUpgrade& up) {
  Node& node = up.node;
  Value* data = node.input(0);
  const int64_t axis = up.with_fixed("axis").integer("axis");
  if (const auto sole = sole_lane_axis(data->abstract, axis)) return node.set({"axis", *sole});
  Value& rows = up.make(node.op_type, {&up.make("Flatten", {data}, {{"axis", axis}})});
  rows.producer()->name = std::exchange(node.name, {});
  rows.producer()->kept = std::exchange(node.kept, false);
  node.set_inputs({&rows, &up.make("Shape", {data})});
  node.op_type = "Reshape";
  node.attributes.clear();
  if (up.target >= 14) node.set({"allowzero", int64_t{1}});
}

// From opset 18, ONNX's checker rejects the op unless the default is spelled out.
void state_default_axes(const NodeUpgrade& up) {
  if (!up.node.has("axes")) up.node.set({"axes", Ints{0, 2, 3}});
}

void state_output_count(const NodeUpgrade& up) {
  if (up.node.input(1)) return;
  up.node.set_inputs({up.node.input(0)});
  up.node.set({"num_outputs", int64_t{std::ssize(up.node.outputs())}});
}

// Without ceil_mode, ONNX Runtime used to count every tap of a window that exceeds the padded input. As padding, those
// taps still count.
void pad_overhang(const NodeUpgrade& up) {
  const Abstract& data = up.node.input(0)->abstract;
  if (!up.node.def || up.node.flag("ceil_mode") || !up.node.flag("count_include_pad")) return;
  const Window window = window_of(up.node);
  const size_t rank = window.axes.size();
  if (window.padding != Padding::Explicit || data.rank() != rank + 2) return;
  Ints pads(2 * rank);
  bool overhangs = false;
  for (size_t i = 0; i < rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    const Dim needed = axis.kernel - axis.pad_begin - (*data.shape)[i + 2];
    const bool is_extended =
        needed.is_constant() && needed.value() > axis.pad_end && needed.value() < axis.pad_end + axis.stride;
    pads[i] = axis.pad_begin;
    pads[rank + i] = is_extended ? needed.value() : axis.pad_end;
    overhangs = overhangs || is_extended;
  }
  if (!overhangs) return;
  up.node.set({"pads", pads});
  up.node.remove("auto_pad");
}

// Earlier opsets ignore the head counts of inputs that have their heads apart, and opset 25 forbids them.
void drop_head_counts(const NodeUpgrade& up) {
  const auto rank = up.node.input(0)->abstract.rank();
  if (!rank && up.node.has("q_num_heads"))
    up.refuse("q_num_heads is valid only if Q has rank 3, and its rank is unknown");
  if (rank != 4) return;
  up.node.remove("q_num_heads");
  up.node.remove("kv_num_heads");
}

void keep_hamming_coefficients(const NodeUpgrade& up) {
  up.node.set({"alpha", 25.0F / 46});
  up.node.set({"beta", 21.0F / 46});
}

void rename_sampling_mode(const NodeUpgrade& up) {
  const std::string mode(up.with_fixed("mode").text("mode"));
  if (up.node.has("mode") && mode.starts_with("bi")) up.node.set({"mode", mode.substr(2)});
}

// The scale and the bias had an element for each group, and now have one for each channel.
void spread_over_channels(const NodeUpgrade& up) {
  Node& node = up.node;
  const int64_t groups = up.with_fixed("num_groups").integer("num_groups");
  const auto list = [&](const Ints& values) { return &up.constant(Tensor::list(values), "shape"); };
  Value* data = node.input(0);
  Value* channels = &up.make("Shape", {data}, {{"start", int64_t{1}}, {"end", int64_t{2}}});
  Value* group_size = &up.make("Div", {channels, list({groups})});
  for (const size_t i : {1, 2}) {
    Value* column = &up.make("Reshape", {node.input(i), list({groups, 1})});
    node.set_input(i, &up.make("Reshape", {&up.make("Expand", {column, group_size}), list({-1})}));
  }
  if (data->dtype() == DataType::Double) node.set({"stash_type", static_cast<int64_t>(DataType::Double)});
}

constexpr auto kSteps = std::to_array<UpgradeStep>({
    {9, "BatchNormalization", drop_spatial},
    {9, "Scan", [](const NodeUpgrade& up) { up.refuse("its batch axis and sequence lengths were withdrawn"); }},
    {9, "Upsample", move_scales},
    {10, "Dropout", drop_mask},
    {10, "Slice", move_slice_bounds},
    {10, "TopK", move_k},
    {10, "Upsample", upsample_to_resize},
    {11, "Clip", move_clip_bounds},
    {11, "Pad", move_pads},
    {11, "Resize", state_coordinates},
    {11, "Scatter", [](const NodeUpgrade& up) { up.node.op_type = "ScatterElements"; }},
    {12, "Dropout", move_ratio},
    {13, "Hardmax", state_flattening},
    {13, "LogSoftmax", state_flattening},
    {13, "ReduceSum", move_axes},
    {13, "Resize", omit_placeholders},
    {13, "Softmax", state_flattening},
    {13, "Split", move_split},
    {13, "Squeeze", move_axes},
    {13, "Unsqueeze", move_axes},
    {14, "BatchNormalization", state_training_mode},
    {16, "RoiAlign",
     [](const NodeUpgrade& up) { up.node.set({"coordinate_transformation_mode", "output_half_pixel"}); }},
    {18, "MeanVarianceNormalization", state_default_axes},
    {18, "ReduceL1", move_axes},
    {18, "ReduceL2", move_axes},
    {18, "ReduceLogSum", move_axes},
    {18, "ReduceLogSumExp", move_axes},
    {18, "ReduceMax", move_axes},
    {18, "ReduceMean", move_axes},
    {18, "ReduceMin", move_axes},
    {18, "ReduceProd", move_axes},
    {18, "ReduceSumSquare", move_axes},
    {18, "Split", state_output_count},
    {19, "AveragePool", pad_overhang},
    {20, "DFT", move_dft_axis},
    {20, "GridSample", rename_sampling_mode},
    {21, "GroupNormalization", spread_over_channels},
    {25, "Attention", drop_head_counts},
    {29, "HammingWindow", keep_hamming_coefficients},
});

}  // namespace

std::span<const UpgradeStep> upgrade_steps() { return kSteps; }

}  // namespace lathe
