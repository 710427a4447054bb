// Writes each tensor as raw bytes, as varints or into the data file.

#include "formats/onnx/entries.h"
#include "formats/onnx/tensors.h"

namespace lathe::onnx {
namespace {

// Tensors from this size on begin on a page of the data file, so that runtimes can map them. Padding smaller ones
// so would make the file grow.
constexpr uint64_t kMappedTensor = uint64_t{1} << 20;
constexpr uint64_t kPageSize = 4096;
constexpr uint64_t kVectorSize = 16;

// Calls `visit` with each element as the 64 bits of its varint.
template <class Visit>
void each_varint(const Tensor& tensor, const Visit& visit) {
  const auto visit_as = [&]<class T>(T /*zero*/) {
    for (const T value : tensor.values<T>()) visit(static_cast<uint64_t>(value));
  };
  switch (tensor.dtype()) {
    case DataType::Int16: return visit_as(int16_t{});
    case DataType::Uint16: return visit_as(uint16_t{});
    case DataType::Int32: return visit_as(int32_t{});
    case DataType::Uint32: return visit_as(uint32_t{});
    default: return visit_as(uint64_t{});
  }
}

// Writes the elements as varints if that is shorter, and says whether it was.
bool write_compactly(WireWriter& out, const Tensor& tensor, bool has_data_file) {
  if (!is_integer(tensor.dtype()) || element_size(tensor.dtype()) == 1) return false;
  // A small tensor is in memory once it has been read back, and must then be written the same way.
  if (!tensor.in_memory() && tensor.stored_size() > kSmallTensor) return false;
  const Tensor loaded = tensor.loaded();
  uint64_t size = 0;
  each_varint(loaded, [&](uint64_t value) { size += varint_size(value); });
  if (size >= tensor.stored_size() || (has_data_file && size >= kMappedTensor)) return false;
  out.message(typed_field(tensor.dtype()), [&] { each_varint(loaded, [&](uint64_t value) { out.varint(value); }); });
  return true;
}

void write_externally(WireWriter& out, const Tensor& tensor, const DataFile& file) {
  const uint64_t alignment = tensor.stored_size() >= kMappedTensor ? kPageSize : kVectorSize;
  file.out.raw(std::string(static_cast<size_t>((alignment - file.out.size() % alignment) % alignment), '\0'));
  write_entry(out, TensorField::kExternalData, "location", file.location);
  write_entry(out, TensorField::kExternalData, "offset", std::to_string(file.out.size()));
  write_entry(out, TensorField::kExternalData, "length", std::to_string(tensor.stored_size()));
  out.integer(TensorField::kDataLocation, kExternalLocation);
  file.out.elements(tensor);
}

void write_elements(WireWriter& out, const Tensor& tensor, const TensorStyle& style) {
  if (tensor.dtype() == DataType::String) {
    for (const std::string& text : tensor.strings()) out.text(TensorField::kStrings, text);
    return;
  }
  if (tensor.count() == 0 || (style.compact && write_compactly(out, tensor, style.data_file != nullptr))) return;
  if (style.data_file && tensor.stored_size() > kSmallTensor) return write_externally(out, tensor, *style.data_file);
  out.message(TensorField::kRaw, [&] { out.elements(tensor); });
}

}  // namespace

void write_tensor_fields(WireWriter& out, const Tensor& tensor, const TensorStyle& style) {
  out.integers(TensorField::kDims, tensor.dims());
  out.integer(TensorField::kDataType, static_cast<int>(tensor.dtype()));
  out.optional_text(TensorField::kName, style.name);
  write_elements(out, tensor, style);
  out.raw(style.extra);
}

void write_tensor(WireWriter& out, uint32_t field, const Tensor& tensor, const TensorStyle& style) {
  out.message(field, [&] { write_tensor_fields(out, tensor, style); });
}

void write_sparse(WireWriter& out, uint32_t field, const SparseTensor& sparse, std::string_view name,
                  std::string_view extra) {
  out.message(field, [&] {
    write_tensor(out, SparseField::kValues, sparse.values, {.name = name});
    write_tensor(out, SparseField::kIndices, sparse.indices);
    out.integers(SparseField::kDims, sparse.dims);
    out.raw(extra);
  });
}

}  // namespace lathe::onnx
