// The parts of TFLite's schema that the translation needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/tflite/flat_file.h"
#include "tensor/tensor.h"

namespace lathe::tflite {

// A stored number `q` stands for `scale * (q - zero_point)`. With several scales, they run along `axis`.
struct Quantization {
  explicit operator bool() const { return !scales.empty(); }
  friend bool operator==(const Quantization&, const Quantization&) = default;

  std::vector<float> scales;
  Ints zero_points;  // One for each scale.
  int64_t axis = 0;
};

struct TensorInfo {
  std::string name;
  DataType type = DataType::Undefined;  // So it stays for resources, variants and types that are newer than we are.
  Ints shape;
  Ints signature;  // The shape, with -1 for each dynamic size.
  Quantization quantization;
  bool has_other_quantization = false;  // By blocks, or a vendor's own.
  bool is_variable = false;
  bool is_external = false;
  Range data;
  FlatTable sparsity;
};

inline constexpr int64_t kOmitted = -1;

struct OperatorInfo {
  std::string name;  // As in the schema, such as CONV_2D, or a custom op's own.
  Ints inputs;       // Indices of tensors, which have been checked, or `kOmitted`.
  Ints outputs;
  FlatTable options;
  Range custom_options;
};

struct Subgraph {
  std::vector<TensorInfo> tensors;
  Ints inputs;
  Ints outputs;
  std::vector<OperatorInfo> operators;
};

class ModelFile {
 public:
  explicit ModelFile(const SourcePtr& source);
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;

  FlatFile& flat() { return flat_; }
  // The main one is 0. Each is read at the first need.
  const Subgraph& subgraph(int64_t index);
  // The elements of a tensor that has data: dense, and lazy unless they are few.
  Tensor constant(const TensorInfo& tensor);

 private:
  TensorInfo read_tensor(const FlatTable& table);
  OperatorInfo read_operator(const FlatTable& table, const Subgraph& subgraph);

  FlatFile flat_;
  FlatTable model_;
  std::map<int64_t, Subgraph> subgraphs_;
};

}  // namespace lathe::tflite
