#include "formats/tflite/model_file.h"

#include <algorithm>
#include <array>

#include "abstract/abstract.h"
#include "formats/tflite/op_names.h"
#include "formats/tflite/sparse.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe::tflite {
namespace {

// The places of fields in the schema's tables.
enum ModelField : uint8_t { kVersion, kOperatorCodes, kSubgraphs, kBuffers = 4 };
enum CodeField : uint8_t { kShortCode, kCustomName, kCode = 3 };
enum SubgraphField : uint8_t { kTensors, kGraphInputs, kGraphOutputs, kOperators };
enum TensorField : uint8_t {
  kShape,
  kType,
  kBuffer,
  kName,
  kQuantization,
  kIsVariable,
  kSparsity,
  kSignature,
  kExternalBuffer = 10
};
enum QuantizationField : uint8_t { kScales = 2, kZeroPoints, kDetailsType, kAxis = 6 };
enum OperatorField : uint8_t {
  kCodeIndex,
  kInputs,
  kOutputs,
  kOptions = 4,
  kCustomOptions,
  kFarOptions = 9,
  kOptions2 = 12
};
enum BufferField : uint8_t { kData, kFarData };

constexpr int64_t kSchemaVersion = 3, kCustomCode = 32;
// Smaller tensors are read at once, while their part of the file is at hand.
constexpr uint64_t kLazyFrom = 1024;

DataType type_of(int code) {
  using enum DataType;
  constexpr std::array kTypes{Float,  Float16,    Int32,  Uint8,     Int64,     String, Bool,   Int16, Complex64, Int8,
                              Double, Complex128, Uint64, Undefined, Undefined, Uint32, Uint16, Int4,  Bfloat16};
  return code < std::ssize(kTypes) ? kTypes[code] : Undefined;
}

std::string op_name(const FlatTable& table) {
  // Codes began as one byte, and a file may have either field or both.
  const int64_t code = std::max<int64_t>(table.byte(kShortCode), table.integer(kCode));
  if (code == kCustomCode) return table.text(kCustomName);
  std::string_view names = kBuiltinNames;
  for (int64_t i = 0; i < code && !names.empty(); ++i) names.remove_prefix(names.find(' ') + 1);
  return names.empty() ? lathe::format("builtin op {}", code) : std::string(names.substr(0, names.find(' ')));
}

// Bytes are a vector or, since a FlatBuffer ends at 2 GiB, an offset in the file with a size in the next field.
Range range_of(const FlatFile& file, const FlatTable& table, int vector_field, int offset_field) {
  const auto offset = table.scalar<uint64_t>(offset_field);
  return offset > 1 ? file.range(offset, table.scalar<uint64_t>(offset_field + 1)) : table.vector(vector_field, 1);
}

Quantization read_quantization(const FlatTable& table, const TensorInfo& tensor) {
  Quantization result{table.scalars<float>(kScales), table.scalars<int64_t>(kZeroPoints), table.integer(kAxis)};
  const size_t count = result.scales.size();
  if (!is_integer(tensor.type) || count == 0 || (count == 1 && result.scales[0] == 0)) return {};
  if (result.zero_points.size() <= 1)
    result.zero_points.resize(count, result.zero_points.empty() ? 0 : result.zero_points[0]);
  // Converters have given a bias the axis of its weights.
  if (count == 1 || tensor.shape.size() == 1) result.axis = 0;
  const bool fits_axis =
      result.axis >= 0 && result.axis < std::ssize(tensor.shape) && std::cmp_equal(tensor.shape[result.axis], count);
  const auto fits_type = [&](int64_t zero) { return holds_integers(tensor.type, zero, zero); };
  if ((count > 1 && !fits_axis) || result.zero_points.size() != count ||
      !std::ranges::all_of(result.zero_points, fits_type)) {
    throw_damaged(lathe::format("the scales or zero points of the tensor {} do not fit it", quote(tensor.name)));
  }
  return result;
}

Ints tensor_indices(const FlatTable& table, int field, const Subgraph& subgraph, int64_t lowest) {
  Ints indices = table.integers(field);
  for (const int64_t index : indices) {
    if (index < lowest || index >= std::ssize(subgraph.tensors)) {
      throw_damaged(lathe::format("it refers to tensor {}, but has only {}", index, subgraph.tensors.size()));
    }
  }
  return indices;
}

}  // namespace

