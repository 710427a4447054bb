// The numbers of the fields that we model, from onnx.proto and onnx-data.proto.
#pragma once

#include <array>
#include <cstdint>

namespace lathe::onnx {

struct ModelField {
  enum : uint32_t {
    kIrVersion = 1,
    kProducerName = 2,
    kProducerVersion = 3,
    kDomain = 4,
    kModelVersion = 5,
    kDocString = 6,
    kGraph = 7,
    kOpset = 8,
    kMetadata = 14,
    kTrainingInfo = 20,
    kFunction = 25
  };
};

struct OpsetField {
  enum : uint32_t { kDomain = 1, kVersion = 2 };
};

struct EntryField {
  enum : uint32_t { kKey = 1, kValue = 2 };
};

struct GraphField {
  enum : uint32_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kInput = 11,
    kOutput = 12,
    kValueInfo = 13,
    kQuantization = 14,
    kSparseInitializer = 15
  };
};

struct FunctionField {
  enum : uint32_t {
    kName = 1,
    kInput = 4,
    kOutput = 5,
    kAttribute = 6,
    kNode = 7,
    kOpset = 9,
    kDomain = 10,
    kDefault = 11,
    kValueInfo = 12,
    kOverload = 13
  };
};

struct NodeField {
  enum : uint32_t {
    kInput = 1,
    kOutput = 2,
    kName = 3,
    kOpType = 4,
    kAttribute = 5,
    kDomain = 7,
    kOverload = 8,
    kDeviceConfiguration = 10
  };
};

struct AttributeField {
  enum : uint32_t { kName = 1, kType = 20, kReference = 21 };
};

struct ValueInfoField {
  enum : uint32_t { kName = 1, kType = 2 };
};

struct TypeField {
  enum : uint32_t { kTensor = 1, kSequence = 4, kMap = 5, kSparseTensor = 8, kOptional = 9 };
};

struct ShapeField {
  enum : uint32_t { kDim = 1 };
};

struct DimField {
  enum : uint32_t { kValue = 1, kParam = 2 };
};

struct TensorField {
  enum : uint32_t {
    kDims = 1,
    kDataType = 2,
    kSegment = 3,
    kFloats = 4,
    kInt32s = 5,
    kStrings = 6,
    kInt64s = 7,
    kName = 8,
    kRaw = 9,
    kDoubles = 10,
    kUint64s = 11,
    kExternalData = 13,
    kDataLocation = 14
  };
};

struct SparseField {
  enum : uint32_t { kValues = 1, kIndices = 2, kDims = 3 };
};

struct QuantizationField {
  enum : uint32_t { kTensorName = 1, kParameter = 2 };
};

struct DeviceConfigurationField {
  enum : uint32_t { kSharding = 2 };
};

struct ShardingField {
  enum : uint32_t { kTensorName = 1 };
};

struct TrainingField {
  enum : uint32_t { kInitialization = 1, kAlgorithm = 2, kInitializationBinding = 3, kUpdateBinding = 4 };
};

// SequenceProto and OptionalProto, which are numbered alike.
struct ContainerField {
  enum : uint32_t {
    kName = 1,
    kElementKind = 2,
    kTensor = 3,
    kSparseTensor = 4,
    kSequence = 5,
    kMap = 6,
    kOptional = 7
  };
};

struct MapField {
  enum : uint32_t { kKeyType = 2, kKeys = 3, kStringKeys = 4, kValues = 5 };
};

// The field that holds an attribute's value, for each `AttributeKind`.
inline constexpr auto kAttributeValueFields =
    std::to_array<uint32_t>({0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 22, 23, 14, 15});

// TensorProto.DataLocation.
inline constexpr int64_t kExternalLocation = 1;

}  // namespace lathe::onnx
