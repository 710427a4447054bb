#include "passes/opset/experimental.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/format.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// A constant with the element type of the node's first input.
Value* make_constant(const NodeUpgrade& up, const Tensor& values, std::string_view role) {
  const Value& data = *up.node.input(0);
  if (!is_float(data.dtype())) up.refuse(lathe::format("the type of {} is unknown", quote(data.name)));
  return &up.constant(cast(values, data.dtype()), role);
}

Value* make_scalar(const NodeUpgrade& up, std::string_view attribute) {
  if (!up.node.has(attribute) && !up.node.schema->attribute(attribute)->has_default) {
    up.refuse(lathe::format("the attribute {} is missing", quote(attribute)));
  }
  return make_constant(up, Tensor::scalar(up.node.number(attribute)), attribute);
}

Value* make_scaled_input(const NodeUpgrade& up, std::string_view attribute) {
  return &up.make("Mul", {up.node.input(0), make_scalar(up, attribute)});
}

void convert_affine(const NodeUpgrade& up) {
  up.replace_op("Add", {make_scaled_input(up, "alpha"), make_scalar(up, "beta")});
}

void convert_scale(const NodeUpgrade& up) { up.replace_op("Mul", {up.node.input(0), make_scalar(up, "scale")}); }

// alpha * activation(beta * x)
void convert_scaled_activation(const NodeUpgrade& up) {
  const char* activation = up.node.op_type == "ScaledTanh" ? "Tanh" : "Softplus";
  up.replace_op("Mul", {&up.make(activation, {make_scaled_input(up, "beta")}), make_scalar(up, "alpha")});
}

void convert_image_scaler(const NodeUpgrade& up) {
  const auto* bias = up.node.get<std::vector<float>>("bias");
  if (!bias || bias->empty()) return convert_scale(up);
  up.replace_op(
      "Add", {make_scaled_input(up, "scale"), make_constant(up, Tensor::of({std::ssize(*bias), 1, 1}, *bias), "bias")});
}

// `border` is left, top, right, bottom. `scale` is the output's height and width, and overrides the last two.
void convert_crop(const NodeUpgrade& up) {
  const Ints border = up.node.integers("border"), size = up.node.integers("scale");
  if (border.size() != 4 || (!size.empty() && size.size() != 2)) up.refuse("border must have 4 elements, and scale 2");
  const Ints starts{border[1], border[0]};
  Ints ends;
  for (const size_t i : {0, 1}) {
    const int64_t margin = border[3 - i];
    ends.push_back(!size.empty() ? starts[i] + size[i] : margin > 0 ? -margin : std::numeric_limits<int64_t>::max());
  }
  up.replace_op("Slice", {up.node.input(0), &up.constant(Tensor::list(starts), "starts"),
                          &up.constant(Tensor::list(ends), "ends"), &up.constant(Tensor::list({2, 3}), "axes")});
}

void convert_mean_variance_normalization(const NodeUpgrade& up) {
  constexpr int kFirstOpsetWithAxesInput = 18;
  Value* data = up.node.input(0);
  const Ints axes = up.node.flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3};
  if (up.node.flag("normalize_variance")) {
    up.node.attributes = {{"axes", axes}};
  } else if (up.target < kFirstOpsetWithAxesInput) {
    up.replace_op("Sub", {data, &up.make("ReduceMean", {data}, {{"axes", axes}})});
  } else {
    up.replace_op("Sub", {data, &up.make("ReduceMean", {data, &up.constant(Tensor::list(axes), "axes")})});
  }
}

// Each `opset` is the first that lacks the experimental form.
constexpr auto kConversions = std::to_array<UpgradeStep>({
    {9, "MeanVarianceNormalization", convert_mean_variance_normalization},
    {10, "Affine", convert_affine},
    {10, "Crop", convert_crop},
    {10, "DynamicSlice", [](const NodeUpgrade& up) { up.node.op_type = "Slice"; }},
    {10, "ImageScaler", convert_image_scaler},
    {10, "ParametricSoftplus", convert_scaled_activation},
    {10, "Scale", convert_scale},
    {10, "ScaledTanh", convert_scaled_activation},
});

}  // namespace

bool convert_experimental_op(const NodeUpgrade& up) {
  const auto step = std::ranges::find(kConversions, up.node.op_type, &UpgradeStep::op_type);
  if (step == kConversions.end() || up.node.opset >= step->opset || up.target < step->opset) return false;
  for (const Attribute& attribute : up.node.attributes) up.with_fixed(attribute.name);
  step->apply(up);
  return true;
}

}  // namespace lathe