ModelFile::ModelFile(const SourcePtr& source) : flat_(source), model_(flat_, flat_.follow(0)) {
  if (const int64_t version = model_.integer(kVersion); version != kSchemaVersion) {
    throw Error(lathe::format("the TFLite file has schema version {}", version),
                lathe::format("only version {} is known, so it may be damaged", kSchemaVersion), "export it again");
  }
}

const Subgraph& ModelFile::subgraph(int64_t index) {
  if (const auto found = subgraphs_.find(index); found != subgraphs_.end()) return found->second;
  const FlatTable table = model_.element(kSubgraphs, index, "subgraph");
  Subgraph result;
  for (int64_t i = 0, count = table.count(kTensors); i < count; ++i) {
    result.tensors.push_back(read_tensor(table.element(kTensors, i, "tensor")));
  }
  result.inputs = tensor_indices(table, kGraphInputs, result, 0);
  result.outputs = tensor_indices(table, kGraphOutputs, result, 0);
  for (int64_t i = 0, count = table.count(kOperators); i < count; ++i) {
    result.operators.push_back(read_operator(table.element(kOperators, i, "operator"), result));
  }
  return subgraphs_[index] = std::move(result);
}

TensorInfo ModelFile::read_tensor(const FlatTable& table) {
  TensorInfo tensor{.name = table.text(kName),
                    .type = type_of(table.byte(kType)),
                    .shape = table.integers(kShape),
                    .signature = table.integers(kSignature),
                    .is_variable = table.flag(kIsVariable),
                    .is_external = table.integer(kExternalBuffer) != 0,
                    .sparsity = table.table(kSparsity)};
  if (std::ssize(tensor.shape) > kMaxRank) {
    throw_damaged(lathe::format("the tensor {} has {} axes", quote(tensor.name), tensor.shape.size()));
  }
  if (tensor.signature.size() != tensor.shape.size()) tensor.signature = tensor.shape;
  const FlatTable quantization = table.table(kQuantization);
  tensor.has_other_quantization = quantization.flag(kDetailsType);
  if (!tensor.has_other_quantization) tensor.quantization = read_quantization(quantization, tensor);
  // Buffer 0 is always the empty one.
  if (const int64_t buffer = table.integer(kBuffer); buffer != 0) {
    tensor.data = range_of(flat_, model_.element(kBuffers, buffer, "buffer"), kData, kFarData);
  }
  return tensor;
}

OperatorInfo ModelFile::read_operator(const FlatTable& table, const Subgraph& subgraph) {
  const FlatTable options = table.table(kOptions);
  return {.name = op_name(model_.element(kOperatorCodes, table.integer(kCodeIndex), "operator code")),
          .inputs = tensor_indices(table, kInputs, subgraph, kOmitted),
          .outputs = tensor_indices(table, kOutputs, subgraph, 0),
          .options = options ? options : table.table(kOptions2),
          .custom_options = range_of(flat_, table, kCustomOptions, kFarOptions)};
}

Tensor ModelFile::constant(const TensorInfo& tensor) {
  if (tensor.type == DataType::Undefined || tensor.type == DataType::String || is_complex(tensor.type)) {
    fail("the constant {} does not hold real numbers", quote(tensor.name));
  }
  if (tensor.sparsity) return densify(tensor, flat_.source());
  const auto count = checked_count(tensor.shape);
  if (!count || stored_size(tensor.type, *count) > tensor.data.size) {
    throw_damaged(lathe::format("the tensor {} has the shape {}, but {} bytes of data", quote(tensor.name),
                                tensor.shape, tensor.data.size));
  }
  const Range data{tensor.data.offset, stored_size(tensor.type, *count)};
  if (tensor.type == DataType::Bool) {
    return cast(Tensor::from_source(DataType::Uint8, tensor.shape, flat_.source(), data.offset), DataType::Bool);
  }
  if (data.size > kLazyFrom) return Tensor::from_source(tensor.type, tensor.shape, flat_.source(), data.offset);
  return Tensor::from_stored(tensor.type, tensor.shape, bytes_of(flat_.read(data)));
}

}  // namespace lathe::tflite
