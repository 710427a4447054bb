// The ops of ai.onnx.ml that select, encode and scale features.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/strided.h"
#include "ops/common.h"
#include "ops/dictionary.h"
#include "ops/ml.h"
#include "ops/scratch.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

void infer_extractor(Inference& call) {
  // For a vector, ONNX infers a vector and ONNX Runtime gives a matrix of one row.
  if (!(call.input(0).rank() > 1)) return;
  Dims dims = *call.input(0).shape;
  dims.back() = call.input(1).count();
  call.set_shape(0, std::move(dims));
}

void run_extractor(Evaluation& call) {
  const Tensor& input = call.input(0);
  if (input.rank() == 0) fail("the input must have an axis of features");
  const Ints indices = to_integers(call.input(1));
  const int64_t features = input.dims().back(), chosen = std::ssize(indices);
  for (const int64_t index : indices) {
    if (index < 0 || index >= features) fail("there is no feature {} among {} features", index, features);
  }
  Tensor result = Tensor::allocate(input.dtype(), input.rank() == 1 ? Ints{1, chosen} : call.output_dims(0));
  for (int64_t i = 0; i < result.count(); ++i)
    copy_elements(input, i / chosen * features + indices[i % chosen], result, i, 1);
  call.set_output(0, std::move(result));
}

void run_binarizer(Evaluation& call) {
  const double threshold = call.op.number("threshold");
  std::vector<double> values = to_doubles(call.input(0));
  for (double& value : values) {
    if (std::isnan(value)) fail("NaN is on neither side of the threshold");
    value = value > threshold ? 1 : 0;
  }
  call.set_doubles(0, values);
}

// An attribute with one number for all features, or one for each.
std::vector<double> per_feature(const Evaluation& call, std::string_view name) {
  const Tensor list = list_attribute(call.op, {name});
  const Tensor& input = call.input(0);
  const bool is_per_feature = (input.rank() == 1 || input.rank() == 2) && list.count() == input.dims().back();
  if (!list || (list.count() != 1 && !is_per_feature)) fail("{} must have one number, or one for each feature", name);
  return to_doubles(list);
}

void run_scaler(Evaluation& call) {
  const std::vector<double> offsets = per_feature(call, "offset"), scales = per_feature(call, "scale");
  std::vector<double> values = to_doubles(call.input(0));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = (values[i] - offsets[i % offsets.size()]) * scales[i % scales.size()];
  call.set_doubles(0, values);
}

// Strings become integers, and integers strings.
void infer_swapped_type(Inference& call) {
  const DataType input = call.input(0).dtype;
  same_shape_as_input(call);
  if (input != DataType::Undefined) call.set_dtype(0, input == DataType::String ? DataType::Int64 : DataType::String);
}

void infer_label_encoder(Inference& call) {
  same_shape_as_input(call);
  if (const auto* values = call.op.get<Tensor>("values_tensor")) call.set_dtype(0, values->dtype());
  if (list_length<float>(call.op, "values_floats") > 0) call.set_dtype(0, DataType::Float);
  if (const Labels values(call.op, "values_strings", "values_int64s"); values.count > 0)
    call.set_dtype(0, values.dtype);
}

Tensor default_value(const Operation& op, DataType type) {
  if (const auto* tensor = op.get<Tensor>("default_tensor")) {
    if (tensor->dtype() != type || tensor->count() != 1) fail("default_tensor must be one {}, not {}", type, *tensor);
    return tensor->loaded();
  }
  if (type == DataType::String) return Tensor::from_strings({}, {std::string(op.text("default_string", "_Unused"))});
  return cast(is_float(type) ? Tensor::scalar(op.number("default_float", -0.0F))
                             : Tensor::scalar(op.integer("default_int64", -1)),
              type);
}

void translate(Evaluation& call, const Tensor& keys, const Tensor& values) {
  const Ints positions = find_unique_keys(keys, call.input(0));
  if (values.count() != keys.count() || values.dtype() != call.output_dtype(0))
    fail("there must be one value for each key");
  const Tensor fallback = default_value(call.op, values.dtype()), table = values.loaded();
  Tensor& result = call.allocate(0);
  for (int64_t i = 0; i < result.count(); ++i) {
    copy_elements(positions[i] < 0 ? fallback : table, std::max<int64_t>(positions[i], 0), result, i, 1);
  }
}

