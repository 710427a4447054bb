// TensorProto and SparseTensorProto, read and written.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/data_files.h"
#include "formats/wire_reader.h"
#include "formats/wire_writer.h"
#include "ir/operation.h"

namespace lathe::onnx {

// Tensors of up to this many bytes are read at once, and never written to a data file.
inline constexpr uint64_t kSmallTensor = 1024;

// The field that holds elements of this type where raw_data does not.
uint32_t typed_field(DataType type);

template <class T>
struct Named {
  T tensor;
  std::string name;
  Extra extra;
};

class TensorReader {
 public:
  // Everything but the elements.
  struct Header {
    Ints dims;
    int64_t data_type = 0;
    std::optional<WireReader> raw;
    bool is_external = false;
    bool is_segment = false;
    std::map<std::string, std::string> place;
    uint32_t (*field_of)(DataType) = typed_field;
  };

  explicit TensorReader(DataFiles data_files = {}) : data_files_(std::move(data_files)) {}

  Named<Tensor> dense(WireReader in);
  Named<SparseTensor> sparse(WireReader in);
  bool met_external_data() const { return !opened_.empty(); }

  // For MindIR too, whose tensors number their fields differently. `in` is at the start of the message.
  Tensor elements(const Header& header, const WireReader& in);
  const SourcePtr& open(const std::string& location);

 private:
  Tensor external_elements(const Header& header, DataType type);

  DataFiles data_files_;
  std::map<std::string, SourcePtr> opened_;
};

// The file that takes large tensors, and the name by which the model refers to it.
struct DataFile {
  std::string location;
  WireWriter& out;
};

struct TensorStyle {
  std::string_view name;
  std::string_view extra;
  const DataFile* data_file = nullptr;
  // Integers in memory are written as varints where those are shorter, so that no file grows by our reading it.
  bool compact = true;
};

void write_tensor(WireWriter& out, uint32_t field, const Tensor& tensor, const TensorStyle& style = {});
// The same without a field around it.
void write_tensor_fields(WireWriter& out, const Tensor& tensor, const TensorStyle& style);
void write_sparse(WireWriter& out, uint32_t field, const SparseTensor& sparse, std::string_view name = {},
                  std::string_view extra = {});

}  // namespace lathe::onnx