void translate_either_way(Evaluation& call, const Tensor& strings, const Tensor& integers) {
  call.input(0).dtype() == DataType::String ? translate(call, strings, integers) : translate(call, integers, strings);
}

void run_category_mapper(Evaluation& call) {
  translate_either_way(call, list_attribute(call.op, {"cats_strings"}), list_attribute(call.op, {"cats_int64s"}));
}

void run_class_encoder(Evaluation& call) {
  const Tensor classes = list_attribute(call.op, {"classes_strings"});
  Ints positions(classes.count());
  std::iota(positions.begin(), positions.end(), 0);
  translate_either_way(call, classes, Tensor::list(positions));
}

void run_label_encoder(Evaluation& call) {
  translate(call, list_attribute(call.op, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}),
            list_attribute(call.op, {"values_strings", "values_int64s", "values_floats", "values_tensor"}));
}

void infer_one_hot(Inference& call) {
  Shape shape = call.input(0).shape;
  if (shape) shape->emplace_back(Labels(call.op, "cats_strings", "cats_int64s").count);
  call.set_shape(0, std::move(shape));
}

void run_one_hot(Evaluation& call) {
  const Tensor categories = list_attribute(call.op, {"cats_strings", "cats_int64s"});
  const Tensor& input = call.input(0);
  const Ints positions = find_unique_keys(categories, is_float(input.dtype()) ? cast(input, DataType::Int64) : input);
  std::vector<double> result = zeros_for_output(call);
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] >= 0) {
      result[i * categories.count() + positions[i]] = 1;
    } else if (!call.op.flag("zeros")) {
      fail("element {} is in no category", i);
    }
  }
  call.set_doubles(0, result);
}

void infer_feature_vectorizer(Inference& call) {
  Dim width = 0;
  for (const int64_t size : call.op.integers("inputdimensions")) width = width + size;
  call.set_shape(0, Dims{example_count(call), width});
}

void infer_dict_vectorizer(Inference& call) {
  const Labels vocabulary(call.op, "string_vocabulary", "int64_vocabulary");
  call.set_output(0, Abstract::tensor(call.input(0).element().dtype, Dims{1, vocabulary.count}));
}

void infer_cast_map(Inference& call) {
  const std::string_view target = call.op.text("cast_to");
  const DataType type = target == "TO_STRING"  ? DataType::String
                        : target == "TO_INT64" ? DataType::Int64
                                               : DataType::Float;
  call.set_output(
      0, Abstract::tensor(type, Dims{1, call.op.text("map_form") == "SPARSE" ? call.op.integer("max_map") : Dim()}));
}

void infer_zip_map(Inference& call) {
  const Labels labels(call.op, "classlabels_strings", "classlabels_int64s");
  call.set_output(0, Abstract::sequence(Abstract::map(labels.dtype, Abstract::tensor(DataType::Float, Dims{})),
                                        example_count(call)));
}

constexpr OpDef elementwise(OpDef def, int since = 1) {
  def.elementwise = true;
  def.since = since;
  return def;
}

constexpr auto kOps = std::to_array<OpDef>({
    ml_op("ArrayFeatureExtractor", infer_extractor, run_extractor),
    elementwise(ml_op("Binarizer", same_shape_as_input, run_binarizer)),
    elementwise(ml_op("CategoryMapper", infer_swapped_type, run_category_mapper)),
    elementwise(ml_op("LabelEncoder", infer_swapped_type, run_class_encoder)),
    elementwise(ml_op("LabelEncoder", infer_label_encoder, run_label_encoder), 2),
    ml_op("OneHotEncoder", infer_one_hot, run_one_hot),
    ml_op("Scaler", same_shape_as_input, run_scaler),
    ml_op("Imputer", same_shape_as_input),
    ml_op("Normalizer", same_shape_as_input),
    ml_op("FeatureVectorizer", infer_feature_vectorizer),
    ml_op("DictVectorizer", infer_dict_vectorizer),
    ml_op("CastMap", infer_cast_map),
    ml_op("ZipMap", infer_zip_map),
});

}  // namespace

OpFamily ml_feature_ops() { return kOps; }

}  // namespace lathe
